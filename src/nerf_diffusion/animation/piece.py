"""A textured mesh with its morph targets, as the rig's eyes and mouth are built."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, grid_mesh, joined
from nerf_diffusion.geometry.surface import TexturedMesh

MM = 0.001


@dataclass(frozen=True)
class Piece(TexturedMesh):
    offsets: Tensor  # [52, vertex, 3]

    @classmethod
    def grid(cls, points: Tensor, offsets: Tensor, texture: Tensor, uv: Tensor | None = None) -> "Piece":
        """Points [rows, columns, 3] as `grid_mesh` lays them. A texture of three channels is opaque."""
        mesh = grid_mesh(points, texture.shape[1:])
        mesh = mesh if uv is None else Mesh(mesh.vertices, mesh.faces, uv.reshape(-1, 2))
        texture = F.pad(texture.clamp(0, 1), (0, 0, 0, 0, 0, 4 - len(texture)), value=1)
        return cls(mesh, texture, offsets.expand(-1, *points.shape).flatten(1, 2))


def stacked(pieces: Sequence[Piece]) -> Piece:
    """One piece, whose texture has theirs one below another, each inside a border of its own edge."""
    width = max(piece.texture.shape[2] for piece in pieces) + 2
    height = sum(piece.texture.shape[1] + 2 for piece in pieces)
    meshes, textures, top = [], [], 1
    for piece in pieces:
        _, rows, columns = piece.texture.shape
        uv = (piece.mesh.uv * torch.tensor([columns, rows]) + torch.tensor([1, top])) / torch.tensor([width, height])
        meshes.append(Mesh(piece.mesh.vertices, piece.mesh.faces, uv))
        textures.append(F.pad(piece.texture, (1, width - columns - 1, 1, 1), "replicate"))
        top += rows + 2
    return Piece(joined(meshes), torch.cat(textures, dim=1), torch.cat([piece.offsets for piece in pieces], dim=1))


def shadow(colour: Tensor, alpha: Tensor) -> Tensor:
    """A see-through texture of one colour [3] and this opacity [rows, columns]."""
    return torch.cat([colour[:, None, None].expand(-1, *alpha.shape), alpha[None]])


def at_vertices(values: Tensor, mesh: Mesh) -> Tensor:
    """A map [1, height, width] over the mesh's texture, at each vertex."""
    return F.grid_sample(
        values[None], mesh.uv[None, None] * 2 - 1, padding_mode="border", align_corners=False
    ).flatten()


def mean_colour(colours: Tensor, weights: Tensor) -> Tensor:
    """[3, rows, columns] to [3]."""
    return (colours * weights).sum((1, 2)) / weights.sum().clamp_min(1e-9)
