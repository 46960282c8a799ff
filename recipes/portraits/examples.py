"""Batches for the portrait model: the portraits' maps, mirrored and bent, with parts of their captions left unsaid."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.captions import GUIDED, MEASURES, captions
from nerf_diffusion.diffusion.portrait.codec import FACE_CHANNELS, HAIR_CHANNELS, LATENT_SIZE, Codec
from nerf_diffusion.diffusion.portrait.maps import HairMaps
from nerf_diffusion.imaging.maps import smoothstep

_BALANCED = ("haircut", "hair texture", "fringe", "facial hair")
_TURNED_DEG, _CUT_OFF, _FEW_CELLS = 12, 0.06, 5
_CHEST, _DRAPED = slice(52, 58), (0.05, 0.3)  # rows of the hair's maps, and the share of them that it covers
_UNSAID, _UNGUIDED = 0.12, 0.1
_HAIR_BEND, _FACE_BEND = 0.022, 0.012  # of half a map's side
_OFTEN_UNSAID = {"lightness": 0.35, "warmth": 0.35, "curl": 0.5, "thickness": 0.5}  # as most edits leave them
_JITTER = {"yaw": 2, "age": 3, "sharpness": 0.1, "lightness": 0.1, "warmth": 0.06, "curl": 0.3, "thickness": 0.3}
_DIAGONAL = 2  # in both kinds of maps, the channel of the flow that a mirror turns over


@dataclass(frozen=True)
class Batch:
    latents: Tensor
    outlines: Tensor  # the first of the packed hair maps
    weights: Tensor
    captions: dict[str, Tensor]


class Examples:
    """`hair` and `face` are packed maps [portrait, channel, size, size], with a last channel of what was seen."""

    def __init__(self, hair: Tensor, face: Tensor, facts: list[dict[str, Any]]) -> None:
        self.hair, self.face, self.captions = hair, face, captions(facts)
        inside = (hair[:, 0] > 1).float() + 1e-6
        crossed = -(hair[:, 1:3].float().norm(dim=1) * inside).sum((1, 2)) / inside.sum((1, 2))
        self.captions["curl"] = _deviations(crossed, self.captions["hair texture"])
        self.captions["thickness"] = _deviations(face[:, 0].float().mean((1, 2)), self.captions["facial hair"])
        counts = {name: Counter(each.get(name) for each in facts) for name in _BALANCED}
        rarity = torch.tensor(
            [math.prod(counts[name][each.get(name)] ** -0.35 for name in _BALANCED) for each in facts]
        )
        wanted = torch.tensor([0.25 if each.get("haircut") in ("covered", "other") else 1 for each in facts])
        selfie = torch.tensor([1 + (each.get("source") == "faker") for each in facts])
        # Long hair that falls behind the shoulders looks shorter than its caption says.
        is_long = torch.tensor([each.get("haircut") == "long" for each in facts])
        wanted = wanted * torch.where(is_long, _on_the_chest(hair), 1)
        # The model is only ever asked for a whole front view.
        self.chances = rarity * wanted * selfie * _wholeness(hair) / (1 + (self.captions["yaw"] / _TURNED_DEG) ** 2)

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
        said["yaw"] *= mirror
        for name, spread in _JITTER.items():  # or a portrait would be known by its numbers
            said[name] += spread * torch.randn(count, generator=random)
        return bent(self.hair, _HAIR_BEND), bent(self.face, _FACE_BEND), said

    def batch(self, codec: Codec, count: int, random: torch.Generator) -> Batch:
        def chance(share: float) -> Tensor:
            return torch.rand(count, generator=random) < share

        hair, face, said = self.maps(count, random)
        unguided = chance(_UNGUIDED)
        for name, values in said.items():
            unsaid = chance(_OFTEN_UNSAID.get(name, _UNSAID)) | (unguided & (name in GUIDED))
            said[name] = values.masked_fill(unsaid, math.nan if name in MEASURES else -1)
        seen = torch.cat([F.adaptive_avg_pool2d(each[:, -1:], LATENT_SIZE) for each in (hair, face)], dim=1)
        # Most of each window is empty, and easy.
        busy = F.pad(2 * (F.adaptive_max_pool2d(hair[:, :1], LATENT_SIZE) > 0), (0, 0, 0, 0, 0, 1))
        weights = (seen * (1 + busy)).repeat_interleave(torch.tensor([HAIR_CHANNELS, FACE_CHANNELS]), dim=1)
        return Batch(codec.encode(hair[:, :-1], face[:, :-1]), hair[:, :1], weights, said)


def _wholeness(hair: Tensor) -> Tensor:
    """Where a photo cuts the crown off, the maps guess that it rises to a point."""
    seen, upper = hair[:, -1].float(), slice(hair.shape[-1] // 2)
    guessed = ((HairMaps.unpack(hair[:, :-1].float()).depth[:, 0] > 0) * (1 - seen))[:, upper].sum((1, 2))
    return seen.mean((1, 2)) * (_CUT_OFF + (-guessed / _FEW_CELLS).exp())


def _on_the_chest(hair: Tensor) -> Tensor:
    """As a weight, by the side that has less."""
    sides = (HairMaps.unpack(hair[:, :-1].float()).depth[:, 0, _CHEST] > 0).float().chunk(2, dim=-1)
    return _CUT_OFF + 2 * smoothstep(torch.stack(sides).mean((2, 3)).amin(0), *_DRAPED)


def _deviations(values: Tensor, kinds: Tensor) -> Tensor:
    """Of each value from the others of its kind."""
    result = torch.zeros_like(values)
    for alike in kinds == kinds.unique()[:, None]:
        result[alike] = (values[alike] - values[alike].mean()) / (values[alike].std(correction=0) + 1e-6)
    return result.clamp(-3, 3)
