"""What StyleNeRF and EG3D have in common. Each works in its own world, with colours from -1 to 1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor

from nerf_diffusion.priors.published.rig import Rig

_POINTS_AT_ONCE = {"cpu": 1 << 14}  # a CPU is fastest when the work fits its cache
_POINTS_AT_ONCE_ELSEWHERE = 1 << 21


@dataclass(frozen=True)
class Aggregated:
    """The field composited along a square of rays: maps [channel, rows, columns]."""

    features: Tensor
    rgb: Tensor
    depth: Tensor  # the mean z-depth of what each ray met
    opacity: Tensor


class Generator(Protocol):
    name: str
    licence: str
    rig: Rig
    noise_size: int  # z
    style_size: int  # w
    style_rows: int  # how many copies of w the synthesis takes
    background_size: int  # the background's own code, which may be empty
    feature_channels: int
    rays_across: int  # what the upsampler expects
    picture_size: int
    far: float  # where its rays end

    def map(self, z: Tensor, truncation: float) -> Tensor:
        """Noise [..., noise_size] to w [..., style_size]."""

    def scene(self, styles: Tensor, background: Tensor) -> Any:
        """Whatever every view of one person shares, from styles [style_rows, style_size]."""

    def aggregate(self, scene: Any, origin: Tensor, directions: Tensor) -> Aggregated:
        """Cast rays [rows, columns, 3] of unit z-depth from one point."""

    def upsample(self, aggregated: Aggregated, styles: Tensor) -> Tensor:
        """The finished picture [3, picture_size, picture_size], not clipped."""


def by_rows(cast: Callable[[Tensor], tuple[Tensor, ...]], directions: Tensor, samples: int) -> Aggregated:
    """Run `cast`, which gives the four maps with channels last, on a few whole rows of rays at a time."""
    points = _POINTS_AT_ONCE.get(directions.device.type, _POINTS_AT_ONCE_ELSEWHERE)
    parts = [cast(rows) for rows in directions.split(max(1, points // (directions.shape[1] * samples)))]
    return Aggregated(*(torch.cat(maps).permute(2, 0, 1) for maps in zip(*parts, strict=True)))


def in_depth_order(shares_of: Callable[[Tensor, Tensor], Tensor], depths: Tensor, density: Tensor) -> Tensor:
    """Each sample's share of its ray, in the order given, which spares sorting the much larger features."""
    depths, order = depths.sort(dim=-1, stable=True)
    shares = shares_of(depths, density.gather(-1, order))
    return torch.zeros_like(shares).scatter(-1, order, shares)
