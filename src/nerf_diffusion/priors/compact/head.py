"""A built-in person: decoded shape and texture, which outlive any retraining."""

from dataclasses import dataclass, fields

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.surface import Layer, Surface
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.visor import empty_visor
from nerf_diffusion.priors.base import Code
from nerf_diffusion.priors.compact.fringe import grow_fringe
from nerf_diffusion.priors.compact.plate import Plate, Template
from nerf_diffusion.priors.compact.relief import with_locks
from nerf_diffusion.priors.compact.shape import fit_radius, mended_landmarks
from nerf_diffusion.priors.compact.texture import paint

_PICTURES = ("texture", "hair", "cloth", "fringe_texture")
_LARGEST_SIDE = 4096


@dataclass(frozen=True)
class Head:
    radius: Tensor  # [rows, columns] over capsule coordinates, as are the next three
    texture: Tensor  # [3, height, width]
    hair: Tensor  # [1, height, width]
    cloth: Tensor  # [1, height, width]
    landmarks: Tensor  # [468, 3]
    fringe_points: Tensor  # [rows, columns, 3]
    fringe_texture: Tensor  # [4, height, width]

    @classmethod
    def from_plate(cls, plate: Plate, template: Template) -> "Head":
        landmarks = mended_landmarks(plate, template)
        radius = fit_radius(plate, landmarks, template)
        texture, hair, cloth = paint(plate, radius, landmarks, template)
        radius = with_locks(radius, texture, hair, plate)
        fringe = grow_fringe(plate, radius, texture, hair)
        return cls(radius, texture, hair, cloth, landmarks, fringe.points, fringe.texture)

    @classmethod
    def from_code(cls, code: Code) -> "Head":
        code = _with_cloth(code)
        return cls(**{f.name: code[f.name] / 255 if f.name in _PICTURES else code[f.name] for f in fields(cls)})

    def code(self) -> Code:
        return {
            name: (value.clamp(0, 1) * 255).round().byte() if name in _PICTURES else value.contiguous()
            for name, value in vars(self).items()
        }

    def surface(self) -> Surface:
        solid = Layer(capsule.points(self.radius), F.pad(self.texture, (0, 0, 0, 0, 0, 1), value=1))
        return Surface(solid, Layer(self.fringe_points, self.fringe_texture), empty_visor(self.landmarks, self.radius))


def _with_cloth(code: Code) -> Code:
    """The mask of the clothes is optional. Where its chance is even, skin is told by its hue alone."""
    return {"cloth": torch.full((1, 2, 2), 127, dtype=torch.uint8), **code}


def check_code(code: Code) -> None:
    shapes = {
        "radius": (None, None),
        "texture": (3, None, None),
        "hair": (1, None, None),
        "cloth": (1, None, None),
        "landmarks": (anatomy.POINTS, 3),
        "fringe_points": (None, None, 3),
        "fringe_texture": (4, None, None),
    }
    for name, shape in shapes.items():
        tensor = _with_cloth(code).get(name, torch.empty(0))
        sizes = zip(tensor.shape, shape, strict=False)
        fits = tensor.ndim == len(shape) and all(
            n == wanted if wanted else 2 <= n <= _LARGEST_SIDE for n, wanted in sizes
        )
        if name in _PICTURES:
            sound = tensor.dtype == torch.uint8
        else:
            sound = tensor.dtype == torch.float32 and bool((tensor.abs() < 0.5).all())
        if not (fits and sound):
            raise UserError(f"The subject is damaged: its {name.replace('_', ' ')} is missing or malformed.")
