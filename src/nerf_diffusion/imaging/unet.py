"""The small UNet that finishes a sketch or completes a texture in one pass."""

from itertools import pairwise
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

GUIDE_SHRINK = 4


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(F.leaky_relu(self.first(maps), 0.1, inplace=True))


class UNet(nn.Module):
    """It has no normalisation, so what it learned on crops holds for whole pictures. Sides are multiples of 32."""

    def __init__(
        self, inputs: int, guides: int, outputs: int, widths: tuple[int, ...] = (32, 64, 96, 128, 160)
    ) -> None:
        super().__init__()
        self.stem, self.guide = nn.Conv2d(inputs, widths[0], 4, 2, 1), nn.Conv2d(guides, widths[1], 1)
        self.shrink = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.down = nn.ModuleList(map(_Block, widths[1:]))
        self.grow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(map(_Block, widths[:-1]))
        self.out = nn.Conv2d(widths[0], 4 * outputs, 3, padding=1)
        for weight in self.out.parameters():
            weight.data.mul_(0.05)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loaded(self, tensors: dict[str, Tensor], prefix: str = "") -> Self:
        self.load_state_dict({name: tensors[prefix + name] for name in self.state_dict()})
        return self.eval().requires_grad_(False)

    def forward(self, maps: Tensor, guides: Tensor) -> Tensor:
        """`guides` are smooth, and `GUIDE_SHRINK` times smaller than `maps` [picture, channel, height, width]."""
        maps, guides = (each.contiguous(memory_format=torch.channels_last) for each in (maps, guides))
        levels = [self.stem(maps)]
        for shrink, block in zip(self.shrink, self.down, strict=True):
            smaller = shrink(levels[-1])
            levels.append(block(smaller + self.guide(guides) if len(levels) == 1 else smaller))
        maps = levels.pop()
        for grow, block in zip(reversed(self.grow), reversed(self.up), strict=True):
            maps = block(levels.pop() + F.interpolate(grow(maps), scale_factor=2))
        return F.pixel_shuffle(self.out(maps), 2).float()
