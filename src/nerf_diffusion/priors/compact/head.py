"""A built-in person: decoded shape and texture, which outlive any retraining."""

from dataclasses import dataclass, fields

import torch
from torch import Tensor

from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.parts import Person
from nerf_diffusion.priors.base import Code
from nerf_diffusion.priors.compact.fringe import grow_fringe
from nerf_diffusion.priors.compact.plate import Plate, Template
from nerf_diffusion.priors.compact.relief import with_locks
from nerf_diffusion.priors.compact.shape import fit_radius, mended_landmarks
from nerf_diffusion.priors.compact.texture import paint

_PICTURES = ("texture", "hair", "cloth", "fringe_texture")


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
        return Person.from_code(self.code()).surface()


def _with_cloth(code: Code) -> Code:
    """The mask of the clothes is optional. Where its chance is even, skin is told by its hue alone."""
    return {"cloth": torch.full((1, 2, 2), 127, dtype=torch.uint8), **code}
