"""The one picture from which a head is built, whether it comes from a photo or from a seed."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, resize, signed_distance, smoothstep

PLATE_SIDE_M = 0.42
_OUTLINE_SIZE = 384


@dataclass(frozen=True)
class Attire(Channels):
    """The chance of each thing over a plate, as maps [1, size, size] of any one size."""

    cloth: Annotated[Tensor, Stored()]  # hats too
    hat: Annotated[Tensor, Stored()]
    peaked: Annotated[Tensor, Stored()]  # that the hat there is a cap with a peak
    beard: Annotated[Tensor, Stored()]


@dataclass(frozen=True)
class Plate:
    """An upright square about 42 cm wide. Maps are [channel, size, size]."""

    camera: Camera
    landmarks: Tensor  # [468, 3] in the head frame
    colour: Tensor  # the person's own, free of the background where they are see-through
    matte: Tensor
    hair: Tensor
    framed: Tensor  # 0 where the photo ends
    attire: Attire

    @property
    def turned(self) -> float:
        """From 0 for a picture that shows both sides of the head to 1 for one whose far side must be inferred."""
        return float(smoothstep(torch.tensor(abs(self.camera.angles_deg[0])), 11, 20))

    @cached_property
    def beyond_m(self) -> Tensor:
        """How far each place lies outside the person's outline. Where the photo ends, the outline is left open."""
        matte, hair = resize(torch.cat([self.matte, self.hair * self.matte]), _OUTLINE_SIZE).split(1)
        solid = torch.lerp(blur(matte, 2.5), blur(matte, 1.3), (3 * blur(hair, 3)).clamp_max(1))[0] > 0.55
        # A gap between the neck and long hair is bridged, as the head is one closed surface.
        solid = -F.max_pool1d(-F.max_pool1d(solid.float(), 15, 1, 7), 15, 1, 7) > 0.5
        unseen = resize(self.framed, _OUTLINE_SIZE)[0] < 0.99
        return signed_distance(solid | unseen)[None] * PLATE_SIDE_M / _OUTLINE_SIZE


@dataclass(frozen=True)
class Template:
    """The average head, bald and earless."""

    radius: Tensor  # [rows, columns] over capsule coordinates
    landmarks: Tensor
    mirror: Tensor  # each landmark's opposite number
