"""Batches for the portrait model: the portraits' maps, mirrored and bent, with parts of their captions left unsaid."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.captions import MEASURES, captions
from nerf_diffusion.diffusion.portrait.codec import FACE_CHANNELS, HAIR_CHANNELS, LATENT_SIZE, Codec
from nerf_diffusion.diffusion.portrait.networks import hint

_BALANCED = ("haircut", "hair texture", "fringe", "facial hair")
_UNSAID, _UNGUIDED = 0.12, 0.1
_HAIR_BEND, _FACE_BEND = 0.022, 0.012  # of half a map's side
_OUTLINE_KEPT, _FOREHEAD_FREE = 0.3, 0.5
_FOREHEAD = F.pad(torch.ones(4, 6, dtype=torch.bool), (5, 5, 4, 8))  # cells of the latent
_DIAGONAL = 2  # in both kinds of maps, the channel of the flow that a mirror turns over


@dataclass(frozen=True)
class Batch:
    latents: Tensor
    hints: Tensor
    weights: Tensor
    captions: dict[str, Tensor]


class Examples:
    """`hair` and `face` are packed maps [portrait, channel, size, size], with a last channel of what was seen."""

    def __init__(self, hair: Tensor, face: Tensor, facts: list[dict[str, Any]]) -> None:
        self.hair, self.face, self.captions = hair, face, captions(facts)
        counts = {name: Counter(each[name] for each in facts) for name in _BALANCED}
        rarity = torch.tensor([math.prod(counts[name][each[name]] ** -0.35 for name in _BALANCED) for each in facts])
        wanted = torch.tensor([0.25 if each["haircut"] in ("covered", "other") else 1 for each in facts])
        # The model is only ever asked for a whole front view.
        self.chances = rarity * wanted * (1 + (self.captions["yaw"].abs() < 15)) * hair[:, -1].float().mean((1, 2))

    def maps(self, count: int, random: torch.Generator) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        picks = torch.multinomial(self.chances, count, True, generator=random)
        mirror = torch.randn(count, generator=random).sign()

        def bent(maps: Tensor, bend: float) -> Tensor:
            maps, turns = maps[picks].float(), F.pad(mirror[:, None], (0, 1), value=1).diag_embed()
            maps[:, _DIAGONAL] *= mirror[:, None, None]
            moves = F.interpolate(bend * torch.randn(count, 2, 4, 4, generator=random), maps.shape[2:], mode="bilinear")
            grid = F.affine_grid(F.pad(turns, (0, 1)), list(maps.shape), align_corners=False) + moves.movedim(1, -1)
            return F.grid_sample(maps, grid, "bilinear", "border", False)

        said = {name: each[picks] for name, each in self.captions.items()}
        said["yaw"] = said["yaw"] * mirror + 2 * torch.randn(count, generator=random)
        said["age"] = said["age"] + 3 * torch.randn(count, generator=random)
        said["sharpness"] = said["sharpness"] + 0.1 * torch.randn(count, generator=random)
        return bent(self.hair, _HAIR_BEND), bent(self.face, _FACE_BEND), said

    def batch(self, codec: Codec, count: int, random: torch.Generator) -> Batch:
        def chance(share: float) -> Tensor:
            return torch.rand(count, generator=random) < share

        hair, face, said = self.maps(count, random)
        unguided = chance(_UNGUIDED)
        for name, values in said.items():
            unsaid = chance(_UNSAID) | (unguided & (name in _BALANCED))
            said[name] = values.masked_fill(unsaid, math.nan if name in MEASURES else -1)
        seen = torch.cat([F.adaptive_avg_pool2d(each[:, -1:], LATENT_SIZE) for each in (hair, face)], dim=1)
        kept = chance(_OUTLINE_KEPT)[:, None, None, None] & ~(chance(_FOREHEAD_FREE)[:, None, None, None] & _FOREHEAD)
        # Most of each window is empty, and easy.
        busy = torch.cat([2 * (F.adaptive_max_pool2d(hair[:, :1], LATENT_SIZE) > 0), torch.zeros_like(kept)], dim=1)
        weights = (seen * (1 + busy)).repeat_interleave(torch.tensor([HAIR_CHANNELS, FACE_CHANNELS]), dim=1)
        return Batch(
            codec.encode(hair[:, :-1], face[:, :-1]), hint(hair[:, :1], kept.float(), seen[:, :1]), weights, said
        )
