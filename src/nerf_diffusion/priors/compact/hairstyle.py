"""A new person's hair, as guides: one of the learned styles, tousled."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, resize, smoothstep
from nerf_diffusion.priors.compact.sketch import combed
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, grid_mm, lumps

# Log lightness and warmth, then the odds for dark skin, for light skin, and in old age.
_COLOURS = {
    "black": (-2.05, 0.05, 8.0, 3.0, 0.6),
    "dark brown": (-1.72, 0.32, 2.0, 3.5, 0.5),
    "brown": (-1.4, 0.48, 0.2, 2.5, 0.2),
    "red": (-1.25, 0.85, 0.0, 0.8, 0.1),
    "blond": (-0.8, 0.52, 0.0, 1.8, 0.2),
    "greying": (-1.35, 0.06, 0.3, 0.3, 2.5),
    "grey": (-0.85, 0.04, 0.0, 0.1, 4.0),
    "white": (-0.5, 0.05, 0.0, 0.0, 2.5),
}


@dataclass(frozen=True)
class MeanHairstyle:
    """The mean of several portraits' hair, as maps over the portrait."""

    shape: Tensor  # millimetres inside the hair, then its flow
    shading: Tensor
    curl: float  # from 0 to 1


def hair_colour(skin_lightness: float, brow_lightness: float, age: float, draw: torch.Generator) -> Tensor:
    """A log colour. `age` runs from 0 to 1."""
    lightness, warmth, dark, light, old = torch.tensor(list(_COLOURS.values())).T
    odds = torch.lerp(torch.lerp(dark, light, smoothstep(torch.tensor(skin_lightness), -0.75, -0.5)), old, age)
    # Only grey hair is much lighter than the brows.
    odds = odds * torch.where(warmth > 0.2, smoothstep(lightness - brow_lightness, 0.35, -0.1), 1)
    pick, (lighter, warmer) = int(torch.multinomial(odds, 1, generator=draw)), torch.randn(2, generator=draw)
    return lightness[pick] + 0.1 * lighter + warmth[pick] * (1 + 0.15 * warmer) * torch.tensor([0.52, -0.04, -0.48])


def tousled_flow(flow: Tensor, curl: float, draw: torch.Generator) -> Tensor:
    """A smooth flow over the layout, with the waves and curls that it is too coarse to hold."""
    waves = (0.32 + 0.3 * curl) * lumps(14, draw) + (0.2 + 0.8 * curl) * lumps(36, draw)
    angle = torch.atan2(flow[1:], flow[:1]) + waves + (0.08 + 0.9 * curl**2) * lumps(64, draw)
    agreement = (0.8 - 0.36 * curl + 0.1 * lumps(48, draw)).clamp(0.1, 0.95)
    return torch.cat([angle.cos(), angle.sin()]) * agreement


def tousled(style: Tensor, curl: float, body_depth: Tensor, draw: torch.Generator) -> tuple[Tensor, Tensor]:
    """Millimetres inside the hair, and its flow, for a style's mean depth and flow. `curl` runs from 0 to 1."""
    if torch.rand(1, generator=draw) < 0.5:
        style = style.flip(-1) * torch.tensor([1, 1, -1])[:, None, None]
    depth, flow = resize(style, LAYOUT_SIZE).split([1, 2])
    flow = tousled_flow(flow, curl, draw)

    # Locks stand out from the outline and the hairline along their own direction.
    locks = combed(lumps(72, draw)[None], flow[None], (4, 9))[0]
    length = smoothstep(depth.max(), 8, 24)
    depth = depth + length * (2.4 * lumps(10, draw) + (0.8 + 1.5 * curl) * (lumps(26, draw) + 0.7 * locks))
    depth = depth - 30 * (depth.max() < 7)  # a few tufts are worse than none
    x, y = grid_mm(LAYOUT_SIZE)
    depth = torch.minimum(depth, 40 * (torch.hypot(x / 58, (y + 22) / 62) ** 1.2 - 1))  # clear of the eyes
    # Long hair also hangs behind the neck.
    between = torch.minimum(depth.cummax(-1).values, depth.flip(-1).cummax(-1).values.flip(-1))
    low = torch.linspace(0, 1, LAYOUT_SIZE)[:, None] > 0.45
    depth = blur(torch.where(low, torch.maximum(depth, torch.minimum(between - 3, -body_depth)), depth), 1)
    return depth, flow
