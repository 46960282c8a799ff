"""A known head is pictured from the side and built again, and must look as it did from the front."""

import math
import random
from dataclasses import replace

import pytest
import torch

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import grid_mesh
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import polygon, resize, sample_grid
from nerf_diffusion.priors.compact.head import Head
from nerf_diffusion.priors.compact.plate import Attire, Plate
from nerf_diffusion.priors.compact.shape import fit_radius, mended_landmarks
from nerf_diffusion.priors.compact.warping import FRONT, grid_mm
from nerf_diffusion.rendering.interpolation import interpolate_view

X, Y = grid_mm(512)
BLUE = torch.tensor([0.1, 0.3, 0.9])[:, None, None]


@pytest.fixture(scope="module")
def person(bald, template):
    shoulders = (-115 - 0.5 * (X.abs() - 52) > Y)[None].float()
    return Head.from_plate(replace(bald, matte=bald.matte.maximum(shoulders)), template)


def trace(points, camera, size):
    where = capsule.coordinates(*points.shape[:2]).flatten(0, 1)
    return interpolate_view([grid_mesh(points, (2, 2))], [where], camera, size)


def pictured(head, yaw_deg, pitch_deg=0, cloth=None):
    camera = Camera.orbit(yaw_deg, pitch_deg, 1.0, FRONT.focal)
    where, depth = trace(capsule.points(head.radius), camera, 512)
    matte, none = (depth > 0).float()[None], torch.zeros(1, 512, 512)
    cloth = none if cloth is None else sample_grid(cloth, where)
    colour = torch.lerp(sample_grid(head.texture, where), BLUE, cloth)
    return Plate(camera, head.landmarks, colour, matte, none, none + 1, Attire(cloth, none, none, none))


def fitted(plate, template):
    return fit_radius(plate, mended_landmarks(plate, template), template)


def sides_mm(radius):
    """How far each row of a front view reaches to the left and to the right, from the brow to the neck's base."""
    solid = (trace(capsule.points(radius), FRONT, 512)[1] > 0)[(Y[:, 0] < 60) & (Y[:, 0] > -115)]
    return (X * solid).amax(1), (-X * solid).amax(1)


@pytest.mark.parametrize("yaw_deg", [-42, 25, 35])
def test_the_front_has_the_true_outline(person, template, yaw_deg):
    left, right = sides_mm(fitted(pictured(person, yaw_deg), template))
    assert (left - right).abs().max() < 6
    assert (left - sides_mm(person.radius)[0]).abs().mean() < 6


def test_tied_hair_goes_behind_the_head(person, template):
    plate = pictured(person, 35)
    tail = (torch.hypot((X - 85) / 35, (Y + 25) / 60) < 1) * (1 - plate.matte)
    plain, tied = fitted(plate, template), fitted(replace(plate, matte=plate.matte + tail, hair=tail), template)
    assert tied[105, 0] > plain[105, 0] + 0.04
    assert (sides_mm(tied)[0] - sides_mm(plain)[0]).max() < 8


@pytest.mark.parametrize("twist_deg", [0, 35])
def test_there_is_one_collar_however_the_body_is_twisted(person, template, twist_deg):
    x, y, z = capsule.points(person.radius).unbind(-1)
    shirt = y < -0.125 - 0.05 * (1 - (torch.atan2(x, z) - math.radians(twist_deg)).abs()).relu()
    head = Head.from_plate(pictured(person, 35, cloth=shirt[None].float()), template)
    neckline = (head.cloth[0, :, 112:272] < 0.5).sum(0)
    assert neckline[75:85].min() >= neckline.max() - 10 and neckline[80] > neckline[0] + 15


@pytest.mark.parametrize("gaze", [-0.2, -0.07, 0.07, 0.2])
def test_both_eyes_look_the_same_way(person, template, gaze):
    grid, where = capsule.coordinates(768, 768), capsule.locate(person.landmarks)[0]
    eyes = [where[loop] for loop in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)]
    openings = [polygon((lids + 1) / 2, 768) for lids in eyes]
    across = [(grid[..., 0] - lids[[0, 8], 0].mean()) / (lids[0, 0] - lids[8, 0]).abs() for lids in eyes]
    texture = person.texture.clone()
    for opening, place in zip(openings, across, strict=True):
        texture[:, opening] = 0.9 * ((place[opening] - gaze).abs() > 0.19)
    dark = Head.from_plate(pictured(replace(person, texture=texture), 40), template).texture.mean(0) < 0.12
    far, near = (place[opening & dark].mean() for opening, place in zip(openings, across, strict=True))
    assert abs(far - near) < 0.08


@pytest.mark.parametrize("seed", range(6))
def test_any_pose_crop_and_masks_give_a_sound_head(person, template, seed):
    draw, noise = random.Random(seed), torch.Generator().manual_seed(seed)
    plate = pictured(person, draw.choice([-1, 1]) * draw.uniform(12, 88), draw.uniform(-40, 40))
    blots = resize(torch.randn(6, 5, 5, generator=noise), 512).gt(0).float()
    framed = ((X.abs() < draw.uniform(70, 200)) & (Y.abs() < draw.uniform(70, 200)))[None].float()
    plate = replace(plate, matte=plate.matte.maximum(blots[:1]), hair=blots[1:2], framed=framed)
    head = Head.from_plate(replace(plate, attire=Attire.unpack(blots[2:])), template)
    Person.check(head.code())
    assert head.radius.min() > 0.01 and head.texture.isfinite().all()
