"""Atlases, smoothing and volumes, on shapes whose truth is known."""

import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.geometry.atlas import with_atlas
from nerf_diffusion.geometry.mesh import smoothed
from nerf_diffusion.geometry.voxels import sample_volume, voxel_centres
from nerf_diffusion.head.rig import neck_height
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.reconstruction.neck import seating
from nerf_diffusion.reconstruction.palette import Palette

BALL = trimesh.creation.icosphere(3)
POINTS, FACES = torch.tensor(BALL.vertices).float(), torch.tensor(BALL.faces)


@settings(derandomize=True, max_examples=10, deadline=None)
@given(st.tuples(*[st.floats(0.03, 0.2)] * 3))
def test_an_atlas_gives_each_place_on_an_ellipsoid_texels_of_its_own(radii):
    mesh, (height, width) = with_atlas(POINTS * torch.tensor(radii), FACES, 0.001, 3)
    assert len(mesh.faces) == len(FACES) and height % 3 == width % 3 == 0
    places = spread_over(mesh, mesh.vertices, (height, width))[0]
    found = sample_image(places, mesh.uv[None] * torch.tensor([1, height / width]))[:, 0].T
    assert (found - mesh.vertices).norm(dim=1).quantile(0.99) < 0.008


def test_a_surface_behind_another_has_texels_of_its_own():
    points = torch.cat([POINTS * 0.04 + torch.tensor(centre) for centre in ((0, 0, 0), (0, 0, 0.12))])
    ball = trimesh.Trimesh(points, torch.cat([FACES, FACES + len(POINTS)])).subdivide()
    mesh, (height, width) = with_atlas(torch.tensor(ball.vertices).float(), torch.tensor(ball.faces), 0.001, 3)
    places = spread_over(mesh, mesh.vertices, (height, width))[0]
    found = sample_image(places, mesh.uv[None] * torch.tensor([1, height / width]))[:, 0].T
    assert (found - mesh.vertices).norm(dim=1)[mesh.normals[:, 2] > 0.8].max() < 0.008


def test_texels_beside_a_chart_are_places_on_the_surface():
    mesh, size = with_atlas(POINTS * 0.1, FACES, 0.003, 1)
    places, used = spread_over(mesh, mesh.vertices, size)
    beside = torch.nn.functional.max_pool2d(used, 5, 1, 2)[0] > used[0]
    assert beside.sum() > 500
    assert (places[:, beside].norm(dim=0) - 0.1).abs().max() < 0.001


@pytest.mark.parametrize("top_m", [-0.08, -0.19])
def test_a_neck_is_lengthened_only_if_it_would_end_above_the_bust(top_m):
    points = load_template().neutral
    bust_m = (voxel_centres()[None, ..., 1] - top_m).clamp(-0.015, 0.015)
    moved = seating(points, points, bust_m)
    rim = neck_height(points) < -0.155
    assert (points + moved)[rim, 1].max() < top_m
    assert moved.any() == (top_m < -0.1) and not moved[neck_height(points) > -0.12].any()


def test_smoothing_removes_noise_and_keeps_the_size():
    rough = POINTS * (1 + 0.03 * torch.randn(len(POINTS), 1, generator=torch.Generator().manual_seed(0)))
    radii = smoothed(rough, FACES).norm(dim=1)
    assert radii.std() < 0.018 and radii.mean() == pytest.approx(1, abs=0.004)


def test_a_volume_of_positions_gives_them_back():
    points = POINTS * 0.17
    assert torch.allclose(sample_volume(voxel_centres().movedim(-1, 0), points).T, points, atol=1e-5)


def test_a_palette_carries_each_material_round_the_back_and_mixes_none():
    front = (POINTS * 0.1)[POINTS[:, 2] > 0.3].repeat(20, 1)
    hair = (front[:, 1] > 0).float()
    weights = torch.stack([1 - hair, 0 * hair, hair, 0 * hair, 0 * hair])
    palette = Palette(front, (-0.5 - 1.5 * hair).expand(3, -1), weights, torch.zeros(3))
    behind = torch.tensor([[0, 0, -0.1]] * 2)
    assert palette.at(behind, torch.eye(5)[:, [0, 2]])[0].tolist() == pytest.approx([-0.5, -2], abs=0.02)
