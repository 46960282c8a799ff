"""The decoder's network: a UNet with no normalisation, so that what it learned on crops holds for whole pictures."""

from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.hair_decoder.layout import Layout
from nerf_diffusion.hair_decoder.sketch import CELL_PX, at_pixels
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.strands import combed

MULTIPLE = 32
"""Of a picture's sides."""
NOISES = 4
_WIDTHS, _BLOCKS_UP = (48, 96, 128, 160, 192), (2, 2, 2, 1, 1)
_INPUTS, _OUTPUTS = 10, 5
_STRAND_STRIDES, _LOCK_STRIDES = (1.2, 3.4, 9), (1.2, 3.2)
_LEAK, _LOGIT_GAIN, _SURE_MM = 0.1, 4, 10
_SCALE = ".scale"


class _Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Conv2d(width, width, 3, padding=1), nn.Conv2d(width, width, 3, 1, 1, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(F.leaky_relu(self.first(maps), _LEAK, inplace=True))


def _enlarger(coarse: int, fine: int) -> nn.ConvTranspose2d:
    """It starts as a bilinear enlargement, which leaves no checkerboard."""
    layer, taps = nn.ConvTranspose2d(coarse, fine, 4, 2, 1, bias=False), torch.tensor([1, 3, 3, 1]) / 4
    layer.weight.data = torch.randn(coarse, fine, 1, 1) / (2 * coarse) ** 0.5 * taps * taps[:, None]
    return layer


class HairDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        told = Layout.channel_count() + 4 * NOISES
        self.stem = nn.Conv2d(_INPUTS, _WIDTHS[0], 4, 2, 1)
        self.shrink = nn.ModuleList(nn.Conv2d(fine, coarse, 2, 2) for fine, coarse in pairwise(_WIDTHS))
        self.tell = nn.ModuleList(nn.Conv2d(told, width, 1) for width in _WIDTHS[1:])
        self.down = nn.ModuleList(map(_Block, _WIDTHS[1:]))
        self.grow = nn.ModuleList(_enlarger(coarse, fine) for fine, coarse in pairwise(_WIDTHS))
        self.up = nn.ModuleList(
            nn.Sequential(*(_Block(width) for _ in range(count)))
            for width, count in zip(_WIDTHS, _BLOCKS_UP, strict=True)
        )
        self.out = nn.Conv2d(_WIDTHS[0], 4 * _OUTPUTS, 3, padding=1)
        for weight in self.out.parameters():
            weight.data /= 20
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def _unet(self, maps: Tensor, packed: Tensor, noise: Tensor) -> Tensor:
        levels = [self.stem(maps.contiguous(memory_format=torch.channels_last))]
        told = torch.cat([packed, F.pixel_unshuffle(noise[..., ::2, ::2], 2)], dim=1)
        for shrink, tell, block in zip(self.shrink, self.tell, self.down, strict=True):
            levels.append(block(shrink(levels[-1]) + tell(told.contiguous(memory_format=torch.channels_last))))
            told = told[..., 1::2, 1::2]
        maps = self.up[-1](levels.pop())
        for grow, blocks in zip(reversed(self.grow), reversed(self.up[:-1]), strict=True):
            maps = blocks(levels.pop() + grow(maps))
        return F.pixel_shuffle(self.out(maps), 2).float()

    def forward(self, tone: Tensor, hole: Tensor, layout: Layout, noise: Tensor) -> tuple[Tensor, Tensor]:
        """Log colour, then the logits of the person and of their hair. `tone` is a sketch within the `hole`.

        All are [picture, channel, rows, columns]. `noise` has `NOISES` channels of unit variance.
        """
        locks = combed(noise[:, 1:2, ::CELL_PX, ::CELL_PX], layout.flow, _LOCK_STRIDES)
        hairy = smoothstep(layout.hair_depth, -_SURE_MM, 0).maximum(layout.beard)
        smooth = torch.cat([layout.depth, layout.hair_depth, layout.flow, hairy, locks * hairy], dim=1)
        depths, flow, hairy, locks = at_pixels(smooth).split([2, 2, 1, 1], dim=1)
        strands = combed(noise[:, :1], flow, _STRAND_STRIDES) * hairy
        noises = torch.cat([strands, locks, noise[:, 2:]], dim=1) * hole / 2
        maps = torch.cat([2 * tone + 2, 2 * hole - 1, (depths / 4).tanh(), noises], dim=1)
        change, logits = self._unet(maps, layout.pack(), noise).split([3, 2], dim=1)
        return tone + change * hole, depths.clamp(-_SURE_MM, _SURE_MM) + _LOGIT_GAIN * logits


def to_bytes(state: dict[str, Tensor]) -> dict[str, Tensor]:
    """Kernels as bytes with a scale for each row, which halves the file."""
    scales = {name: each.abs().amax((1, 2, 3), keepdim=True) / 127 for name, each in state.items() if each.ndim == 4}
    kernels = {name: (state[name] / scale).round().to(torch.int8) for name, scale in scales.items()}
    return state | kernels | {name + _SCALE: scale for name, scale in scales.items()}


def from_bytes(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name: each * stored.get(name + _SCALE, 1) for name, each in stored.items() if not name.endswith(_SCALE)}
