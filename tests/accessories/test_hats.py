"""Hats fit any head, hold its hair, and are painted in its light."""

from dataclasses import replace

import pytest
import torch
from skimage.color import rgb2lab

from nerf_diffusion.editing.worn import left_out
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.look import KINDS, NONE, Edit
from nerf_diffusion.rendering.interpolation import depth_map, texel_points
from tests.accessories.heads import (
    AFRO,
    LONG,
    SHORT,
    SIZE,
    SKIN,
    camera,
    colour_at,
    given,
    head,
    look,
    mean_colour,
    plain,
    shown,
)
from tests.people import ball
from tests.test_stored import FROM_PHOTO

HATS = [kind for kind in KINDS["hat"] if kind != NONE]
WHITE = Edit("beanie", (1, 1, 1))


def pierced_pixels(person):
    """Those in which something stands before the crown, in views from above that nothing else could block."""
    hat, count = person.worn["hat"].mesh, 0
    for yaw, pitch in ((0, 89), (0, 55), (90, 55), (180, 55), (270, 55)):
        depth = depth_map([hat], camera(yaw, pitch), SIZE)
        high = camera(yaw, pitch).points(depth)[..., 1] > (0.095 if yaw == 180 else 0.06)  # above a cap's opening
        count += int(((depth > 0) & high & ~shown(person, "hat", yaw, pitch)).sum())
    return count


@pytest.mark.parametrize("seed", range(2 * len(HATS)))
def test_no_hair_or_skin_comes_through_a_hat_and_the_eyes_stay_clear(seed):
    bare = head(seed, (AFRO, None, LONG, SHORT)[seed % 4])
    person = given(bare, hat=HATS[seed % len(HATS)])
    assert pierced_pixels(person) == 0
    if seed % 4 == 0:
        assert pierced_pixels(replace(person, hair=bare.hair)) > 500
    across, down, _ = (camera().project(person.landmarks[anatomy.RIGHT_EYE + anatomy.LEFT_EYE]) * SIZE).long().T
    assert not shown(person, "hat")[down, across].any()
    gaps = torch.cdist(person.worn["hat"].mesh.vertices, person.skin.mesh.vertices[::4]).amin(1)
    assert (gaps < 0.02).sum() > 100, "it sits on the head"


def test_each_hat_has_its_own_outline():
    people = {kind: given(head(hair=None), hat=kind) for kind in HATS}
    low, high = (
        {kind: end(each.worn["hat"].mesh.vertices, 0) for kind, each in people.items()}
        for end in (torch.amin, torch.amax)
    )
    assert sorted(HATS, key=lambda kind: high[kind][1])[-1] == "top hat"
    assert sorted(HATS, key=lambda kind: high[kind][0])[-2:] == ["cowboy hat", "sun hat"]
    assert high["cap"][2] > high["beanie"][2] + 0.04 and abs(low["cap"][2] - low["beanie"][2]) < 0.015
    assert all(high[kind][0] > high["cap"][0] + 0.025 for kind in ("fedora", "bucket hat", "top hat"))
    edges = {
        kind: (points := each.worn["hat"].mesh.vertices)[points[:, 0].argmax(), 1] for kind, each in people.items()
    }
    assert edges["cowboy hat"] > edges["fedora"] + 0.03 > edges["bucket hat"] + 0.05


@pytest.mark.parametrize("colour", [(0.8, 0.1, 0.1), (0, 0.5, 0), (0, 0, 0.5), (1, 0.75, 0.8)])
def test_a_hat_has_the_hue_that_was_asked_for(colour):
    seen = mean_colour(given(head(skin=(0.35, 0.3, 0.28)), hat=Edit("cap", colour)), "hat")
    first, second = (complex(*rgb2lab(each.numpy())[1:]) for each in (seen, torch.tensor(colour).float()))
    assert torch.tensor(first / second).angle().rad2deg().abs() < 15


def test_a_white_hat_is_dim_in_a_dim_picture():
    bright, dim = (mean_colour(given(head(skin=[gain * each for each in SKIN]), hat=WHITE), "hat") for gain in (1, 0.4))
    assert bright.mean() > 0.6 and dim.mean() < 0.3


@pytest.mark.parametrize("side", [1, -1])
def test_a_hat_is_lit_from_the_side_that_the_face_is(side):
    person = head()
    person.skin.texture[:3] *= 0.8 + 3 * side * texel_points(person.skin.mesh, (192, 192))[..., 0]
    person = given(person, hat=WHITE)
    assert mean_colour(person, "hat", 80 * side).mean() > 1.15 * mean_colour(person, "hat", -80 * side).mean()


def test_a_brim_shades_the_brow_and_not_the_chin_until_it_is_taken_off():
    bare = head(hair=None)
    person, brow, chin = given(bare, hat="fedora"), bare.landmarks[9], bare.landmarks[199]
    assert (colour_at(person, brow) < 0.8 * colour_at(bare, brow)).all()
    assert (colour_at(person, chin) > 0.97 * colour_at(bare, chin)).all()
    again = given(person, hat=NONE)
    assert not again.worn and (colour_at(again, brow) / colour_at(bare, brow) - 1).abs().max() < 0.03


def test_a_hats_shadow_does_not_model_the_lids():
    bare = head(hair=None)
    person, (lid, brow) = given(bare, hat="sun hat"), bare.landmarks[[159, 105]]
    x, y, z = texel_points(bare.skin.mesh, (192, 192)).unbind(-1)
    between = ((x - lid[0]).abs() < 0.01) & (y > lid[1]) & (y < brow[1]) & (z > lid[2] - 0.005)
    light = person.skin.texture[0, between] / SKIN[0]
    assert light.max() < 0.85 and light.max() - light.min() < 0.05


def test_a_new_hat_replaces_a_built_one_and_a_new_haircut_goes_under_it():
    person, cut = given(head(), hat="fedora"), look(haircut="long")
    assert torch.equal(given(person, hat="cap").worn["hat"].mesh.faces, given(head(), hat="cap").worn["hat"].mesh.faces)
    assert pierced_pixels(given(replace(person, hair=head(hair=AFRO).hair), **cut.edits)) == 0


def test_stray_hair_goes_from_under_a_hat_and_stays_below_it():
    fringe = plain(ball((0, 0, 0), 0.2), SKIN, (1, 0, 0))
    alpha = given(replace(head(), fringe=fringe), hat="beanie").fringe.texture[3]
    height = texel_points(fringe.mesh, alpha.shape)[..., 1]
    assert alpha[height > 0.08].max() < 0.01 and alpha[height < -0.18].median() > 0.99


def test_a_head_of_one_piece_takes_everything(compact):
    bare = Person.from_code(compact.from_file(FROM_PHOTO).code)
    person = given(bare, hat="cap", glasses="round", earrings="hoops", updo="ponytail")
    assert pierced_pixels(person) == 0 < pierced_pixels(replace(person, skin=bare.skin))
    assert all(shown(person, name, 80).any() for name in ("hat", "frames", "earrings", "updo"))


def test_the_headwear_of_a_photo_is_kept_with_a_note():
    veiled, edits = head(hair=LONG, made_of=(0, 1, 0)), {"hat": "cap", "earrings": "hoops", "updo": "bun"}
    assert left_out(veiled, look(**edits)).keys() == edits.keys() and given(veiled, **edits) is veiled
    assert not left_out(head(hair=LONG), look(**edits))
