"""A built-in person: finished meshes and textures, which outlive any retraining."""

from dataclasses import dataclass
from typing import Annotated

from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.imaging.channels import Channels, Stored


@dataclass(frozen=True)
class Materials(Channels):
    """What each texel is made of, as maps [1, height, width]. Whatever is none of these is skin."""

    hair: Annotated[Tensor, Stored()]  # of the scalp: a beard counts as skin
    cloth: Annotated[Tensor, Stored()]  # clothes and headwear
    cover: Annotated[Tensor, Stored()]  # a mask over the face, which no edit may paint


@dataclass(frozen=True)
class Part:
    mesh: Mesh
    texture: Tensor  # [4, height, width], straight RGBA, continued a little past the edges of the mesh's charts
    materials: Tensor  # packed `Materials` over the same texture, at a size of their own


@dataclass(frozen=True)
class Person:
    skin: Part  # the face, scalp, ears, neck, eyes and mouth
    hair: Part | None  # or headwear: a closed shell over the scalp
    clothes: Part | None  # the bust, bare or not, closed underneath
    fringe: Part | None  # see-through: stray hair beyond the shell
    glasses: Part | None  # see-through and rigid: the pair that the photo shows
    landmarks: Tensor  # [468, 3]
    identity: Tensor | None = None  # the template's coefficients; None for a head from a version 1 subject
    expression: Tensor | None = None
