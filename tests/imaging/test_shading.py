"""Colour ramps, and combing along strands."""

import math

import pytest
import torch

from nerf_diffusion.imaging.maps import luminance
from nerf_diffusion.imaging.shading import Ramp
from nerf_diffusion.imaging.strands import averaged_along, strand_steps
from nerf_diffusion.seeds import generator


@pytest.mark.parametrize("seed", range(8))
def test_a_ramp_brightens_steadily_and_averages_to_its_colour(seed):
    draws = generator("ramp", seed)
    colour, tones = 0.05 + 0.7 * torch.rand(3, generator=draws), 0.3 * torch.randn(1, 40, 40, generator=draws)
    ramp = Ramp(colour, tones)
    assert ramp(tones).mean((1, 2)) == pytest.approx(colour, abs=0.01)
    assert luminance(ramp(torch.linspace(-1, 1, 20)[None, None])).diff().min() > 0


@pytest.mark.parametrize("degrees", [0, 30, 90, 125])
def test_combing_keeps_strands_and_takes_noise_away(degrees):
    down, across = torch.meshgrid(*[torch.arange(96.0)] * 2, indexing="ij")
    angle = math.radians(degrees)
    strands = (0.8 * (down * math.cos(angle) - across * math.sin(angle))).sin()[None]
    noisy = strands + 0.5 * torch.randn(1, 96, 96, generator=generator("noise"))
    error = (averaged_along(noisy, strand_steps(noisy, -down[None], 8), 16) - strands)[:, 16:-16, 16:-16]
    assert error.std() < 0.25


def test_hair_that_shows_no_strands_hangs_down():
    height = -torch.arange(32.0)[None, :, None].expand(1, 32, 32)
    across, down = strand_steps(torch.zeros(1, 64, 64), height, 8)
    assert down.abs().min() > 0.99 and across.abs().max() < 0.01
