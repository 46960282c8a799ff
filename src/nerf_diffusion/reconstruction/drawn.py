"""The parts of a picture that we drew ourselves, whose hair and cloth are known."""

import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import polygon
from nerf_diffusion.perception.observation import Parts

_EARS_M, _CHEEK = (
    (-0.036, 0.04),
    1.04,
)  # the heights between which ears are, and how much wider the face is than its outline


def drawn_parts(camera: Camera, landmarks: Tensor, hair: Tensor, cloth: Tensor) -> Parts:
    """Cloth above the chin is headwear, and bare skin beside the face is an ear."""
    size = hair.shape[-1]
    height = camera.points(torch.full((size, size), float(camera.position.norm())))[None, ..., 1]
    cloth = cloth.minimum(1 - hair)
    bare, face = 1 - hair - cloth, polygon(camera.project(landmarks[anatomy.OVAL] * _CHEEK), size)
    ears = bare * ~face * (height > _EARS_M[0]) * (height < _EARS_M[1])
    headwear, none = cloth * (height > _EARS_M[0]), torch.zeros_like(hair)
    return Parts(bare - ears, ears, none, hair, headwear, cloth - headwear, none)
