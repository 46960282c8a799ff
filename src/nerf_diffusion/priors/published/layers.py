"""StyleGAN2's layers, for inference on one person. Maps are [(1,) channel, height, width], points [..., channel].

Each layer takes its tensors from the checkpoint, given the width of its input, and so learns its `outputs`.
"""

import itertools
import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.priors.published.checkpoint import Weights

_MAPPING_RATE = 0.01


def leaky(values: Tensor) -> Tensor:
    return F.leaky_relu(values, 0.2).mul_(math.sqrt(2))


def blur(maps: Tensor, before: int = 2) -> Tensor:
    """Filter with [1, 3, 3, 1] / 8 both ways, padded with zeros `before` the start and once after the end."""
    taps = maps.new_tensor([1, 3, 3, 1]) / 8
    kernel = taps.outer(taps).expand(maps.shape[-3], 1, 4, 4)
    return F.conv2d(F.pad(maps, (before, 1, before, 1)), kernel, groups=len(kernel))


def doubled(maps: Tensor) -> Tensor:
    """Insert zeros and blur with gain 4, in one transposed convolution."""
    taps = maps.new_tensor([1, 3, 3, 1]) / 4
    kernel = taps.outer(taps).expand(maps.shape[-3], 1, 4, 4)
    return F.conv_transpose2d(maps, kernel, stride=2, padding=1, groups=len(kernel))


def unit_power(values: Tensor) -> Tensor:
    return values * (values.square().mean(-1, keepdim=True) + 1e-8).rsqrt()


class Dense:
    """A linear layer, or a plain 1x1 convolution. `rate` is None where the weights are used as stored."""

    def __init__(
        self, weights: Weights, inputs: int, outputs: int | None = None, rate: float | None = 1.0, conv: bool = False
    ) -> None:
        weight = weights.take("weight", outputs, inputs, *((1, 1) if conv else ())).flatten(1)
        self.outputs = len(weight)
        self.weight = weight if rate is None else weight * (rate / math.sqrt(inputs))
        self.bias = weights.take("bias", self.outputs) * (rate or 1)

    def __call__(self, points: Tensor) -> Tensor:
        return F.linear(points, self.weight, self.bias)

    def on_maps(self, maps: Tensor) -> Tensor:
        return F.conv2d(maps, self.weight[..., None, None], self.bias)


class Modulated:
    """A convolution whose input channels are scaled by a style. A `head` ("to-RGB") is linear, and not rescaled."""

    def __init__(
        self,
        weights: Weights,
        inputs: int,
        style_size: int,
        outputs: int | None = None,
        kernel: int = 1,
        head: bool = False,
        clamp: float = 0,
    ) -> None:
        self.weight = weights.take("weight", outputs, inputs, kernel, kernel)
        self.outputs, self.head, self.clamp = len(self.weight), head, clamp
        self.bias = weights.take("bias", self.outputs)
        self.affine = Dense(weights / "affine", style_size, inputs)

    def kernel(self, w: Tensor) -> Tensor:
        kernel = self.weight * self.affine(w)[:, None, None]
        if self.head:
            return kernel / math.sqrt(kernel[0].numel())
        return kernel * (kernel.square().sum((1, 2, 3), keepdim=True) + 1e-8).rsqrt()

    def finish(self, maps: Tensor) -> Tensor:
        """What follows the convolution: bias, activation and clamp."""
        maps = maps + self.bias[:, None, None]
        maps = maps if self.head else leaky(maps)
        return maps.clamp(-self.clamp, self.clamp) if self.clamp else maps

    def __call__(self, maps: Tensor, w: Tensor) -> Tensor:
        return self.finish(F.conv2d(maps, self.kernel(w), padding="same"))


class Mapping:
    """From z, with an embedded label after it if there is one, to w."""

    def __init__(self, weights: Weights, inputs: int) -> None:
        self.layers: list[Dense] = []
        for index in itertools.count():
            if index and f"fc{index}.weight" not in weights:
                break
            self.layers.append(Dense(weights / f"fc{index}", inputs, rate=_MAPPING_RATE))
            inputs = self.layers[-1].outputs
        self.outputs = inputs
        self.average = weights.take("w_avg", inputs)

    def __call__(self, values: Tensor, truncation: float) -> Tensor:
        for layer in self.layers:
            values = leaky(layer(values))
        return torch.lerp(self.average.expand_as(values), values, truncation)
