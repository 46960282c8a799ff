"""What the parts hand to each other. Colours are sRGB from 0 to 1, and maps are [view, channel, height, width]."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    from torch import Tensor

BACKDROP = 0.8
"""The grey behind a head wherever a network sees it."""


@dataclass(frozen=True)
class Render:
    """A prior's field, composited along rays."""

    features: Tensor
    colour: Tensor  # over the prior's own background
    depth: Tensor  # z-depth in metres; 0 where the ray meets no head
    alpha: Tensor


@dataclass(frozen=True)
class Picture:
    """What a backbone's latent holds. Only colour is required, and each map may have a size of its own."""

    colour: Tensor
    retouch: Tensor | None = None  # the edit alone, as the fields of `imaging.retouch`, if the latent keeps it apart
    overlay: Tensor | None = None  # straight RGBA in front of the colour, such as glasses


@dataclass(frozen=True)
class Frame:
    """One finished view."""

    rgba: np.ndarray  # uint8 [height, width, 4], straight alpha
    depth: np.ndarray  # float32 [height, width], z-depth in metres; 0 for none
