"""Bring the middle of a neckline round to the front. `observed` stacks the maps of `texture.observe`."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.imaging.maps import resize, resize_grid, sample_grid, smoothstep

_SMALL = 192


def _twist(points: Tensor, observed: Tensor) -> Tensor:
    """The azimuth at which the neckline dips lowest, or 0 if none shows."""
    hair, cloth, known, square = resize(observed[3:], _SMALL)
    x, height, z = resize_grid(points, _SMALL)
    area = known * square.relu() * (height < -0.1) * (z > -0.02)
    skin = area * smoothstep(hair + cloth, 0.6, 0.3)
    rows = skin.sum(1) > 3
    lowest = (rows & (rows.flip(0).cumsum(0).flip(0) <= 10))[:, None]
    around = (skin * lowest * torch.atan2(x, z)).sum() / (skin * lowest).sum().clamp_min(1)
    return around * smoothstep((area * cloth * lowest).sum() / (area * lowest).sum().clamp_min(1), 0.08, 0.2)


def untwisted(observed: Tensor, points: Tensor, chin_m: Tensor, turned: float) -> Tensor:
    """A body seldom turns just as far as the head, and mirroring it so would give it two collars."""
    grid = capsule.coordinates(*points.shape[1:])
    around, low = capsule.azimuth(grid[..., 0]), smoothstep(points[1], chin_m + 0.005, chin_m - 0.045)
    column = capsule.column_at(around + turned * _twist(points, observed) * low * smoothstep(around.abs(), 2.2, 0))
    return sample_grid(observed, resize_grid(torch.stack([column, grid[..., 1]]), observed.shape[-1]).permute(1, 2, 0))
