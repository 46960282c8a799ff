"""Triangle meshes, which live on the CPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import torch
import torch.nn.functional as F
from torch import Tensor


@dataclass(frozen=True)
class Mesh:
    """Vertices that meet along a seam of the texture are kept apart, as in glTF."""

    vertices: Tensor  # [vertex, 3]
    faces: Tensor  # [face, 3] int32, anticlockwise from outside
    uv: Tensor  # [vertex, 2], from (0, 0) at the texture's top left corner to (1, 1) at its bottom right

    @cached_property
    def normals(self) -> Tensor:
        """Outward unit normals [vertex, 3], the same on both sides of a seam."""
        # Positions mixed into one number sort far faster than rows do.
        places = (self.vertices.double() @ torch.tensor([1, torch.pi, torch.e]).double()).unique(return_inverse=True)[1]
        return vertex_normals(self.vertices, self.faces, places)[places]


def joined(meshes: Sequence[Mesh]) -> Mesh:
    """One mesh, of several that share a texture."""
    starts = accumulate((len(mesh.vertices) for mesh in meshes), initial=0)
    faces = torch.cat([mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)])
    return Mesh(torch.cat([mesh.vertices for mesh in meshes]), faces.int(), torch.cat([mesh.uv for mesh in meshes]))


def vertex_normals(vertices: Tensor, faces: Tensor, groups: Tensor | None = None) -> Tensor:
    """Weighted by area. With `groups` [vertex], there is one for each group."""
    first, second, third = vertices[faces].unbind(1)
    areas = torch.linalg.cross(second - first, third - first).repeat_interleave(3, dim=0)
    corners = faces.flatten() if groups is None else groups[faces.flatten()]
    return F.normalize(torch.zeros_like(vertices).index_add_(0, corners, areas), dim=-1, eps=1e-20)


def grid_mesh(points: Tensor, texture_size: tuple[int, ...]) -> Mesh:
    """A grid [rows, columns, 3] whose corners lie on the centres of a texture's corner texels.

    Seen from outside, columns run to the right and rows run down.
    """
    rows, columns = points.shape[:2]
    corners = torch.arange(rows * columns).view(rows, columns)[:-1, :-1].reshape(-1, 1)
    faces = (corners + torch.tensor([0, columns, 1, columns + 1, 1, columns])).view(-1, 3).int()
    down, across = (
        torch.linspace(0.5 / texels, 1 - 0.5 / texels, count)
        for texels, count in zip(texture_size, (rows, columns), strict=True)
    )
    return Mesh(points.reshape(-1, 3), faces, torch.stack(torch.meshgrid(across, down, indexing="xy"), -1).view(-1, 2))


def neighbour_mean(values: Tensor, faces: Tensor) -> Tensor:
    """Each vertex's mean of `values` [vertex, channel] over the faces around it."""
    channels = F.pad(values, (0, 1), value=1).T.contiguous()  # by channel, scattering is twice as fast
    corners, sums = faces.T.long().contiguous(), torch.zeros_like(channels)
    totals = channels.index_select(1, corners.flatten()).unflatten(1, corners.shape).sum(1)
    for corner in corners:
        sums.scatter_add_(1, corner.expand_as(totals), totals)
    return (sums[:-1] / sums[-1:].clamp_min(1)).T.contiguous()


def smoothed(vertices: Tensor, faces: Tensor, rounds: int = 2) -> Tensor:
    """Taubin's smoothing, which does not shrink the mesh."""
    for share in (1, -1) * rounds:
        vertices = vertices.lerp(neighbour_mean(vertices, faces), share)
    return vertices
