"""Built glasses fit any head; a photo's pair can be painted or taken off."""

from dataclasses import replace

import pytest
import torch

from nerf_diffusion.editing.worn import left_out
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.template import load_template
from nerf_diffusion.head.visor import empty_visor
from nerf_diffusion.prompts.look import KINDS, NONE, OWN, Edit
from nerf_diffusion.rendering.interpolation import texel_points
from tests.accessories.heads import SHORT, SKIN, colour_at, given, head, look, mean_colour, picture, plain, winding

SHAPES = [kind for kind in KINDS["glasses"] if kind not in (OWN, NONE)]
RED, BLUE = (0.8, 0.1, 0.1), (0.1, 0.1, 0.7)


def eye(person):
    return person.landmarks[anatomy.LEFT_EYE].mean(0)


def from_eyes(person, points):
    return torch.cdist(
        points[..., :2], torch.stack([eye(person), person.landmarks[anatomy.RIGHT_EYE].mean(0)])[:, :2]
    ).amin(-1)


def photographed(dark=False):
    """With round black rims, as reconstruction lifts them from a photo."""
    person = head(hair=None)
    visor = empty_visor(person.landmarks, person.skin.mesh.vertices)
    radius = from_eyes(person, visor.per_texel(visor.points))
    texture = visor.texture.clone()
    texture[3] = (radius < 0.025) & (dark | (radius > 0.02))
    return replace(person, glasses=replace(plain(visor.mesh, SKIN), texture=texture))


def test_glasses_come_in_three_sizes_and_clear_ones_show_the_skin():
    worn = {
        variant: given(head(), glasses=Edit("round", variant=variant))
        for variant in ("small", None, "oversized", "clear")
    }
    small, usual, large, _ = (person.glasses.mesh.vertices[:, 1].std() for person in worn.values())
    assert 1.2 * small < usual < large / 1.2
    red, _, blue = mean_colour(worn["clear"], "frames")
    assert red > 1.1 * blue and blue > SKIN[2]


@pytest.mark.parametrize("seed", range(len(SHAPES)))
def test_glasses_stay_outside_the_skin_and_reach_behind_the_ears(seed):
    person = given(head(seed, SHORT if seed % 2 else None), glasses=SHAPES[seed])
    skin, frames = person.skin.mesh, person.worn["frames"].mesh.vertices
    arms = frames[frames[:, 2] < eye(person)[2]]
    assert winding(skin, torch.cat([arms[::5], frames[::50], person.glasses.mesh.vertices[::25]])).max() < 0.5
    assert winding(skin, arms[:9] * 0.8).min() > 0.5
    for side in (1, -1):
        ear = skin.vertices[(load_template().ears > 0.5) & (side * skin.vertices[:, 0] > 0)]
        own = arms[side * arms[:, 0] > 0]
        assert own[:, 2].min() < ear[:, 2].quantile(0.1) and torch.cdist(own, ear).min() < 0.006
    assert 0.005 < frames[:, 2].max() - person.landmarks[anatomy.NOSE_BRIDGE, 2] + 0.005 < 0.025


def test_each_shape_is_what_its_name_says():
    people = {shape: given(head(hair=None), glasses=shape) for shape in SHAPES}
    lenses = {shape: each.glasses.mesh.vertices.chunk(2)[0][:, :2] for shape, each in people.items()}
    tall = {shape: float((size := each.amax(0) - each.amin(0))[1] / size[0]) for shape, each in lenses.items()}
    assert tall["rectangular"] < 0.7 < tall["square"] and abs(tall["round"] - 1) < 0.05
    assert min(SHAPES, key=lambda shape: lenses[shape][:, 1].min()) == "aviator"
    assert max(SHAPES, key=lambda shape: lenses[shape].sum(1).max()) == "cat-eye"
    assert people["rimless"].worn["frames"].mesh.vertices[:, 1].min() > lenses["rimless"][:, 1].min() + 0.005


def test_frames_take_their_colour_and_lenses_their_tint():
    bare = head(hair=None)
    clear, tinted = (given(bare, glasses=Edit("square", RED, tint=tint)) for tint in (None, BLUE))
    red, green, blue = mean_colour(clear, "frames")
    assert red > 2 * green and red > 2 * blue and "visor" in clear.surface().parts
    assert (colour_at(clear, eye(bare)) - colour_at(bare, eye(bare))).abs().max() < 0.1
    assert colour_at(tinted, eye(bare)).argmax() == 2


def test_built_glasses_cast_a_shadow_which_leaves_with_them():
    bare = head(hair=None)
    person = given(bare, glasses="square")
    assert (person.skin.texture / bare.skin.texture).min() < 0.9
    again = given(person, glasses=NONE)
    assert again.glasses is None and not again.worn and (picture(again) - picture(bare)).abs().max() < 0.02


@pytest.mark.parametrize("make", [photographed, lambda: given(head(hair=None), glasses="square")])
def test_own_glasses_keep_their_shape_in_a_new_colour(make):
    person = make()
    rims = picture(person).amax(-1) - picture(head(hair=None)).amax(-1) < -0.55
    red, blue = (given(person, glasses=edit) for edit in (Edit(OWN, RED), Edit(OWN, tint=BLUE)))
    assert rims.sum() > 10 and (picture(red)[rims].mean(0) - torch.tensor(RED)).abs().max() < 0.25
    assert torch.equal(colour_at(red, eye(person)), colour_at(person, eye(person)))
    assert colour_at(blue, eye(person)).argmax() == 2 and picture(blue)[rims].mean() < 0.25


def test_a_photos_glasses_leave_with_their_shadow():
    person = photographed()
    points = texel_points(person.skin.mesh, (192, 192))
    on_cheeks = (
        (points[..., 1] < eye(person)[1] - 0.018)
        & ((points[..., 0].abs() - 0.038).abs() < 0.012)
        & (points[..., 2] > 0)
    )
    shadow = on_cheeks & ((from_eyes(person, points) - 0.026).abs() < 0.0015)
    person.skin.texture[:3, shadow] *= 0.7
    after = given(person, glasses=NONE)
    assert after.glasses is None and after.skin.texture[0, shadow].mean() > 0.87 * SKIN[0]
    assert torch.equal(colour_at(after, eye(person)), colour_at(replace(person, glasses=None), eye(person)))


@pytest.mark.parametrize(
    ("make", "kind", "words"),
    [
        (head, NONE, "none to remove"),
        (head, OWN, "none to colour"),
        (lambda: photographed(True), NONE, "dark glasses"),
        (lambda: photographed(True), "round", "dark glasses"),
    ],
)
def test_what_cannot_be_done_to_glasses_is_noted_and_left_undone(make, kind, words):
    person = make()
    assert words in left_out(person, look(glasses=kind))["glasses"] and given(person, glasses=kind) is person
