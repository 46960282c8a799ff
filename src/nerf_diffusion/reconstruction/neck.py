"""The ways in which a neck differs from the template's. They change with pose, so they are no part of an identity."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.voxels import sample_volume
from nerf_diffusion.head.rig import NECK_JOINT_M, neck_height
from nerf_diffusion.imaging.maps import smoothstep

_JAW_M = (-0.045, -0.07)  # as `neck_height` measures: where it begins, and where it is free of the jaw
_HEIGHTS_M, _REACH_M = torch.tensor([-0.075, -0.1, -0.125, -0.15]), 0.03
_RADIUS_M = torch.tensor([0.06, torch.inf, 0.15])  # at which it swells by one deviation along each axis
# At each height, the deviations of swelling, of moving sideways and of moving forward.
_SPREADS_M = 1e-4 * torch.tensor([[15, 10, 10], [25, 15, 15], [35, 20, 20], [40, 20, 20]])
_RIM_M, _SUNK_M = (-0.125, -0.145), 0.003
NECK_MODES = _SPREADS_M.numel()


def on_neck(points: Tensor) -> Tensor:
    """From 0 to 1: [point]."""
    return smoothstep(neck_height(points), *_JAW_M)


def neck_basis(points: Tensor) -> Tensor:
    """What each unit normal coefficient adds to these points of the template: [coefficient, point, 3]."""
    bands = (-((neck_height(points) - _HEIGHTS_M[:, None]) / _REACH_M).square()).exp() * on_neck(points)
    swelling = (points - torch.tensor(NECK_JOINT_M)) / _RADIUS_M
    ways = torch.stack(torch.broadcast_tensors(swelling, *torch.eye(3)[::2]))
    return (bands[:, None, :, None] * _SPREADS_M[..., None, None] * ways).flatten(0, 1)


def seating(template_points: Tensor, points: Tensor, bust_m: Tensor) -> Tensor:
    """What lengthens a neck until its open rim is inside the bust, which is predicted apart from it: [point, 3]."""
    rim, drop = smoothstep(neck_height(template_points), *_RIM_M)[:, None], torch.zeros_like(points)
    for _ in range(5):  # the distances are cut off, so one step may not reach
        drop[:, 1] -= (sample_volume(bust_m, points + drop)[0] + _SUNK_M).relu()
    return rim * drop
