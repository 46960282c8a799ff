"""The shipped decoder follows the flow that it is given, and keeps to its place and colour."""

import math
from dataclasses import replace

import pytest
import torch

from nerf_diffusion.hair_decoder.decoding import decode
from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES, layout_of
from nerf_diffusion.hair_decoder.network import HairDecoder, from_bytes, to_bytes
from nerf_diffusion.priors.compact.measures import flow
from nerf_diffusion.priors.compact.warping import grid_mm

TONE = torch.tensor([-1.0, -1.3, -1.6])[:, None, None]
RADIUS = torch.hypot(*grid_mm(512))


def disc_of_hair(texture="straight", angle=math.pi / 2, hole=RADIUS < 112, seed=0):
    disc = (RADIUS[None, ::2, ::2] < 100).float()
    layout = layout_of(torch.cat([disc, disc, *[0 * disc] * 3]), 0 * disc, 0 * disc, 1.64, HAIR_TEXTURES.index(texture))
    strands = torch.tensor([math.cos(2 * angle), math.sin(2 * angle)])[:, None, None].expand_as(layout.flow)
    random = torch.Generator().manual_seed(seed)
    return decode(TONE.expand(3, 512, 512), hole[None].float(), replace(layout, flow=strands), random)


def mean_flow(tone):
    return flow(tone, torch.ones(1, 512, 512))[:, 48:80, 48:80].mean((1, 2))


@pytest.mark.parametrize("angle", [0, 0.6, math.pi / 2, 2.5])
def test_straight_hairs_follow_the_flow_and_stay_in_the_hair(angle):
    tone, logits = disc_of_hair(angle=angle)
    matte = logits[0].sigmoid()
    assert mean_flow(tone) @ torch.tensor([math.cos(2 * angle), math.sin(2 * angle)]) > 0.7
    assert matte[RADIUS < 90].min() > 0.99 and matte[RADIUS > 120].max() < 0.01
    assert (tone - TONE)[:, RADIUS < 90].mean(1).abs().max() < 0.03


def test_curlier_hairs_cross_more():
    agreements = [float(mean_flow(disc_of_hair(texture)[0]).norm()) for texture in HAIR_TEXTURES]
    assert agreements[0] > agreements[1] > agreements[2] and agreements[3] < 0.4


def test_only_the_hole_is_drawn_and_each_take_differs():
    hole = RADIUS < 40
    first, again, other = (disc_of_hair(hole=hole, seed=seed)[0] for seed in (0, 0, 1))
    assert torch.equal(first, again) and (first == TONE)[:, ~hole].all()
    assert (first - other)[:, hole].std() > first[:, hole].std(1).mean()


def test_weights_stored_as_bytes_are_within_half_a_step():
    state = HairDecoder().state_dict()
    stored = to_bytes(state)
    assert stored["stem.weight"].dtype == torch.int8
    for name, restored in from_bytes(stored).items():
        assert (restored - state[name]).abs().max() <= state[name].abs().max() / 253
