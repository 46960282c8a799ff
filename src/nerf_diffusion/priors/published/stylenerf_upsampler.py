"""StyleNeRF's upsampler, from the aggregated features to the picture."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.layers import Dense, Modulated, blur, doubled, leaky


def _neighbours(maps: Tensor) -> Tensor:
    """At twice the size: the mean of the horizontal and the vertical neighbour on each pixel's side of its source."""
    padded = F.pad(maps[0], (1, 1, 1, 1))
    above, below, left, right = padded[:, :-2, 1:-1], padded[:, 2:, 1:-1], padded[:, 1:-1, :-2], padded[:, 1:-1, 2:]
    corners = torch.stack([above + left, above + right, below + left, below + right], dim=1)
    return F.pixel_shuffle(corners / 2, 2).transpose(0, 1)


class _Block:
    def __init__(self, options: Options, weights: Weights, inputs: int, style_size: int) -> None:
        clamp = options.number("conv_clamp", 0, low=0)
        self.first = Modulated(weights / "conv0", inputs, style_size, clamp=clamp)
        width = self.first.outputs
        self.second = Modulated(weights / "conv1", width, style_size, clamp=clamp)
        self.outputs = self.second.outputs
        self.to_rgb = Modulated(weights / "torgb", self.outputs, style_size, 3, head=True, clamp=clamp)

        self.shuffles = options.choice("upsample_mode", "pixelshuffle", "nn_cat") == "pixelshuffle"
        self.squeeze = Dense(weights / "conv0.adapter.0", width * (1 if self.shuffles else 2), conv=True)
        self.expand = Dense(
            weights / "conv0.adapter.1", self.squeeze.outputs, width * (4 if self.shuffles else 1), conv=True
        )
        tracked = options.number("magnitude_ema_beta", 0, low=-1) > 0
        self.first_gain, self.second_gain = (
            weights.take(name).rsqrt() if tracked and name in weights else 1 for name in ("conv0.w_avg", "conv1.w_avg")
        )

    def _adapt(self, maps: Tensor) -> Tensor:
        return self.expand.on_maps(leaky(self.squeeze.on_maps(maps)))

    def __call__(self, maps: Tensor, styles: Tensor) -> Tensor:
        maps = F.conv2d(maps * self.first_gain, self.first.kernel(styles[0]))
        larger = F.interpolate(maps, scale_factor=2.0)
        if self.shuffles:
            larger = larger + F.pixel_shuffle(self._adapt(maps), 2)
        else:
            larger = larger + self._adapt(torch.cat([larger, _neighbours(maps)], dim=1))
        return self.second(self.first.finish(blur(larger)) * self.second_gain, styles[1])


class Upsampler:
    def __init__(self, options: Options, weights: Weights, sizes: Sequence[int], inputs: int, style_size: int) -> None:
        options.choice("kernel_size", 1)
        options.choice("architecture", "skip")
        options.choice("use_noise", False)
        options.choice("no_2d_renderer", False)
        options.choice("block_reses", None)
        options.choice("shared_rgb_style", False)
        self.sums_rgb = not options.flag("no_residual_img")
        self.blocks: list[_Block] = []
        for size in sizes:
            self.blocks.append(_Block(options, weights / f"b{size}", inputs, style_size))
            inputs = self.blocks[-1].outputs
        self.style_rows = 2 * len(sizes) + 1

    def __call__(self, maps: Tensor, rgb: Tensor, styles: Tensor) -> Tensor:
        maps = maps[None].contiguous(memory_format=torch.channels_last)  # a 1x1 convolution is then one product
        for index, block in enumerate(self.blocks):
            maps = block(maps, styles[2 * index :])
            if self.sums_rgb:
                rgb = doubled(rgb) + block.to_rgb(maps, styles[2 * index + 2])[0]
        return rgb if self.sums_rgb else self.blocks[-1].to_rgb(maps, styles[-1])[0]
