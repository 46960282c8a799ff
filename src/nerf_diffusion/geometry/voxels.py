"""Volumes [..., channel, z, y, x] over a box about the head, from below the shoulders to above a tall hat."""

from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor

VOXEL_M = 0.008
LOW_M, HIGH_M = (-0.252, -0.244, -0.236), (0.252, 0.26, 0.204)  # the centres of the corner voxels
SHAPE = (56, 64, 64)


@cache
def voxel_centres(shape: tuple[int, ...] = SHAPE) -> Tensor:
    """[z, y, x, 3]."""
    axes = (torch.linspace(low, high, count) for low, high, count in zip(LOW_M[::-1], HIGH_M[::-1], shape, strict=True))
    return torch.stack(torch.meshgrid(*axes, indexing="ij")[::-1], dim=-1)


def box_coordinates(points: Tensor) -> Tensor:
    """From 0 at the low corner to 1 at the high one."""
    low = points.new_tensor(LOW_M)
    return (points - low) / (points.new_tensor(HIGH_M) - low)


def sample_volumes(volumes: Tensor, points: Tensor) -> Tensor:
    """Volumes [batch, channel, z, y, x] at points [batch, ..., 3]: [batch, channel, ...]."""
    grid = (2 * box_coordinates(points) - 1).reshape(len(points), 1, 1, -1, 3)
    found = F.grid_sample(volumes, grid, padding_mode="border", align_corners=True)
    return found.view(*volumes.shape[:2], *points.shape[1:-1])


def sample_volume(volume: Tensor, points: Tensor) -> Tensor:
    return sample_volumes(volume[None], points[None])[0]
