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
        self.layers = nn.ModuleList(_layer(_under(weights, f"encoder.layer.{number}.")) for number in range(depth))

    def forward(self, standardised: Tensor) -> Iterator[Tensor]:
        """Each layer's tokens [picture, 1 + patch, 384]."""
        patches = self.patches(standardised.to(self.positions.dtype))
        grid = self.positions[:, 1:].mT.unflatten(2, (_GRID, _GRID))
        patches = patches + F.interpolate(grid.float(), patches.shape[2:], mode="bicubic").to(grid.dtype)
        first = (self.cls_token + self.positions[:, :1]).expand(len(patches), -1, -1)
        # With the batch first, PyTorch would take a path whose attention is slower on large pictures.
        tokens = torch.cat([first, patches.flatten(2).mT], dim=1).transpose(0, 1)
        for layer in self.layers:
            yield (tokens := layer(tokens)).transpose(0, 1)


def _under(weights: Mapping[str, Tensor], prefix: str) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _layer(weights: Mapping[str, Tensor]) -> nn.Module:
    """LayerScale is folded into the projection before it."""
    own = {name: value for name, value in weights.items() if name.startswith("norm")}
    for kind in ("weight", "bias"):
        scales = [weights[f"layer_scale{number}.lambda1"] for number in (1, 2)]
        first, second = (scale[:, None] if kind == "weight" else scale for scale in scales)
        inputs = [weights[f"attention.attention.{name}.{kind}"] for name in ("query", "key", "value")]
        own[f"self_attn.in_proj_{kind}"] = torch.cat(inputs)
        own[f"self_attn.out_proj.{kind}"] = weights[f"attention.output.dense.{kind}"] * first
        own[f"linear1.{kind}"], own[f"linear2.{kind}"] = weights[f"mlp.fc1.{kind}"], weights[f"mlp.fc2.{kind}"] * second
    layer = nn.TransformerEncoderLayer(
        WIDTH, _HEADS, 4 * WIDTH, 0, "gelu", _NORM_EPSILON, norm_first=True, device="meta"
    )
    layer.load_state_dict(own, assign=True)
    return layer
