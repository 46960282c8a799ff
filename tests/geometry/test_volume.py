"""Compositing against closed forms."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.volume import composite, contributions, midpoints, quantiles


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.floats(-180, 180), st.floats(-60, 60), st.floats(1, 60))
def test_a_ball_of_fog_follows_beers_law(yaw, pitch, density):
    camera, radius = Camera.orbit(yaw, pitch, 1.0, 4.0), 0.1

    rays, depths = camera.rays(8), midpoints(torch.linspace(0.85, 1.15, 1025))
    length, inside = rays.norm(dim=-1), (camera.position + rays[..., None, :] * depths[:, None]).norm(dim=-1) < radius
    shares = contributions(density * inside * length[..., None] * 0.3 / 1024)
    colour, alpha = composite(shares, torch.full((8, 8, 1024, 3), 0.7)), shares.sum(-1)
    depth = shares @ depths / alpha
    nearest = -(rays @ camera.position) / length
    half = (radius**2 - 1 + nearest**2).clamp_min(0).sqrt()
    torch.testing.assert_close(alpha, 1 - torch.exp(-2 * density * half), atol=0.01, rtol=0)
    torch.testing.assert_close(colour[..., 0], 0.7 * alpha)
    mean = nearest - half + 1 / density - 2 * half / torch.expm1(2 * density * half)  # of a cut-off exponential
    torch.testing.assert_close(depth[half > 0], (mean / length)[half > 0], atol=5e-4, rtol=0)


def test_nothing_shows_behind_an_opaque_sample():
    assert contributions(torch.tensor([math.log(2), math.inf, 3.0])).tolist() == pytest.approx([0.5, 0.5, 0])


def test_quantiles_invert_the_histogram():
    found = quantiles(torch.tensor([0.0, 1, 4]), torch.tensor([1.0, 3]), 5)
    assert found.tolist() == pytest.approx([0, 1, 2, 3, 4], abs=1e-3)
