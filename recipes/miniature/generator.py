"""A narrow StyleNeRF's trainable tensors. The package's own `StyleNeRF` does all the computing with them."""

import math
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from nerf_diffusion.priors.published.checkpoint import Options, Weights
from nerf_diffusion.priors.published.stylenerf import StyleNeRF
from recipes.miniature.colours import BACKGROUND_SIZE
from recipes.miniature.plan import DOWNSCALE, Plan
from recipes.miniature.styles import SHAPE_SIZE, STYLE_SIZE
from recipes.miniature.views import FOV_DEG

DENSITY = 450.0
"""Per unit of the density head's output, so that a sample a few millimetres under the skin is nearly opaque."""
_FEATURES, _UPSAMPLER_WIDTHS, _BACKGROUND_WIDTH = 48, (48, 32), 16
_OCTAVE_GAINS = (1, 1, 1, 1, 1, 1, 0.7, 0.4, 0.15, 0)  # the finest would alias between rays
_MAPPING_RATE = 0.01


def options(plan: Plan) -> dict[str, Any]:
    synthesis = {
        "resolution_vol": plan.size // DOWNSCALE,
        "z_dim_bg": BACKGROUND_SIZE,
        "foreground_kwargs": {"n_blocks": plan.field_layers},
        "background_kwargs": {"n_blocks": 1},
        "camera_kwargs": {"fov": FOV_DEG, "depth_range": [0.954, 1.12], "ray_align_corner": False},
        "renderer_kwargs": {"n_ray_samples": 26 * plan.size // 128, "n_bg_samples": 1, "hierarchical": False},
        "no_residual_img": True,
    }
    own = {"licence": "Apache-2.0", "truncation": 1.0}  # regression draws its people toward the average already
    return {"z_dim": STYLE_SIZE, "img_resolution": plan.size, "synthesis_kwargs": synthesis} | own


def _mapping() -> dict[str, Tensor]:
    """Two layers that give w = z exactly: the styles are whitened already. The second undoes its own activation."""
    eye, slope = torch.eye(STYLE_SIZE), 0.2
    # The first layer gives h = [leaky(z), leaky(-z)], from which relu(z) and relu(-z) follow linearly.
    split = torch.linalg.inv(math.sqrt(2) * torch.tensor([[1, -slope], [-slope, 1]]))
    undo = (torch.tensor([1, -1 / slope]) / math.sqrt(2)) @ split
    layers = {"fc0": torch.cat([eye, -eye]), "fc1": torch.cat([undo[0] * eye, undo[1] * eye], dim=1)}
    tensors = {"mapping.w_avg": torch.zeros(STYLE_SIZE)}
    for name, weight in layers.items():
        tensors[f"mapping.{name}.weight"] = weight * math.sqrt(weight.shape[1]) / _MAPPING_RATE
        tensors[f"mapping.{name}.bias"] = torch.zeros(len(weight))
    return tensors


class TrainableNeRF(nn.Module):
    """The field's layers read the shape's part of w, and the upsampler's the colours', so features hold no colour."""

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self.plan, self.values = plan, nn.ParameterList()
        self.gains: dict[str, Tensor] = {}  # from each parameter to the stored tensor
        shape = (torch.arange(STYLE_SIZE) < SHAPE_SIZE).float()
        colour = (1 - shape) * math.sqrt(STYLE_SIZE / (STYLE_SIZE - SHAPE_SIZE))

        width, octaves = plan.field_width, torch.tensor(_OCTAVE_GAINS).repeat_interleave(6)[:, None, None]
        self._modulated("fg_nerf.fc_in", len(octaves), width, shape, octaves)
        for index in range(plan.field_layers - 1):
            self._modulated(f"fg_nerf.blocks.{index}", width, width, shape)
        self._modulated("fg_nerf.sigma_out", width, 1, shape, DENSITY, DENSITY)
        self._modulated("fg_nerf.feat_out", width, _FEATURES, shape)
        self._layer("fg_nerf.to_rgb", (3, _FEATURES, 1, 1))

        code = torch.cat([torch.zeros(80), torch.full((BACKGROUND_SIZE,), 0.3)])  # the background is plain
        self._layer("bg_nerf.fc_in", (_BACKGROUND_WIDTH, len(code)), code, bias=1.0)
        self._layer("bg_nerf.sigma_out", (1, _BACKGROUND_WIDTH))
        self._layer("bg_nerf.feat_out", (_FEATURES, _BACKGROUND_WIDTH), _BACKGROUND_WIDTH**-0.5)
        self._layer("bg_nerf.to_rgb", (3, _FEATURES, 1, 1))

        inputs = _FEATURES
        for size, width in zip((plan.size // 2, plan.size), _UPSAMPLER_WIDTHS, strict=True):
            self._modulated(f"b{size}.conv0", inputs, width, colour)
            self._layer(f"b{size}.conv0.adapter.0", (width, width, 1, 1))
            self._layer(f"b{size}.conv0.adapter.1", (4 * width, width, 1, 1))
            self._modulated(f"b{size}.conv1", width, width, colour)
            self._modulated(f"b{size}.torgb", width, 3, colour, 0.3)
            inputs = width

    def _add(self, name: str, start: Tensor, gain: Tensor | float) -> None:
        self.values.append(nn.Parameter(start))
        self.gains[f"synthesis.{name}"] = torch.as_tensor(gain)

    def _layer(
        self, name: str, shape: tuple[int, ...], gain: Tensor | float = 1.0, bias_gain: float = 0.3, bias: float = 0.0
    ) -> None:
        self._add(f"{name}.weight", torch.randn(shape), gain)
        self._add(f"{name}.bias", torch.full(shape[:1], bias / bias_gain), bias_gain)

    def _modulated(
        self, name: str, inputs: int, outputs: int, reads: Tensor, gain: Tensor | float = 1.0, bias_gain: float = 0.3
    ) -> None:
        self._layer(name, (outputs, inputs, 1, 1), gain, bias_gain)
        self._layer(f"{name}.affine", (inputs, STYLE_SIZE), 0.2 * reads, bias=1.0)

    def tensors(self) -> dict[str, Tensor]:
        learned = {
            name: value * gain.to(value) for (name, gain), value in zip(self.gains.items(), self.values, strict=True)
        }
        return learned | _mapping() | {"synthesis.alpha": torch.ones(())}

    def forward(self) -> StyleNeRF:
        """With gradients to the parameters."""
        weights = Weights(Path(), self.tensors(), torch.device(self.plan.device))
        return StyleNeRF(Options(Path(), options(self.plan)), weights)
