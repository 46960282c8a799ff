"""Earrings hang from the lobes; a ponytail and a bun are of the person's own hair."""

from dataclasses import replace

import pytest
import torch

from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.editing.worn import left_out
from nerf_diffusion.head.parts import Materials
from nerf_diffusion.head.template import load_template
from nerf_diffusion.prompts.look import KINDS, Edit
from nerf_diffusion.rendering.interpolation import texel_points
from tests.accessories.heads import BROWN, LONG, SIZE, camera, given, head, look, mean_colour, picture, shown, winding


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(KINDS["earrings"])))
def test_earrings_hang_from_both_lobes(seed, kind):
    person = given(head(seed, None), earrings=kind)
    skin, pair = person.skin.mesh, person.worn["earrings"].mesh.vertices
    for side in (1, -1):
        ear = skin.vertices[(load_template().ears > 0.5) & (side * skin.vertices[:, 0] > 0)]
        own, lobe = pair[side * pair[:, 0] > 0], ear[ear[:, 1].argmin()]
        assert (own[own[:, 1].argmax()] - lobe).norm() < 0.02 and shown(person, "earrings", 60 * side).any()
        assert (own[:, 1].min() < lobe[1] - 0.015) == (kind in ("hoops", "drops"))
    assert (winding(skin, pair[::9]) > 0.5).float().mean() < 0.35
    red, _, blue = mean_colour(person, "earrings")
    assert (red > 1.4 * blue) == (kind != "pearls")


def test_long_hair_is_parted_for_earrings_without_moving_across_the_picture():
    bare = head(hair=LONG)
    person = given(bare, earrings="hoops")
    assert shown(person, "earrings").sum() > 10 > shown(replace(person, hair=bare.hair), "earrings").sum()
    assert torch.equal(person.hair.mesh.vertices[:, :2], bare.hair.mesh.vertices[:, :2])


def test_the_ears_that_earrings_hang_from_show_as_skin():
    bare = head(hair=LONG)
    under_hair = texel_points(bare.skin.mesh, (192, 192))[..., 2] < 0.04
    texture = bare.skin.texture.where(~under_hair, torch.tensor([*BROWN, 1])[:, None, None])
    materials = torch.stack([under_hair, *[torch.zeros_like(under_hair)] * 2]).float()
    person = given(replace(bare, skin=replace(bare.skin, texture=texture, materials=materials)), earrings="studs")
    ear = Skull.of(person).ear(1)
    across, down, _ = (camera(60).project(ear[ear[:, 1] < ear[:, 1].median()]) * SIZE).long().T
    covered = [shown(each, "hair", 60)[down, across].float().mean() for each in (bare, person)]
    assert covered[0] > 0.9 and covered[1] < 0.3
    assert picture(person, 60)[down, across, 2].median() > 3 * BROWN[2]


def test_tucked_hair_leaves_a_sideburn_and_a_bare_temple():
    bare = head(hair=LONG)
    points = texel_points(bare.skin.mesh, (192, 192))
    under_hair = points[..., 2] < 0.07
    materials = torch.stack([under_hair, *[torch.zeros_like(under_hair)] * 2]).float()
    person = given(replace(bare, skin=replace(bare.skin, materials=materials)), earrings="studs")
    _, above, before = (points - Skull.of(person).ear(1).mean(0)).unbind(-1)
    hair = person.skin.materials[0, under_hair & (above > 0.015) & (above < 0.03) & (before > 0.015)]
    assert hair.min() < 0.2 and hair.max() > 0.8


@pytest.mark.parametrize("hat", [{}, {"hat": "beanie"}])
@pytest.mark.parametrize("kind", KINDS["updo"])
def test_an_updo_is_their_own_hair_and_stands_clear_behind_them(kind, hat):
    person = given(head(), updo=kind, **hat)
    updo = person.worn["updo"]
    points, colour = updo.mesh.vertices, mean_colour(person, "updo", 180)
    assert (colour / colour.sum() - torch.tensor(BROWN) / sum(BROWN)).abs().max() < 0.03 and 0.25 < colour[0] < 0.45
    assert Materials.unpack(updo.materials).hair.mean() > 0.9
    assert points[:, 2].max() < 0 and (points[:, 1].max() - points[:, 1].min() > 0.18) == (kind == "ponytail")
    assert winding(person.clothes.mesh, points[::10]).max() < 0.5
    alone = replace(person, skin=updo, hair=None, clothes=None, worn={})
    assert shown(person, "updo", 180).sum() > 0.8 * shown(alone, "solid", 180).sum()
    assert torch.cdist(points, (person.skin if hat else person.hair).mesh.vertices).min() < 0.01


def test_a_low_bun_sits_at_the_nape_and_a_messy_one_spreads():
    buns = (given(head(), updo=Edit("bun", variant=variant)) for variant in (None, "low", "messy"))
    plain, low, messy = (person.worn["updo"].mesh.vertices for person in buns)
    assert low[:, 1].max() < plain[:, 1].min() and messy[:, 0].std() > 1.15 * plain[:, 0].std()


def test_the_hair_behind_is_combed_toward_the_tie_and_the_front_is_kept():
    bare = head()
    points = texel_points(bare.hair.mesh, (192, 192))
    bare.hair.texture[:3] *= 1 + (points[..., 2] * 600).sin() / 2  # stripes that run down the side of the head
    person = given(bare, updo="ponytail")
    sides = [picture(each, 90)[42:50, 68:78, 0] for each in (bare, person)]
    assert [bool(side.diff(dim=0).std() > side.diff(dim=1).std()) for side in sides] == [False, True]
    front = points[..., 2] > 0.07
    assert torch.allclose(person.hair.texture[:, front], bare.hair.texture[:, front], atol=0.02)


def test_a_bald_head_has_no_updo_unless_it_is_given_hair():
    assert "bald" in left_out(head(hair=None), look(updo="bun"))["updo"]
    assert not left_out(head(hair=None), look(updo="bun", haircut="long"))


@pytest.mark.parametrize(
    ("slot", "kind", "name"),
    [("earrings", "hoops", "earrings"), ("updo", "bun", "updo"), ("glasses", "square", "frames")],
)
def test_strength_gives_size(slot, kind, name):
    small, large = (shown(given(head(), **{slot: Edit(kind, strength=each)}), name, 40).sum() for each in (0.5, 1.5))
    assert large > 1.5 * small
