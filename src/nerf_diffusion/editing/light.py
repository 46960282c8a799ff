"""Edit people as if their photo were well exposed, and then give them its light back."""

from dataclasses import replace
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import CLOTH, SKIN
from nerf_diffusion.head.codes import PARTS
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.imaging.retouch import log_colour

_LEAST_PIXELS = 50
_HIGHLIGHT = 0.7
"""The skin's highlights are at least so bright in 19 of 20 training portraits, whatever its colour."""
_DIMMING = 1.25  # a usual highlight is brighter than that, so a very dim one has lost more
_LEAST_EXPOSURE = 0.05
_WARMTH = (0.0, 0.5)
"""Between red and green, and green and blue, skin's log colour differs by so much in 49 of 50 training portraits."""


@remembered
def photo_light(person: Person) -> Tensor:
    """The factor [3] by which the photo's light scales sRGB colours: 1, unless it is plainly dim or tinted.

    Dark skin in good light still has bright highlights, so those tell the exposure, and not its mean.
    """
    front = FrontView(person)
    colour = front.of({name: part.texture[:3] for name, part in front.parts.items()})
    skin, cloth = (colour[:, front.shares[each] > 0.5] for each in (SKIN, CLOTH))
    if skin.shape[1] < _LEAST_PIXELS:
        return torch.ones(3)
    brightest = max(each.amax(0).quantile(0.99) for each in (skin, cloth) if each.shape[1] >= _LEAST_PIXELS)
    exposure = ((brightest / _HIGHLIGHT) ** _DIMMING).clamp(_LEAST_EXPOSURE, 1)
    warmth = -log_colour(skin.median(1).values / exposure).diff()
    cast = -F.pad(warmth - warmth.clamp(*_WARMTH), (1, 0)).cumsum(0)
    return exposure * (cast - cast.max()).exp()


def lit(person: Person, light: Tensor) -> Person:
    """With every colour scaled. None is clipped, so that this can be undone."""
    if (light == 1).all():
        return person

    def scaled(part: Part) -> Part:
        return replace(part, texture=part.texture * F.pad(light, (0, 1), value=1)[:, None, None])

    parts: dict[str, Any] = {name: scaled(part) for name in PARTS if (part := getattr(person, name))}
    return replace(person, **parts, worn={name: scaled(part) for name, part in person.worn.items()})


@remembered
def well_lit(person: Person) -> Person:
    return lit(person, 1 / photo_light(person))
