"""A built-in person: finished meshes and textures, which outlive any retraining."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.codes import COEFFICIENTS, PARTS, WORN, check_code, to_bytes
from nerf_diffusion.head.version1 import check_version1, is_version1, upgraded
from nerf_diffusion.imaging.channels import Channels, Stored


@dataclass(frozen=True)
class Materials(Channels):
    """What each texel is made of, as maps [1, height, width]. Whatever is none of these is skin."""

    hair: Annotated[Tensor, Stored()]  # of the scalp: a beard counts as skin
    cloth: Annotated[Tensor, Stored()]  # clothes and headwear
    cover: Annotated[Tensor, Stored()]  # a mask over the face, which no edit may paint

    @property
    def skin(self) -> Tensor:
        return (1 - self.hair - self.cloth - self.cover).clamp_min(0)


@dataclass(frozen=True)
class Part(TexturedMesh):
    materials: Tensor  # packed `Materials` over the same texture, at a size of their own

    def code(self) -> dict[str, Tensor]:
        texture = to_bytes(self.texture)
        return {
            "vertices": self.mesh.vertices.float().contiguous(),
            "faces": self.mesh.faces.int().contiguous(),
            "uv": self.mesh.uv.float().clamp(0, 1).contiguous(),
            "texture": texture[:3].clone() if (texture[3] == 255).all() else texture,
            "materials": to_bytes(self.materials),
        }

    @classmethod
    def from_code(cls, code: Mapping[str, Tensor], name: str) -> "Part":
        mesh = Mesh(*(code[f"{name}.{each}"] for each in ("vertices", "faces", "uv")))
        texture = code[f"{name}.texture"]
        opaque = F.pad(texture, (0, 0, 0, 0, 0, 4 - len(texture)), value=255)
        return cls(mesh, opaque.float().div_(255), code[f"{name}.materials"] / 255)


@dataclass(frozen=True)
class Person:
    skin: Part  # the face, scalp, ears, neck, eyes and mouth
    hair: Part | None  # or headwear: a closed shell over the scalp
    clothes: Part | None  # the bust, bare or not, closed underneath
    fringe: Part | None  # see-through: stray hair beyond the shell
    glasses: Part | None  # see-through and rigid: the pair that the photo shows, or the lenses of `worn` frames
    landmarks: Tensor  # [468, 3]
    identity: Tensor | None = None  # the template's coefficients; None for a head from a version 1 subject
    expression: Tensor | None = None
    worn: Mapping[str, Part] = field(default_factory=dict)  # opaque, and rigid on the head: a hat, frames, earrings

    @property
    def opaque(self) -> list[Part]:
        return [part for part in (self.skin, self.hair, self.clothes, *self.worn.values()) if part]

    def surface(self) -> Surface:
        return Surface(self.skin, self.fringe, self.glasses, self.hair, self.clothes, self.worn)

    def code(self) -> dict[str, Tensor]:
        """What a subject holds. Colours are rounded to bytes."""
        code = {"landmarks": self.landmarks.float().contiguous()}
        code |= {name: own.float().contiguous() for name in COEFFICIENTS if (own := getattr(self, name)) is not None}
        parts = {name: getattr(self, name) for name in PARTS} | {WORN[name]: part for name, part in self.worn.items()}
        for name, part in parts.items():
            if part:
                code |= {f"{name}.{each}": tensor for each, tensor in part.code().items()}
        return code

    @classmethod
    def from_code(cls, code: Mapping[str, Tensor]) -> "Person":
        """What `code` gave, or the code of a version 1 subject. Raises UserError for a damaged one."""
        cls.check(code)
        code = upgraded(code) if is_version1(code) else code
        parts: dict[str, Any] = {name: Part.from_code(code, name) if f"{name}.uv" in code else None for name in PARTS}
        worn = {name: Part.from_code(code, part) for name, part in WORN.items() if f"{part}.uv" in code}
        coefficients: dict[str, Any] = {name: code.get(name) for name in COEFFICIENTS}
        return cls(**parts, **coefficients, landmarks=code["landmarks"], worn=worn)

    @staticmethod
    def check(code: Mapping[str, Tensor]) -> None:
        (check_version1 if is_version1(code) else check_code)(code)
