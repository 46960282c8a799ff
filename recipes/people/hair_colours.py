"""The colours that the portraits' hair has by nature."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from recipes.people.clusters import colour_mixture

_COLOURS, _FEWEST = 14, 8
_WARMTH, _MOST_TINT = (-0.03, 0.9), 0.07  # beyond these it is dyed, or in coloured light
_FEWEST_PIXELS, _DARKEST = 60, -2.15  # darker hair is only badly lit, and would show no strands
_GREYING_YEARS, _GREY = 50, 0.2  # hair with less warmth than that is grey or black
_BLACK, _BLOND, _SKINS = -1.7, -0.6, (-0.7, -0.4)  # the lightest hair that goes with dark skin and with fair


def hair_colours(wide: Tensor, skin: Tensor, age: Tensor) -> tuple[Tensor, Tensor]:
    """A Gaussian mixture, and each portrait's part of it, or -1. `skin` is their skin's log lightness."""
    solid = (wide[:, 3:4] > 0.9) * wide[:, 6:]
    pixels = solid.sum((2, 3))
    tone = (wide[:, :3] * solid).sum((2, 3)) / pixels.clamp_min(1)
    warmth, tint = tone[:, 0] - tone[:, 2], tone[:, 1] - (0.42 * tone[:, 0] + 0.58 * tone[:, 2])
    natural = (pixels[:, 0] > _FEWEST_PIXELS) & (warmth == warmth.clamp(*_WARMTH)) & (tint.abs() < _MOST_TINT)
    lightness = tone.mean(1)
    lightest = _BLACK + (_BLOND - _BLACK) * smoothstep(skin, *_SKINS)
    natural &= torch.where(warmth < _GREY, (age > _GREYING_YEARS) | (lightness < _BLACK), lightness < lightest)
    gaussians, part = colour_mixture((tone + (_DARKEST - lightness).relu()[:, None])[natural], _COLOURS, _FEWEST)
    return gaussians, torch.full((len(wide),), -1).masked_scatter(natural, part)
