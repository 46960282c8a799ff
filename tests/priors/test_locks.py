"""Single hairs follow the flow that they are given, and keep to their place and colour."""

import math

import pytest
import torch

from nerf_diffusion.priors.compact.locks import LOCKS, with_locks
from nerf_diffusion.priors.compact.measures import flow
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.warping import grid_mm

TONE = torch.tensor([-1.0, -1.3, -1.6])[:, None, None]


def disc_of_hair(texture, angle):
    depth, ones = 100 - torch.hypot(*grid_mm(128))[None], torch.ones(1, 128, 128)
    strands = 0.8 * torch.cat([math.cos(2 * angle) * ones, math.sin(2 * angle) * ones])
    guides, sketch = (
        Guides(depth, depth, -45 * ones, 0 * ones, strands, 0 * strands, 0 * strands),
        TONE.expand(3, 512, 512),
    )
    logits = (100 - torch.hypot(*grid_mm(512))).expand(2, -1, -1)
    return with_locks(sketch, logits, sketch, guides, LOCKS[texture], torch.Generator().manual_seed(0))


def mean_flow(tone):
    return flow(tone, torch.ones(1, 512, 512))[:, 48:80, 48:80].mean((1, 2))


@pytest.mark.parametrize("angle", [0, 0.6, math.pi / 2, 2.5])
def test_straight_hairs_follow_the_flow_and_stay_in_the_hair(angle):
    tone, matte, _ = disc_of_hair("straight", angle)
    radius = torch.hypot(*grid_mm(512))
    assert mean_flow(tone) @ torch.tensor([math.cos(2 * angle), math.sin(2 * angle)]) > 0.7
    assert matte[0, radius < 95].min() > 0.99 and matte[0, radius > 120].max() < 0.01
    assert (tone - TONE)[:, radius < 90].mean(1).abs().max() < 0.03


def test_curlier_hairs_cross_more():
    agreements = [float(mean_flow(disc_of_hair(texture, math.pi / 2)[0]).norm()) for texture in LOCKS]
    assert agreements[0] > agreements[1] > agreements[2] and agreements[3] < 0.4
