"""Teeth. They keep their size and colour whoever smiles, so they are kept apart from the face's components."""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, polygon, sample_image, smoothstep

_DEPTH = 0.24  # of the picture of the teeth, in mouth widths


def teeth_places(mouth: Tensor, across: Tensor, down: Tensor) -> Tensor:
    """Where points of the teeth's picture, from 0 to 1 each way, lie behind the lips' inner loop [20, 2]."""
    width, upper = mouth[10, 0] - mouth[0, 0], mouth[:11]
    knots = (upper[:, 0] - upper[0, 0]) / width
    curve = torch.linalg.lstsq(torch.vander(knots, 3), upper[:, 1:]).solution[:, 0]
    top = (curve[0] * across + curve[1]) * across + curve[2]
    return torch.stack(torch.broadcast_tensors(upper[0, 0] + across * width, top + down * _DEPTH * width), dim=-1)


def with_teeth(colour: Tensor, flat_landmarks: Tensor, teeth: Tensor, light: Tensor) -> Tensor:
    """Show the teeth through however far the lips are parted."""
    size, mouth = colour.shape[-1], flat_landmarks[anatomy.MOUTH, :2]
    width = mouth[10, 0] - mouth[0, 0]
    places = (torch.arange(size) + 0.5) / size
    across = (places - mouth[0, 0]) / width
    down = (places[:, None] - teeth_places(mouth, across, torch.zeros(()))[:, 1]) / (_DEPTH * width)
    seen = sample_image(teeth, torch.stack([across.expand_as(down), down * teeth.shape[1] / teeth.shape[2]], dim=-1))
    inside = blur(polygon(mouth, size).float()[None], 1.3)
    parted = smoothstep((mouth[15, 1] - mouth[5, 1]) / width, 0.04, 0.1)
    return torch.lerp(
        colour, seen * light * (0.45 + 0.55 * smoothstep(inside, 0.5, 1)), smoothstep(inside, 0.2, 0.7) * parted
    )
