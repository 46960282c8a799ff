"""The fine patterns of cloth, as gains [rows, WIDTH] on a texture whose columns go once round a hat."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import enlarged
from nerf_diffusion.seeds import generator

WIDTH = 1024
"""Round a head, a texel is then about 0.6 mm wide."""

ACROSS = torch.arange(WIDTH).float()
_NAP, _MOTTLE, _YARN, _TWILL = 0.03, 0.016, 0.055, 0.025
_RIB_TEXELS, _STITCH_TEXELS, _PLAIT_TEXELS = WIDTH / 88, 4.5, 7
_FURROW, _LOOPS, _PLAIT, _GROOVE, _RIDGE, _THREAD = 0.3, 0.08, 0.16, 0.26, 0.06, 0.13


def down(rows: int) -> Tensor:
    return torch.arange(rows).float()[:, None]


def noise(rows: int, tall: float, wide: float, columns: int = WIDTH) -> Tensor:
    """Of about unit size, with features of so many texels."""
    counts = max(round(rows / tall), 2), max(round(columns / wide), 2)
    return enlarged(torch.randn(1, *counts, generator=generator("fabric", rows, *counts)), (rows, columns))[0]


def lumps(points: Tensor, size_m: float) -> Tensor:
    """Smooth vectors of about unit size at points [rows, columns, 3], which have no seam and no pole."""
    cells = round(1 / size_m / 2)
    field = torch.randn(1, 3, cells, cells, cells, generator=generator("lumps", cells))
    values = F.grid_sample(field, 4 * points[None, None], padding_mode="reflection", align_corners=False)
    return values[0, :, 0].permute(1, 2, 0)


def line(offset: Tensor, half_width: float = 1) -> Tensor:
    """1 where the offset is 0."""
    return (-(offset / half_width).square()).exp()


def stitches(offset: Tensor, along: Tensor) -> Tensor:
    """A row of them, sunk in the cloth, where the offset in texels is 0."""
    return 1 - _THREAD * line(offset) * (1 + (torch.pi * along / 3).sin() / 2)


def seam(offset: Tensor, along: Tensor) -> Tensor:
    """A groove between two ridges, with stitches on each side."""
    return (1 - _GROOVE * line(offset, 4 / 3) + _RIDGE * line(offset.abs() - 3, 2)) * stitches(offset.abs() - 6, along)


def felt(rows: int) -> Tensor:
    return 1 + _NAP * noise(rows, 3 / 2, 3 / 2) + _MOTTLE * noise(rows, 9, 9)


def twill(rows: int) -> Tensor:
    return felt(rows) * (1 + _TWILL * (torch.pi * (ACROSS + down(rows)) / 2).sin())


def ribbon(rows: int) -> Tensor:
    return 1 + _TWILL * (torch.pi * ACROSS / 2).sin() + _MOTTLE * noise(rows, 3, 60)


def knit(rows: int) -> Tensor:
    """Ribs of V-shaped loops, which wander a little."""
    rib = ((ACROSS + noise(rows, 40, 40) * 4 / 3) / _RIB_TEXELS % 1 - 0.5).abs() * 2
    loops = (2 * torch.pi * (down(rows) / _STITCH_TEXELS + rib)).sin()
    return 1 + _FURROW * (1 / 3 - rib**2) + _LOOPS * (loops / 2 - line(rib, 1 / 6)) + _YARN * noise(rows, 3, 2)


def straw(rows: int) -> Tensor:
    """A plait sewn round and round, whose stalks slant each way in turn."""
    course = down(rows) / _PLAIT_TEXELS
    slant = down(rows) * (course.floor() % 2 * 2 - 1)
    stalks = (torch.pi * (ACROSS + slant) / 3).sin()
    return 1 + _PLAIT * (stalks / 3 + 1 / 4 - line(course % 1, 1 / 4)) + _YARN * noise(rows, _PLAIT_TEXELS / 2, 5)
