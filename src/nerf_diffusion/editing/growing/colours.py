"""The colours that the portrait model can draw new hair in. Any other is drawn in the nearest, and then dyed."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.prompts.look import RESHAPING, Look

_NATURAL_HUE, _MOST_WARMTH = torch.tensor([0.47, 0.03, -0.53]), 1.1  # in log colour
_LEAST_CHANGE = 0.05  # in sRGB


def differ(first: Tensor, second: Tensor) -> bool:
    return bool((first - second).abs().max() > _LEAST_CHANGE)


def natural(colour: Tensor) -> Tensor:
    """The nearest that hair grows in."""
    tone = log_colour(colour)
    nearest = (tone.mean() + (tone[0] - tone[2]).clamp(0, _MOST_WARMTH) * _NATURAL_HUE).exp() - BLACK_LEVEL
    return nearest.clamp(0, 1) if differ(nearest, colour) else colour


def named_colour(look: Look) -> Tensor | None:
    """That of a dye which hides the hair's own."""
    dye = look.get("hair colour")
    return torch.tensor(dye.colour) if dye and dye.colour and dye.strength >= 1 else None


def grows_its_colour(look: Look) -> bool:
    """Whether all the hair is drawn anew in the colour that the look names, so that it needs no dye."""
    colour = named_colour(look)
    redrawn = any(slot != "fringe" and slot in look.edits for slot in RESHAPING)
    return redrawn and colour is not None and not differ(natural(colour), colour)
