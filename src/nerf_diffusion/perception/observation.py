"""All that one picture shows of one person. Photos and seeds both come to this, and a head is built from it."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.imaging.channels import Channels, Stored

SIDE_M = 0.56
"""The width of an observation's crop, at the head: room for a tall hat and both shoulders."""


@dataclass(frozen=True)
class Parts(Channels):
    """Which part of the person each pixel shows, as maps [1, size, size] that sum to 1, even beside the person."""

    skin: Annotated[Tensor, Stored()]  # with the eyes, the brows and the mouth, and what shows through clear lenses
    ears: Annotated[Tensor, Stored()]
    beard: Annotated[Tensor, Stored()]
    hair: Annotated[Tensor, Stored()]
    headwear: Annotated[Tensor, Stored()]  # hats, scarves and hoods that are up
    clothes: Annotated[Tensor, Stored()]
    mask: Annotated[Tensor, Stored()]  # worn over the face


@dataclass(frozen=True)
class Observation:
    """A square crop in which the head stands upright in the middle. Each map [channel, size, size] has its own size."""

    camera: Camera  # of the crop; from the landmarks alone, until a fit improves it
    landmarks: Tensor  # [468, 3] in the head frame. They project onto what was seen, but their depth is a guess.
    colour: Tensor  # the person's own, free of the background where they are see-through
    matte: Tensor
    known: Tensor  # 0 where the photo ends, and where a hand, a thing or somebody else may hide the person
    parts: Parts
    glasses: Tensor  # the opacity of frames and of dark lenses, which lie over the parts
    doubt: float = 0.0  # from 0 to 1: how vaguely the landmarks were placed
