"""The pieces that hats are sewn from. Each is a grid in the hat's frame, whose rows run from the top outward."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.accessories.fabrics import WIDTH
from nerf_diffusion.accessories.relief import UP
from nerf_diffusion.accessories.seat import OUTWARD

Fabric = Callable[[int], Tensor]

_TEXEL_M = 0.0007
_CLOTH_M = 0.003  # a brim's thickness
_TUCKED = 0.8  # of the band's girth, which is inside the head


@dataclass(frozen=True)
class Panel:
    points: Tensor  # [ring, spoke, 3]
    pattern: Tensor  # a gain on the hat's colour, at the size of its texture
    rumpled: float = 0  # how far its normals stray


def rows_for(points: Tensor) -> int:
    """The height of its texture."""
    return max(round(float(points.diff(dim=0).norm(dim=-1).sum(0).max()) / _TEXEL_M), 8)


def lining(band: Tensor, tucked: float = _TUCKED) -> Panel:
    """It shuts the gap between the band [spoke, 3] and the head."""
    return Panel(torch.stack([band, band * tucked]), torch.full((4, WIDTH), 0.5))


def brim_sides(top: Tensor) -> tuple[Tensor, Tensor]:
    """The upper side with a rounded edge, and the underside, of a brim whose rings run from the band outward."""
    slope = top[-1] - top[-2]
    ahead = slope / slope.norm(dim=-1, keepdim=True).clamp_min(_CLOTH_M)
    edge = top[-1:] + _CLOTH_M / 2 * (ahead - UP)
    return torch.cat([top, edge]), torch.cat([edge, top.flip(0)[::2] - _CLOTH_M * UP])


def raised(rings: Tensor, height_m: float) -> Tensor:
    """A strip that lies on these rings and stands out from them, with its edges turned in."""
    inset = (rings[1] - rings[0], rings[-2] - rings[-1])
    top, bottom = (
        end + step * height_m / step.norm(dim=-1, keepdim=True) for end, step in zip(rings[[0, -1]], inset, strict=True)
    )
    return torch.cat([rings[:1], torch.cat([top[None], rings[1:-1], bottom[None]]) + height_m * OUTWARD, rings[-1:]])
