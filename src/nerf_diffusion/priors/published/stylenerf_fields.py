"""StyleNeRF's two fields. Each maps points [rows, columns, sample, 3 or 4] to density, and to RGB then features."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.layers import Dense, Modulated

_OCTAVES = 10

Kernels = list[tuple[Tensor, Tensor]]
"""One person's weight and bias for each foreground layer."""


def _encode(points: Tensor) -> Tensor:
    frequencies = points.new_tensor([math.pi * 2**octave for octave in range(_OCTAVES)])
    angles = points[..., None, :] * frequencies[:, None]
    return torch.cat([angles.sin(), angles.cos()], -1).flatten(-2)


def _hidden_names(options: Options) -> list[str]:
    options.choice("positional_encoding", "normal")
    options.choice("use_viewdirs", False)
    options.choice("final_sigmoid_act", False)
    options.choice("predict_rgb", True)
    options.choice("downscale_p_by", 1)
    options.choice("activation", "lrelu")
    return ["fc_in", *(f"blocks.{index}" for index in range(options.count("n_blocks", 8) - 1))]


class _Values:
    """Put RGB before the features."""

    def __init__(self, options: Options, weights: Weights, channels: int) -> None:
        self.to_rgb = Dense(weights / "to_rgb", channels, 3, conv=True)
        self.normalised = options.flag("normalized_feat")

    def __call__(self, features: Tensor) -> Tensor:
        rgb = self.to_rgb(features)
        if self.normalised:  # Along the picture's row, not per point: that is what the weights were trained with.
            features = features / (1e-7 + features.square().sum(1, keepdim=True).sqrt())
        return torch.cat([rgb, features], -1)


class Foreground:
    def __init__(self, options: Options, weights: Weights, style_size: int) -> None:
        options.choice("inverse_sphere", False)
        self.layers, width = [], 3 * 2 * _OCTAVES
        for name in _hidden_names(options):
            self.layers.append(Modulated(weights / name, width, style_size))
            width = self.layers[-1].outputs
        self.layers.append(Modulated(weights / "sigma_out", width, style_size, 1, head=True))
        self.layers.append(Modulated(weights / "feat_out", width, style_size, head=True))
        self.channels, self.style_rows = self.layers[-1].outputs, len(self.layers)
        self.values = _Values(options, weights, self.channels)

    def kernels(self, styles: Tensor) -> Kernels:
        """The activation's gain is folded in, since leaky ReLU commutes with it."""
        gains = [1 if layer.head else math.sqrt(2) for layer in self.layers]
        return [
            (layer.kernel(w).flatten(1) * gain, layer.bias * gain)
            for layer, w, gain in zip(self.layers, styles, gains, strict=False)
        ]

    def hidden(self, points: Tensor, layers: Kernels) -> Tensor:
        """What the density's and the features' heads read."""
        # As convolutions over a batch of rays, which a CPU runs nearly twice as fast as the same matrix products.
        hidden = _encode(points).flatten(0, 1)[:, None].permute(0, 3, 1, 2)
        for weight, bias in layers:
            hidden = F.leaky_relu_(F.conv2d(hidden, weight[..., None, None], bias), 0.2)
        return hidden.permute(0, 2, 3, 1).reshape(*points.shape[:-1], -1)

    def __call__(self, points: Tensor, kernels: Kernels) -> tuple[Tensor, Tensor]:
        *layers, density, features = kernels
        hidden = self.hidden(points, layers)
        return F.linear(hidden, *density)[..., 0].relu(), self.values(F.linear(hidden, *features))


class Background:
    """It ignores w, and has a code of its own."""

    def __init__(self, options: Options, weights: Weights, code_size: int, channels: int) -> None:
        options.choice("inverse_sphere", True)
        self.layers, width = [], 4 * 2 * _OCTAVES + code_size
        for name in _hidden_names(options):
            self.layers.append(Dense(weights / name, width, rate=None))
            width = self.layers[-1].outputs
        self.density = Dense(weights / "sigma_out", width, 1, rate=None)
        self.features = Dense(weights / "feat_out", width, channels, rate=None)
        self.values = _Values(options, weights, channels)

    def __call__(self, points: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        hidden = torch.cat([_encode(points), code.expand(*points.shape[:-1], -1)], -1)
        for layer in self.layers:
            hidden = layer(hidden).relu()
        return self.density(hidden)[..., 0].relu(), self.values(self.features(hidden))
