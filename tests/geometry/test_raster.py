"""The rasteriser against an analytic sphere."""

import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.rendering import raster
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Layer, Surface
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.rendering.projection import lift
from nerf_diffusion.rendering.raster import draw, pictures

RADIUS, SIZE = 0.1, 128


def colour_at(points):
    return 0.5 + 4 * points


def sphere():
    around, down = torch.meshgrid(
        torch.linspace(-torch.pi, torch.pi, 193), torch.linspace(0, torch.pi, 97), indexing="xy"
    )
    points = RADIUS * torch.stack([down.sin() * around.sin(), down.cos(), down.sin() * around.cos()], dim=-1)
    return Layer(points, F.pad(colour_at(points), (0, 1), value=1).permute(2, 0, 1))


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.floats(-180, 180), st.floats(-60, 60), st.floats(0.6, 1.5))
def test_depth_colour_and_outline_are_the_spheres(yaw, pitch, distance):
    camera = Camera.orbit(yaw, pitch, distance, 2.5)
    rays = camera.rays(SIZE)
    a, b = rays.square().sum(-1), rays @ camera.position
    root = b**2 - a * (distance**2 - RADIUS**2)
    depth, inside = (-b - root.clamp_min(0).sqrt()) / a, root > 0.002

    frame = draw(Surface(sphere()), camera, SIZE)
    rgba = torch.from_numpy(frame.rgba) / 255
    assert (torch.from_numpy(frame.depth) - depth)[inside].abs().max() < 2e-4
    assert (rgba[..., :3] - colour_at(camera.points(depth)))[inside].abs().max() < 2.5 / 255
    disc = torch.pi * (2.5 * SIZE) ** 2 * RADIUS**2 / (distance**2 - RADIUS**2)
    assert abs(rgba[..., 3].sum() / disc - 1) < 0.005


def test_a_see_through_layer_is_blended_in_front_and_hidden_behind():
    def pane(z):
        corners = torch.tensor([[[-0.2, 0.23, z], [0.2, 0.23, z]], [[-0.2, -0.2, z], [0.2, -0.2, z]]])
        return Layer(corners, torch.tensor([1, 0, 0, 0.5])[:, None, None].expand(4, 2, 2))

    camera = Camera.orbit(0, 0, 1, 2.5)
    bare, before, behind = (
        draw(Surface(sphere(), layer), camera, SIZE).rgba / 1 for layer in (None, pane(0.15), pane(-0.15))
    )
    assert abs(before[64, 70] - (bare[64, 70] / 2 + [127.5, 0, 0, 127.5])).max() < 2
    assert (behind[64, 70] == bare[64, 70]).all() and behind[64, 108].tolist() == [255, 0, 0, 128]


def test_lifting_views_gives_back_the_texture():
    layer, cameras = sphere(), [Camera.orbit(yaw, 0, 1, 2.5) for yaw in (-35, 0, 35)]
    lifted, seen = lift(layer, layer, cameras, pictures(Surface(layer), cameras, 256))
    front, back = layer.points[..., 2] > 0.05, layer.points[..., 2] < -0.07
    assert seen[0][front].min() > 0.99 and seen[0][back].max() == 0
    assert (fill(lifted, seen) - layer.texture[:3])[:, front].abs().max() < 0.01


def test_it_compiles_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert raster._compiled(lambda value: value + 1)(1) == 2
