"""What the portrait model draws: maps of hair, beard and skin that hold nothing of the person's own features."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored

HAIR_SIZE, FACE_SIZE = 64, 80
_DIAGONAL_FLOW = 2  # a channel
USUAL_HAIR_ROUGHNESS, USUAL_SKIN_ROUGHNESS = -2.7, -3.4


@dataclass(frozen=True)
class HairMaps(Channels):
    """Over the whole portrait. All but the depth fade to their usual values off the hair."""

    depth: Annotated[Tensor, Stored(1, 7, -4.0)]  # millimetres inside it
    flow: Annotated[Tensor, Stored(2, 0.4)]
    shading: Annotated[Tensor, Stored(1, 0.35)]  # log brightness about its mean
    roughness: Annotated[Tensor, Stored(2, 0.8, USUAL_HAIR_ROUGHNESS)]
    tint: Annotated[Tensor, Stored(1, 0.2)]  # log red over blue, about its mean
    grey: Annotated[Tensor, Stored(1, 0.4)]  # the share of white hairs


@dataclass(frozen=True)
class FaceMaps(Channels):
    """Over the face."""

    beard: Annotated[Tensor, Stored(1, 0.22)]  # the share of the skin that it hides
    flow: Annotated[Tensor, Stored(2, 0.4)]
    lines: Annotated[Tensor, Stored(1, 0.09)]  # log brightness about that of the skin nearby
    roughness: Annotated[Tensor, Stored(2, 0.8, USUAL_SKIN_ROUGHNESS)]


@dataclass(frozen=True)
class Growth:
    hair: HairMaps
    face: FaceMaps


def mirrored(packed: Tensor) -> Tensor:
    """Packed maps of either kind [sample, channel, size, size]. A flow along one diagonal goes to the other."""
    flipped = packed.flip(-1)
    flipped[:, _DIAGONAL_FLOW] *= -1
    return flipped
