"""Make patches of hair fit to lie anywhere on a head."""

from collections.abc import Sequence

import torch
from torch import Tensor

from nerf_diffusion.reconstruction.patches import Patches, blurred, hue_of, sizes

_COMB_M = 0.0012  # the deviation of the blur along quite straight hair
_OWN_HUE = 0.3  # what is kept of the colour that brightness does not explain, such as skin that shows through
_STRAND_M, _STRANDS = (
    (0.007, 0.0004),
    0.7,
)  # the deviations of fine strands along and across; their size beside the rest
_LOCK_M = 0.0012  # whatever is broader is a lock
_LOCKS = (0.07, 0.14)  # the least and the most that they stand out, in log brightness
_SHORT = 0.45  # how much of a patch short hair has
_CRISPER = 1.4  # makes up for the blur of sampling three times
_BARE = 0.3  # the weight of a place in a patch that has nothing but fine strands


def strand_noise(shape: Sequence[int], straightness: float, random: torch.Generator) -> Tensor:
    """Of mean size 1: [patch, along, across]."""
    long_m, wide_m = _STRAND_M
    noise = blurred(torch.randn(shape, generator=random), wide_m + long_m * straightness, wide_m)
    return noise / noise.abs().mean()


def combed(patches: Patches, random: torch.Generator) -> Tensor:
    """Weighted detail and its weight [4, 2 * patch, along, across]: the patches, and then the same as short hair."""
    shown, hue = patches.shown, hue_of(patches.detail)
    detail = (hue * patches.detail.mean(0)).lerp(patches.detail, _OWN_HUE)
    detail = blurred(detail, _COMB_M * patches.straightness**2 + 1e-6, 1e-6)
    locks = blurred(detail, _LOCK_M, _LOCK_M)
    fine, own = detail - locks, sizes(locks, shown)
    # A lock in the sun would glare in the shade, so all are evened out.
    locks *= (own.median().clamp(*_LOCKS) / own).clamp_max(2)[:, None, None]
    strands = (
        _STRANDS
        * sizes(detail, shown).median().clamp_max(_LOCKS[1])
        * strand_noise(shown.shape[1:], patches.straightness, random)
    )
    strands = hue * strands * (1 - shown / 2)
    long, short = _CRISPER * fine + locks + strands, _SHORT * (fine + locks) + strands
    weight = (_BARE + (1 - _BARE) * shown).repeat(1, 2, 1, 1)
    return torch.cat([torch.cat([long, short], dim=1) * weight, weight])
