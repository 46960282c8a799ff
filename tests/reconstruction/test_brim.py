"""A brim, from masks whose true sizes are known."""

import pytest
import torch

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.reconstruction.brim import brim
from nerf_diffusion.rendering.interpolation import depth_map
from tests.people import ball

CAMERA, HEAD = Camera.orbit(0, 0, 1.0, 2.0), ball((0, 0, 0), 0.1)
X, Y, _ = CAMERA.points(torch.ones(256, 256)).unbind(-1)
CAP = (depth_map([HEAD], CAMERA, 256) > 0) & (Y > 0.04)
RED = torch.tensor([1.0, 0, 0])[:, None, None].expand(3, 8, 8)


def strip(left_m, right_m, height_m):
    return (left_m < X) & (right_m > X) & ((Y - height_m).abs() < 0.003)


@pytest.mark.parametrize("reach_m", [0.12, 0.17])
def test_it_reaches_as_far_all_round_as_its_tips_do(reach_m):
    made = brim(CAMERA, CAP | strip(-reach_m, reach_m, 0.04), RED, [HEAD])
    x, y, z = made.mesh.vertices.T
    assert [-x.min(), x.max(), -z.min(), z.max()] == pytest.approx([reach_m] * 4, abs=0.004)
    assert y[x.hypot(z) > 0.11].tolist() == pytest.approx([0.04] * int((x.hypot(z) > 0.11).sum()), abs=0.008)
    assert made.texture[:, 0, 0].tolist() == pytest.approx([1, 0, 0, 1])
    above = Camera.orbit(0, 80, 1.0, 2.0)  # faces that are turned away are not drawn
    assert above.points(depth_map([made.mesh], above, 64))[32, 32, 1] > 0.05


@pytest.mark.parametrize(
    "mask",
    [CAP, CAP | strip(0, 0.15, 0.04), CAP | strip(-0.15, 0.15, 0.09), torch.zeros_like(CAP)],
    ids=["a beanie", "a feather", "horns", "no headwear"],
)
def test_other_headwear_has_none(mask):
    assert brim(CAMERA, mask, RED, [HEAD]) is None
