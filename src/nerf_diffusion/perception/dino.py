"""DINOv2-small in PyTorch's own layers, which spares a command the second and a half of importing transformers."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor, nn

from nerf_diffusion.storage import downloading

PATCH, WIDTH = 14, 384
_HEADS, _GRID, _NORM_EPSILON = 6, 37, 1e-6


class Dino(nn.Module):
    def __init__(self, folder: Path, depth: int) -> None:
        """The first `depth` layers of the published model in this folder."""
        super().__init__()
        with downloading(folder):
            weights = load_file(folder / "model.safetensors")
        self.cls_token = nn.Parameter(weights["embeddings.cls_token"])
        self.positions = nn.Parameter(weights["embeddings.position_embeddings"])
        self.patches = nn.Conv2d(3, WIDTH, PATCH, PATCH)
        self.patches.load_state_dict(_under(weights, "embeddings.patch_embeddings.projection."))
        self.layers = nn.ModuleList(_Layer(_under(weights, f"encoder.layer.{number}.")) for number in range(depth))

    def forward(self, standardised: Tensor) -> Iterator[Tensor]:
        """Each layer's tokens [picture, 1 + patch, 384]."""
        patches = self.patches(standardised.to(self.positions.dtype))
        grid = self.positions[:, 1:].mT.unflatten(2, (_GRID, _GRID))
        patches = patches + F.interpolate(grid.float(), patches.shape[2:], mode="bicubic").to(grid.dtype)
        first = (self.cls_token + self.positions[:, :1]).expand(len(patches), -1, -1)
        tokens = torch.cat([first, patches.flatten(2).mT], dim=1)
        for layer in self.layers:
            yield (tokens := layer(tokens))


def _under(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _dense(weight: Tensor, bias: Tensor) -> nn.Conv2d:
    """A linear layer as a convolution, which oneDNN runs twice as fast on AMD as MKL runs the product.

    The dilation changes no value. Without it, PyTorch would still choose MKL on one thread.
    """
    layer = nn.Conv2d(weight.shape[1], len(weight), 1, dilation=2, device="meta")
    layer.load_state_dict({"weight": weight[..., None, None], "bias": bias}, assign=True)
    return layer


def _applied(dense: nn.Conv2d, tokens: Tensor) -> Tensor:
    return dense(tokens[:, None].permute(0, 3, 1, 2))[:, :, 0].mT


class _Layer(nn.Module):
    """LayerScale is folded into the projection before it."""

    def __init__(self, weights: Mapping[str, Tensor]) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, _NORM_EPSILON), nn.LayerNorm(WIDTH, _NORM_EPSILON)
        self.load_state_dict({name: value for name, value in weights.items() if name.startswith("norm")})

        def joined(kind: str) -> Tensor:
            return torch.cat([weights[f"attention.attention.{name}.{kind}"] for name in ("query", "key", "value")])

        def scaled(name: str, number: int) -> nn.Conv2d:
            scale = weights[f"layer_scale{number}.lambda1"]
            return _dense(weights[f"{name}.weight"] * scale[:, None], weights[f"{name}.bias"] * scale)

        self.inputs, self.output = _dense(joined("weight"), joined("bias")), scaled("attention.output.dense", 1)
        self.widen, self.narrow = _dense(**_under(weights, "mlp.fc1.")), scaled("mlp.fc2", 2)

    def forward(self, tokens: Tensor) -> Tensor:
        heads = _applied(self.inputs, self.norm1(tokens)).unflatten(2, (3, _HEADS, -1)).permute(2, 0, 3, 1, 4)
        tokens = tokens + _applied(self.output, F.scaled_dot_product_attention(*heads).transpose(1, 2).flatten(2))
        return tokens + _applied(self.narrow, F.gelu(_applied(self.widen, self.norm2(tokens))))
