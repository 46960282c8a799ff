"""Random draws, and signed distances to build figures from."""

from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import SHAPE

NOTHING_M = 0.2


class Dice:
    """One draw for each person, shaped to go with volumes [person, z, y, x]."""

    def __init__(self, count: int, random: torch.Generator) -> None:
        self.count, self.random = count, random

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.count, 1, 1, 1, generator=self.random, device=self.random.device)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(self.count, *(shape or (1, 1, 1)), generator=self.random, device=self.random.device)

    def chance(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def pick(self, among: Tensor) -> Tensor:
        return among[(self.uniform(0, len(among) - 0.001)).long().flatten()].float()

    def lumps(self, cells: int, channels: int = 1) -> Tensor:
        """Smooth unit noise [person, z, y, x, channel]."""
        coarse = F.interpolate(self.normal(channels, cells, cells, cells), scale_factor=2, mode="trilinear")
        return 2 * F.interpolate(coarse, SHAPE, mode="trilinear").movedim(1, -1)


def maybe(present: Tensor, distance: Tensor) -> Tensor:
    return distance.where(present, NOTHING_M)


def blended(first: Tensor, second: Tensor, width: float) -> Tensor:
    """A union with a rounded crease."""
    return first.minimum(second) - (width - (first - second).abs()).clamp_min(0) ** 2 / (4 * width)


def ellipsoid(*offsets_and_radii: tuple[Tensor, Tensor]) -> Tensor:
    squares = reduce(torch.add, ((offset / radius) ** 2 for offset, radius in offsets_and_radii))
    return (squares.sqrt() - 1) * reduce(torch.minimum, (radius for _, radius in offsets_and_radii))
