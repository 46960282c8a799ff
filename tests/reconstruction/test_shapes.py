"""Necks, nods and buns, on a plain figure with masks of simple shapes."""

from dataclasses import replace

import pytest
import torch

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.voxels import sample_volume
from nerf_diffusion.head.rig import body_share
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.reconstruction.build import Reconstructor
from nerf_diffusion.reconstruction.shells import shells
from nerf_diffusion.reconstruction.volumes import departure
from nerf_diffusion.rendering.interpolation import interpolate_view

SIZE, CROWN_M = 448, 0.15
X, Y, _ = Camera.orbit(0, 0, 1, 1 / SIDE_M).points(torch.ones(SIZE, SIZE)).movedim(-1, 0)[:, None]
NOTHING = torch.zeros(1, SIZE, SIZE, dtype=torch.bool)


@pytest.fixture(scope="module")
def reconstructor():
    return Reconstructor()


def figure(template, pitch=0, hair=NOTHING, collar=NOTHING):
    """The average head, with short hair and a shirt."""
    camera = Camera.orbit(0, pitch, 1, 1 / SIDE_M)
    ears, depth = interpolate_view([template.mesh(template.neutral)], [template.ears[:, None]], camera, SIZE)
    head, ears = depth[None] > 0, ears.movedim(-1, 0) > 0.5
    hair = hair | (torch.hypot(X / 0.083, (Y - 0.045) / 0.097) < 1) & (0.09 - 9 * X**2 < Y) & (Y > 0.035)
    clothes = collar | (-0.12 - 0.3 * (X.abs() - 0.06) > Y) & (X.abs() < 0.2)
    ears, matte = ears & ~hair, head | hair | clothes
    masks = (~(hair | clothes | ears), ears, NOTHING, hair, NOTHING, clothes, NOTHING)
    landmarks, known = template.landmarks(template.neutral), (Y > -0.22).float()
    grey, parts = torch.full((3, SIZE, SIZE), 0.5), Parts(*(each.float() for each in masks))
    return Observation(camera, landmarks, grey, matte.float(), known, parts, NOTHING.float())


def skin(reconstructor, fitted):
    return reconstructor.template.vertices(fitted.shape, fitted.views[0].expression) + fitted.neck


def hair_above_the_crown(reconstructor, seen):
    template, fitted = reconstructor.template, reconstructor.fit([seen])
    vertices = skin(reconstructor, fitted)
    volumes = reconstructor.volume_model.volumes(fitted.views, departure(template, vertices))
    hair, faces = shells(volumes, fitted.views[0], template.mesh(vertices), body_share(template.neutral))["hair"]
    hair = hair[faces.unique()]
    return hair[hair[:, 1] > CROWN_M + 0.015]


def test_a_neck_stays_within_a_collar_that_stands_behind_it(reconstructor):
    template = reconstructor.template
    level = ((template.neutral[:, 1] + 0.09).abs() < 0.004) & (template.neutral[:, 2] < 0.02)
    edge = float(template.neutral[level, 0].max())
    collar = (X.abs() > edge - 0.009) & (X.abs() < 0.09) & (Y < -0.075)
    plain, narrow = (
        skin(reconstructor, reconstructor.fit([figure(template, collar=each)])) for each in (NOTHING, collar)
    )
    assert plain[level, 0].max() - narrow[level, 0].max() > 0.005


@pytest.mark.parametrize(("pitch", "least", "most"), [(3, 0, 2.4), (16, 12, 18)])
def test_a_slight_nod_is_left_in_and_a_clear_one_taken_out(reconstructor, pitch, least, most):
    seen = figure(reconstructor.template, pitch)
    fitted = reconstructor.fit([replace(seen, known=seen.known * (Y < 0.05) * (Y > -0.11))])
    assert least < fitted.views[0].camera.angles_deg[1] < most


def test_a_bun_is_round_and_none_is_guessed_beyond_the_photo(reconstructor):
    template = reconstructor.template
    bun = hair_above_the_crown(reconstructor, figure(template, hair=torch.hypot(X, Y - 0.16) < 0.04))
    width, _, length = bun.amax(0) - bun.amin(0)
    assert bun[:, 1].max() > 0.185 and 0.7 < length / width < 1.5
    plain = figure(template)
    assert not len(hair_above_the_crown(reconstructor, replace(plain, known=plain.known * (Y < 0.135))))


def test_a_departure_is_whole_beside_the_skin_and_fades_far_from_it(reconstructor):
    template, shift = reconstructor.template, torch.tensor([0.005, 0, 0])
    places = torch.tensor([[0.08, 0.06, 0], [0, 0.14, 0], [0.24, 0.2, 0]])
    beside, above, far = sample_volume(departure(template, template.neutral + shift), places).T
    assert torch.dist(beside, shift) < 5e-4 and torch.dist(above, shift) < 5e-4 and far.norm() < 5e-4
