"""The outline of a new person's skull, ears, neck and shoulders. Lengths are millimetres."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, grid_mm, lumps


@dataclass(frozen=True)
class Bust:
    depth: Tensor  # inside the outline
    neck: float  # half its width
    rise: Tensor  # height above the base of the neck
    shoulders: Tensor  # depth below their line


def skull_depth(size: int) -> Tensor:
    x, y = grid_mm(size)
    return (1 - ((x.abs() / 75) ** 2.2 + ((y - 42).abs() / 84) ** 2.2) ** (1 / 2.2)) * 78 - 12 * smoothstep(y, 15, -10)


def _ear_depth(side: Tensor, y: Tensor, size: float) -> Tensor:
    up = y - 6
    across = side - 73 - 3.5 * size - 0.19 * up
    return (1 - ((across / 10.5).abs() ** 2.2 + (up / (27 + 4 * size)).abs() ** 2.2) ** (1 / 2.2)) * 11


def bust(face_depth: Tensor, broad: float, draw: torch.Generator) -> Bust:
    """`broad` builds run from 0 to 1."""
    x, y = grid_mm(LAYOUT_SIZE)
    build, ears, tilt = torch.rand(3, generator=draw).tolist()
    side, neck = x.abs(), 47 + 9 * broad + 4 * build
    rise = y + 102 - 14 * broad - 12 * build + 3 * lumps(14, draw)[0] + 0.2 * (tilt - 0.5) * x
    shoulders = 0.92 * (-0.4 * (side - neck) - rise - 30 * smoothstep(side, 150, 260))
    body = torch.logaddexp((neck - side).minimum(-y) / 5, shoulders / 5) * 5
    head = torch.maximum(torch.maximum(face_depth, skull_depth(LAYOUT_SIZE)), _ear_depth(side, y, ears))
    return Bust(torch.maximum(head, body), neck, rise, shoulders)
