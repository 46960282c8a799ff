"""A new person's skull, ears, neck and clothes: the mean of several portraits that wear one kind of garment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.priors.compact.bank import from_bank
from nerf_diffusion.priors.compact.draws import any_colour, coin, pick
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE


@dataclass(frozen=True)
class BustMaps(Channels):
    """Over the layout. Depths are millimetres inside an outline, and the rest are logs."""

    depth: Annotated[Tensor, Stored(1, 7)]
    cloth_depth: Annotated[Tensor, Stored(1, 3)]
    lower_depth: Annotated[Tensor, Stored(1, 3)]  # of what shows under an open jacket
    folds: Annotated[Tensor, Stored(1, 0.25)]  # the cloth's brightness about that of its layer
    neck: Annotated[Tensor, Stored(1, 0.35)]  # the skin's brightness about that of the jaw
    roughness: Annotated[Tensor, Stored(2, 0.8, -3.0)]  # of the cloth


@dataclass(frozen=True)
class Bust:
    maps: BustMaps
    cloth_tone: Tensor  # log colour
    light: Tensor  # log brightness, over the whole person


def any_bust(bank: Mapping[str, Tensor], broad: Tensor, draw: torch.Generator) -> Bust:
    """`broad` builds run from 0 to 1."""
    which = pick(bank["builds"][0].lerp(bank["builds"][1], broad), draw)
    packed = from_bank(bank, which)
    maps = BustMaps.unpack(packed.flip(-1) if coin(draw) else packed)
    outer, lower = (
        any_colour(bank["dyes"][pick(odds, draw)], draw)[:, None, None] for odds in bank["dyes_worn"][which]
    )
    light = torch.tensordot(torch.randn(len(bank["lights"]), generator=draw), bank["lights"], 1)
    return Bust(maps, outer.lerp(lower, smoothstep(maps.lower_depth, -2, 2)) + maps.folds, resize(light, LAYOUT_SIZE))
