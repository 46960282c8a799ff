"""Cameras, capsule coordinates, crops and poses, against their definitions."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.pose import DISTANCE_M, solve_pose
from nerf_diffusion.perception.crop import Crop

seeded = settings(derandomize=True, deadline=None, max_examples=40)
yaws, pitches, turns = st.floats(-60, 60), st.floats(-30, 30), st.floats(-1, 1)
CLOUD = torch.randn(60, 3, generator=torch.Generator().manual_seed(0)) * 0.04 + torch.tensor([0, 0, 0.06])


def test_positive_yaw_turns_the_nose_left_and_positive_pitch_looks_down_on_it():
    across, down, _ = Camera.orbit(20, 10, 1, 3).project(torch.tensor([0, 0, 0.1]))
    assert across < 0.45 and down > 0.52


@seeded
@given(yaws, pitches)
def test_projection_has_an_inverse(yaw, pitch):
    camera = Camera.orbit(yaw, pitch, 1.3, 2.5)
    assert torch.allclose(camera.unproject(camera.project(CLOUD)), CLOUD, atol=1e-5)
    assert camera.angles_deg == pytest.approx((yaw, pitch), abs=1e-3)


@seeded
@given(st.floats(-0.99, 0.99), st.floats(-0.97, 1), st.floats(0.02, 0.3))
def test_capsule_coordinates_have_an_inverse(column, row, radius):
    origin, direction = capsule.rays(torch.tensor([column, row]))
    where, distance = capsule.locate(origin + radius * direction)
    assert [*where.tolist(), float(distance)] == pytest.approx([column, row, radius], abs=1e-4)


@seeded
@given(yaws, pitches, turns)
def test_a_known_pose_is_recovered(yaw, pitch, roll):
    truth = Crop(45, 60, 130, roll).camera(Camera.orbit(yaw, pitch, DISTANCE_M, 2.0), 100)
    seen = truth.project(CLOUD)
    seen[:, 2] = (seen[:, 2] - seen[:, 2].mean()) * truth.focal / seen[:, 2].mean()
    camera, points = solve_pose(seen, CLOUD)
    assert torch.allclose(camera.to_head, truth.to_head, atol=0.01)
    assert torch.allclose(points, CLOUD, atol=0.002)
    assert torch.allclose(camera.project(points)[:, :2], seen[:, :2], atol=1e-5)


@seeded
@given(turns, st.floats(120, 700))
def test_a_crop_and_its_camera_agree_on_where_a_dot_is(angle, side):
    photo_camera, point = Camera.orbit(10, 5, 1, 1.5), torch.tensor([0.03, 0.02, 0.05])
    x, y = (photo_camera.project(point)[:2] * 500).tolist()
    rows, columns = np.indices((400, 500)) + 0.5
    photo = Image.fromarray((255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 60)).astype(np.uint8))
    crop = Crop(255.5, 240, side, angle)
    dot, places = crop.cut(photo, 128)[0], (torch.arange(128) + 0.5) / 128
    found = torch.stack([dot.sum(0) @ places, dot.sum(1) @ places]) / dot.sum()
    assert torch.allclose(found, crop.camera(photo_camera, 500).project(point)[:2], atol=0.002)


def test_an_upright_crop_undoes_a_lean():
    leaning = Crop(50, 50, 100, math.radians(30)).camera(Camera.orbit(25, 0, 1, 2), 100)
    crown, chin = (
        Crop.upright(leaning, 100, 0.4).camera(leaning, 100).project(torch.tensor([[0, 0.1, 0], [0, -0.1, 0]]))
    )
    assert crown[:2].tolist() == pytest.approx([0.5, 0.25], abs=1e-3)
    assert chin[:2].tolist() == pytest.approx([0.5, 0.75], abs=1e-3)


def test_interpolation_meets_its_values_and_fades_far_away():
    values = (CLOUD * 30).sin()
    assert torch.allclose(interpolate(CLOUD, values, CLOUD, {0.02: 1.0}, noise=1e-6), values, atol=0.01)
    assert interpolate(CLOUD, values, CLOUD + 2, {0.02: 1.0}).abs().max() < 1e-6
