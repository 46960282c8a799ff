"""Carrying an edit from the anchors to every part of a person, with fields whose right result is known."""

import math

import pytest
import torch

from nerf_diffusion.editing.anchors import anchors
from nerf_diffusion.editing.obstacles import left_out
from nerf_diffusion.editing.recolouring import recoloured
from nerf_diffusion.editing.retouching import retouched
from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN, AnchorViews, material_shares
from nerf_diffusion.imaging.maps import blur
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, CHANNELS, Retouch
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering.interpolation import texel_points
from tests.people import GREY, ball_person


@pytest.fixture(scope="module")
def cameras(compact):
    return anchors(compact.model.prior)


def edited(person, cameras, **fields):
    """Each field is a function of the anchors' views."""
    views, edit = AnchorViews(person.surface(), cameras, 64), Retouch.unpack(torch.zeros(3, CHANNELS, 64, 64))
    for name, field in fields.items():
        getattr(edit, name)[:] = field(views)
    return retouched(person.surface(), cameras, edit.pack(), person.landmarks)


def reds(person, surface, material):
    """Of every texel, on any part but the glasses, that is well inside a material. None is a cover."""
    found = []
    for name, part in person.surface().parts.items():
        shares = blur(material_shares(part, part.texture.shape[1:]), 2)
        inside = (1 - shares.sum(0) if material is None else shares[material]) > 0.999
        found += [] if name == "visor" else [surface.parts[name].texture[0][inside]]
    return torch.cat(found)


def near(values, wanted):
    return (values - wanted).abs().max() < 0.03


def test_dye_covers_all_the_hair_and_nothing_else(cameras):
    person = ball_person()
    dyed = edited(person, cameras, wash=lambda views: -math.log(2) * views.shares[:, HAIR, None])
    assert near(reds(person, dyed, HAIR), (GREY - BLACK_LEVEL) / 2)
    assert near(reds(person, dyed, SKIN), GREY) and near(reds(person, dyed, CLOTH), GREY)
    assert dyed.visor is person.glasses


def test_a_dye_that_evens_out_the_hair_in_front_does_so_behind(cameras):
    person = ball_person()
    person.hair.texture[:3] = 0.3 + 0.15 * (100 * texel_points(person.hair.mesh, (128, 128))[..., 0]).sin()
    evened = edited(person, cameras, wash=lambda views: (math.log(0.2) - views.tone) * views.shares[:, HAIR, None])
    _, y, z = texel_points(person.hair.mesh, (128, 128)).unbind(-1)
    behind = (z < -0.08) & (y < 0.08)
    assert evened.hair.texture[0][behind].log().std() < 0.4 * person.hair.texture[0][behind].log().std()


def test_the_back_follows_most_of_the_hair_and_not_an_edge_that_the_backbone_missed(cameras):
    person = ball_person()
    views = AnchorViews(person.surface(), cameras, 128)
    change = 0.3 * views.shares[:, HAIR] * (views.points[..., 2] > -0.03)
    dyed = recoloured(person.surface(), cameras, change[:, None].expand(-1, 3, -1, -1))
    _, y, z = texel_points(person.hair.mesh, (128, 128)).unbind(-1)
    assert dyed.hair.texture[0][(z < -0.09) & (y < 0.08)].min() > GREY + 0.25


def test_any_backbones_change_goes_round_the_back_by_material(cameras):
    person = ball_person(masked=True)
    shares = AnchorViews(person.surface(), cameras, 256).shares
    change = 0.1 + 0.3 * shares[:, HAIR] - 0.3 * shares[:, CLOTH]
    changed = recoloured(person.surface(), cameras, change[:, None].expand(-1, 3, -1, -1))
    for material, wanted in ((HAIR, 0.4), (SKIN, 0.1), (CLOTH, -0.2)):
        assert (reds(person, changed, material) - GREY - wanted).abs().quantile(0.98) < 0.03
    assert near(reds(person, changed, None), GREY)


def test_no_edit_paints_a_cover_or_cloth(cameras):
    person = ball_person(masked=True)
    coated = edited(person, cameras, coat_depth=lambda _: 8, coat_colour=lambda _: 0.7)
    assert near(reds(person, coated, SKIN), 0.7)
    assert near(reds(person, coated, None), GREY) and near(reds(person, coated, CLOTH), GREY)


def test_an_edit_whose_place_is_covered_is_left_out():
    look = read("red lips, beard, tanned, eyeshadow, red hair")
    bare, masked = (left_out(ball_person(each), look) for each in (False, True))
    assert not bare and set(masked) == {"lips", "facial hair"}
    assert masked["lips"] == "Something covers the mouth, so 'red lipstick' was left out."


def test_a_shift_opens_no_seam(cameras):
    person = ball_person()
    moved = edited(person, cameras, shift=lambda views: 10 * (60 * views.points.permute(0, 3, 1, 2)).sin())
    for before, after in ((person.skin.mesh, moved.solid.mesh), (person.hair.mesh, moved.hair.mesh)):
        first, second = (before.vertices[:, None] == before.vertices).all(-1).triu(1).nonzero().T
        assert len(first) > 50 and (after.vertices[first] - after.vertices[second]).abs().max() < 1e-6
        assert (after.vertices - before.vertices).abs().max() > 0.008


def test_a_large_texture_keeps_its_finest_detail_unless_a_coat_hides_it(cameras):
    person = ball_person(size=1280)
    person.skin.texture[:3, ::2] += 0.1
    cheek = (0, slice(600, 680), slice(60, 120))
    washed = edited(person, cameras, wash=lambda _: -0.2).solid.texture[cheek]
    coated = edited(person, cameras, coat_depth=lambda _: 8, coat_colour=lambda _: 0.7).solid.texture[cheek]
    assert near(washed[::2] - washed[1::2], 0.1 * math.exp(-0.2)) and coated.std() < 0.005
    assert washed.mean() == pytest.approx(0.5 * math.exp(-0.2) - BLACK_LEVEL, abs=0.01)


def test_new_glasses_replace_the_persons_own(cameras):
    person = ball_person()
    shaded = edited(person, cameras, lens_depth=lambda _: 8, lens_tint=lambda _: 0.9, rim_width=lambda _: 1)
    assert near(shaded.visor.texture[3], 0.9) and shaded.solid is person.skin
