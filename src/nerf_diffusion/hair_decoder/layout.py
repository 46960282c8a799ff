"""What the decoder is told about a picture: roughly where each part lies, and what its detail is like."""

from dataclasses import dataclass
from typing import Annotated

import torch
from scipy.spatial import ConvexHull
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, polygon, resize, signed_distance

HAIR_TEXTURES = ("straight", "wavy", "curly", "afro")
SOURCES = ("faker", "sfhq", "sfhq-t2i")
"""Of the portraits: like selfies; evenly lit and close; moody."""
FEATURES = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE, anatomy.RIGHT_BROW, anatomy.LEFT_BROW, anatomy.LIPS)
DEPTHS_MM, FACE_DEPTHS_MM = (-14, 25), (-45, 25)
_SMOOTH_SKIN = torch.tensor([-4.1, -3.7])[:, None, None]
_SMOOTHING_MM = 3.5  # locks and wisps are left to the decoder


@dataclass(frozen=True)
class Layout(Channels):
    """Smooth maps [..., channel, rows, columns]. Depths are millimetres inside an outline."""

    depth: Annotated[Tensor, Stored(1, 10)]
    hair_depth: Annotated[Tensor, Stored(1, 10)]
    cloth_depth: Annotated[Tensor, Stored(1, 10)]
    face_depth: Annotated[Tensor, Stored(1, 25)]
    features: Annotated[Tensor, Stored()]  # the eyes, brows and lips
    ears: Annotated[Tensor, Stored()]
    beard: Annotated[Tensor, Stored(1, 0.5)]
    flow: Annotated[Tensor, Stored(2)]  # the direction of hair as a doubled angle, shorter where strands cross
    roughness: Annotated[Tensor, Stored(2, 0.6, -3.0)]  # log strength of grain, and of lines and locks
    hair_texture: Annotated[Tensor, Stored(len(HAIR_TEXTURES))]
    source: Annotated[Tensor, Stored(len(SOURCES))]
    sharpness: Annotated[Tensor, Stored(1, 0.25, 0.9)]  # the photo's pixels across one of the picture's


def features_mask(landmarks: Tensor, size: int) -> Tensor:
    """[1, size, size], for landmarks in picture widths."""
    return torch.stack([polygon(landmarks[loop], size) for loop in FEATURES]).any(0, keepdim=True).float()


def hull_mask(points: Tensor, size: int) -> Tensor:
    return polygon(points[ConvexHull(points[:, :2]).vertices], size).float()[None]


def depth_in(mask: Tensor, pixel_mm: float, limits: tuple[float, float] = DEPTHS_MM) -> Tensor:
    """Of a soft mask [1, rows, columns], whose outline is smoothed first."""
    return (-pixel_mm * signed_distance(blur(mask, _SMOOTHING_MM / pixel_mm)[0] > 0.5))[None].clamp(*limits)


def _between(count: int, place: float | None, like: Tensor) -> Tensor:
    """One map for each of some choices, shared by the two beside a place among them. None chooses nothing."""
    shares = torch.zeros(count) if place is None else (1 - (torch.arange(count) - place).abs()).relu()
    return shares[:, None, None].expand(-1, *like.shape[1:])


def layout_of(masks: Tensor, face: Tensor, features: Tensor, pixel_mm: float, curl: float | None) -> Layout:
    """For a sharp selfie. `masks` are of the person, their hair, cloth, ears and beard.

    `curl` is a place among the `HAIR_TEXTURES`.
    """
    person, hair, cloth = (depth_in(each, pixel_mm) for each in masks[:3, None])
    ears, beard = blur(masks[3:], _SMOOTHING_MM / pixel_mm / 2).split(1)
    zeros = torch.zeros_like(ears)
    return Layout(
        depth=person,
        hair_depth=hair,
        cloth_depth=cloth,
        face_depth=depth_in(face, pixel_mm, FACE_DEPTHS_MM),
        features=resize(features, (ears.shape[1], ears.shape[2])),
        ears=ears,
        beard=beard,
        flow=zeros.expand(2, -1, -1),
        roughness=zeros + _SMOOTH_SKIN,
        hair_texture=_between(len(HAIR_TEXTURES), curl, ears),
        source=_between(len(SOURCES), 0, ears),
        sharpness=zeros + 1,
    )
