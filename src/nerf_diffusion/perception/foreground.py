"""Take the background's colour out of a person's outline."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import fill, resize, smoothstep

_WORK_SIZE = 512
_NEARLY_PURE = 0.85


def foreground(colour: Tensor, matte: Tensor, known: Tensor) -> Tensor:
    """The person's own colour, by blur fusion (Forte and Pitié 2021) with pull-push for the blur.

    Beside the person, and where nothing is `known`, it continues their colour smoothly. The maps may be of any sizes.
    """
    size = min(colour.shape[-1], _WORK_SIZE)
    small, matte, known = (resize(each, size) for each in (colour, matte, known))
    person, background = (fill(small, smoothstep(known * share, _NEARLY_PURE, 1)) for share in (matte, 1 - matte))
    gain = matte * known
    offset = person - gain * torch.lerp(background, person, matte)
    return resize(offset, colour.shape[-1]).addcmul_(resize(gain, colour.shape[-1]), colour).clamp_(0, 1)
