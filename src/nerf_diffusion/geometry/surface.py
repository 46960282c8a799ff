"""A head as textured meshes, which is what gets baked, drawn and exported."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, grid_mesh

LEAST_ALPHA = 0.02
"""A texel that is fainter than this counts as empty."""

_OPAQUE, _SEE_THROUGH = ("solid", "hair", "clothes"), ("shadows", "fringe", "visor")


@dataclass(frozen=True)
class TexturedMesh:
    mesh: Mesh
    texture: Tensor  # [4, height, width], straight RGBA, continued a little past the edges of the mesh's charts

    @cached_property
    def texels(self) -> np.ndarray:
        """The texture for drawing: [height, width] of premultiplied RGBA, a byte each."""
        straight = cv2.merge([cv2.convertScaleAbs(plane.clamp(0, 1).numpy(), alpha=255) for plane in self.texture])
        # The rasteriser always reads two rows and two columns.
        height, width = (max(side, 2) for side in straight.shape[:2])
        premultiplied = cv2.cvtColor(cv2.resize(straight, (width, height)), cv2.COLOR_RGBA2mRGBA)
        return premultiplied.view(np.uint32).reshape(height, width)

    @cached_property
    def shown_faces(self) -> Tensor:
        """The faces that are not wholly transparent: [face, 3]."""
        shown, faces = self.texture[3] > LEAST_ALPHA, self.mesh.faces.int()
        if shown.all():
            return faces.contiguous()
        size, sums = torch.tensor(shown.shape[::-1]), torch.from_numpy(cv2.integral(shown.byte().contiguous().numpy()))
        corners = (self.mesh.uv[faces] * size - 0.5).clamp_min(0).minimum(size - 1)
        (left, top), (right, bottom) = corners.amin(1).long().T, corners.amax(1).ceil().long().T + 1
        return faces[sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left] > 0]

    def moved(self, vertices: Tensor) -> Self:
        """With other vertices. What was worked out from the texture is shared."""
        moved, mesh = copy(self), Mesh(vertices, self.mesh.faces, self.mesh.uv)
        vars(moved).update(mesh=mesh, texels=self.texels, shown_faces=self.shown_faces)
        return moved


class Layer(TexturedMesh):
    """A grid of points [rows, columns, 3] with a texture stretched over it, as `grid_mesh` lays it."""

    points: Tensor

    def __init__(self, points: Tensor, texture: Tensor) -> None:
        super().__init__(grid_mesh(points, texture.shape[1:]), texture)
        self.points = points

    @cached_property
    def normals(self) -> Tensor:
        """Outward unit normals [rows, columns, 3]."""
        down, across = torch.gradient(self.points, dim=(0, 1))
        return F.normalize(torch.linalg.cross(down, across), dim=-1, eps=1e-20)

    def per_texel(self, values: Tensor) -> Tensor:
        """Spread values on the points [rows, columns, channel] over the texture: [height, width, channel]."""
        maps = values.permute(2, 0, 1)[None]
        return F.interpolate(maps, self.texture.shape[1:], mode="bilinear", align_corners=True)[0].permute(1, 2, 0)


@dataclass(frozen=True)
class Surface:
    solid: TexturedMesh  # the opaque head: all of it, or its skin where hair and clothes are meshes of their own
    fringe: TexturedMesh | None = None  # see-through: stray hair beyond the outline
    visor: TexturedMesh | None = None  # see-through: glasses
    hair: TexturedMesh | None = None
    clothes: TexturedMesh | None = None
    extras: Mapping[str, TexturedMesh] = field(default_factory=dict)  # opaque: a hat, earrings, teeth
    shadows: TexturedMesh | None = None  # see-through: those that lids and lips cast, which move with them

    @property
    def opaque(self) -> dict[str, TexturedMesh]:
        """By the names of their fields, and then the extras."""
        return {name: part for name in _OPAQUE if (part := getattr(self, name))} | dict(self.extras)

    @property
    def parts(self) -> dict[str, TexturedMesh]:
        """By name, in drawing order."""
        return self.opaque | {name: part for name in _SEE_THROUGH if (part := getattr(self, name))}

    @property
    def occluders(self) -> list[Mesh]:
        return [part.mesh for part in self.opaque.values()]

    def with_parts(self, parts: Mapping[str, TexturedMesh]) -> "Surface":
        """These in place of the parts of the same names. Any other name is an extra."""
        named: dict[str, Any] = {name: part for name, part in parts.items() if name in _OPAQUE + _SEE_THROUGH}
        extras = {name: part for name, part in parts.items() if name not in named}
        return replace(self, **named, extras={**self.extras, **extras})
