"""The hairstyles that seeds wear. The portrait model drew them in advance, so that a seed need not load it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.priors.compact.bank import from_bank
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE


@dataclass(frozen=True)
class BankedHair(Channels):
    """The portrait model's maps. The smaller a unit, the more exactly the bank keeps that map."""

    depth: Annotated[Tensor, Stored(1, 5, 4.0)]
    flow: Annotated[Tensor, Stored(2, 0.5)]
    shading: Annotated[Tensor, Stored(1, 0.4)]
    roughness: Annotated[Tensor, Stored(2, 2.5, -2.7)]


def banked_hair(bank: Mapping[str, Tensor], style: int, mirrored: bool) -> BankedHair:
    """Over the layout."""
    packed = F.interpolate(from_bank(bank, style)[None], LAYOUT_SIZE, mode="bicubic")[0]
    hair = BankedHair.unpack(packed.flip(-1) if mirrored else packed)
    return replace(hair, flow=hair.flow * torch.tensor([1, -1 if mirrored else 1])[:, None, None])
