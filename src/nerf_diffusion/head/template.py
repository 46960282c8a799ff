"""The skin that every head shares: one mesh, with linear bases for who it is and for their expression."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, vertex_normals
from nerf_diffusion.storage import read_tensors

WEIGHTS = Path(__file__).parents[1] / "weights" / "head"
_CELLS, _EAR_CELLS = 32, ((9, 16), (3, 7))


def ear_texels(size: int) -> tuple[slice, ...]:
    """The rows and columns of the skin's texture that hold the right ear. The left is its mirror image."""
    return tuple(slice(first * size // _CELLS, last * size // _CELLS) for first, last in _EAR_CELLS)


@dataclass(frozen=True)
class Template:
    neutral: Tensor  # [vertex, 3]
    faces: Tensor
    uv: Tensor
    identities: Tensor  # [component, vertex, 3], for unit normal coefficients
    expressions: Tensor  # [52, vertex, 3], for coefficients from 0 to 1
    residuals: Tensor  # [mode, vertex]: smooth fields that move it along any axis, where the bases fall short
    residual_spreads: Tensor  # [mode, 3]: the deviation of each along each axis
    landmark_vertices: Tensor  # [468, 3], the corners of the face that each lies on
    landmark_weights: Tensor
    landmark_offsets: Tensor  # [468, 3]: the face's outline is labelled a little off the skin
    mirror: Tensor  # each vertex's opposite number
    ears: Tensor  # [vertex], from 0 to 1
    inner: Tensor  # [vertex]: 1 for the eyeballs and the mouth's lining
    shade: Tensor  # [vertex]: the share of an even light that reaches it
    joints: Tensor  # [4, 3]: the neck, the head, and the right and left eyes
    expression_names: tuple[str, ...]  # ARKit's

    def mesh(self, vertices: Tensor) -> Mesh:
        return Mesh(vertices, self.faces, self.uv)

    def at_landmarks(self, values: Tensor) -> Tensor:
        """[..., vertex, channel] to [..., 468, channel]."""
        return (values[..., self.landmark_vertices, :] * self.landmark_weights[..., None]).sum(-2)

    def landmarks(self, vertices: Tensor) -> Tensor:
        return self.at_landmarks(vertices) + self.landmark_offsets

    @cached_property
    def normals(self) -> Tensor:
        return vertex_normals(self.neutral, self.faces)

    @cached_property
    def shape_size(self) -> int:
        return len(self.identities) + self.residual_spreads.numel()

    def shape_basis(self, vertices: Tensor) -> Tensor:
        """What each of a person's unit normal coefficients adds to these vertices: [coefficient, vertex, 3]."""
        residuals = self.residuals[:, None, vertices, None] * self.residual_spreads.diag_embed()[:, :, None]
        return torch.cat([self.identities[:, vertices], residuals.flatten(0, 1)])

    def vertices(self, shape: Tensor, expression: Tensor) -> Tensor:
        identity, residual = shape[: len(self.identities)], shape[len(self.identities) :].view(-1, 3)
        smooth = self.residuals.T @ (residual * self.residual_spreads)
        return (
            self.neutral
            + smooth
            + torch.tensordot(identity, self.identities, 1)
            + torch.tensordot(expression, self.expressions, 1)
        )


@dataclass(frozen=True)
class Appearance:
    """The mean over portraits, at each of the template's vertices."""

    light: Tensor  # log brightness
    hair: Tensor  # the share of those with an ear showing who have hair there
    beard: Tensor  # the same, among those with a beard
    ear: Tensor  # [1, rows, columns]: the log brightness of its folds, over the `ear_texels`

    @classmethod
    def load(cls, folder: Path = WEIGHTS) -> "Appearance":
        return cls(**read_tensors(folder / "appearance.safetensors", "appearance", 1)[0])


@cache
def load_template(folder: Path = WEIGHTS) -> Template:
    tensors, content = read_tensors(folder / "template.safetensors", "head template", 1)
    widened = {name: each.float() if each.is_floating_point() else each for name, each in tensors.items()}
    return Template(**widened, expression_names=tuple(content["expression_names"]))
