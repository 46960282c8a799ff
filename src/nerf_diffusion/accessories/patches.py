"""Grids of points [rows, columns, 3], from which every thing is put together."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from scipy.interpolate import CubicSpline
from torch import Tensor

from nerf_diffusion.accessories.lighting import Finish, Lighting
from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.parts import Part
from nerf_diffusion.prompts.look import Colour
from nerf_diffusion.rendering.interpolation import texel_points

HAIR, FABRIC, UNPAINTABLE = torch.eye(3)[:, :, None, None].expand(-1, -1, 2, 2)
"""Packed `Materials` of things that are all one material."""

_PLAIN_TEXELS = (24, 128)


def spline(knots: Tensor, count: int, closed: bool = False) -> Tensor:
    """Nearly even points along a smooth curve through knots [knot, axis]. A closed one ends on its first point."""
    knots = torch.cat([knots, knots[:1]]) if closed else knots
    along = F.pad(knots.diff(dim=0).norm(dim=1).clamp_min(1e-6).cumsum(0), (1, 0)).numpy()
    curve = CubicSpline(along, knots.numpy(), bc_type="periodic" if closed else "natural")
    return torch.from_numpy(curve(np.linspace(0, along[-1], count))).float()


def turns(count: int) -> Tensor:
    """The angles of a full circle, whose last is exactly its first, so that the seam is shut."""
    return torch.arange(count + 1) % count * (2 * torch.pi / count)


def tube(path: Tensor, facing: Tensor, width: Tensor | float, depth: Tensor | float, sides: int = 8) -> Tensor:
    """An ellipse swept along a path [point, 3], with half its `depth` toward `facing` and half its `width` across.

    Rows go round it, from the side that is turned away. Each size is one number, or one for each point.
    """
    closed = torch.allclose(path[0], path[-1], atol=1e-6)
    before, after = (path[-2:-1], path[1:2]) if closed else (path[:1], path[-1:])
    ahead = F.normalize(torch.cat([path[1:], after]) - torch.cat([before, path[:-1]]), dim=-1)
    across = F.normalize(torch.linalg.cross(ahead, facing.expand_as(ahead)), dim=-1)
    out, angles = torch.linalg.cross(across, ahead), turns(sides)[:, None, None]
    width, depth = (torch.as_tensor(size).reshape(-1, 1) for size in (width, depth))
    return path - angles.cos() * depth * out - angles.sin() * width * across


def rod(path: Tensor, facing: Tensor, width: Tensor | float, depth: Tensor | float, sides: int = 8) -> Tensor:
    """A tube whose ends are shut."""
    grid = tube(path, facing, width, depth, sides)
    return torch.cat([path[:1].expand(len(grid), 1, 3), grid, path[-1:].expand(len(grid), 1, 3)], dim=1)


def ball(centre: Tensor, radius: float, count: int = 12) -> Tensor:
    around, down = torch.meshgrid(turns(count), torch.linspace(0, torch.pi, count * 2 // 3 + 1), indexing="xy")
    return centre + radius * torch.stack([-down.sin() * around.sin(), down.cos(), -down.sin() * around.cos()], -1)


def joined(grids: Sequence[Tensor], heights: Sequence[int], width: int) -> Mesh:
    """One mesh, in whose texture each grid has a strip so many texels high."""
    vertices, faces, uv = [], [], []
    first = top = 0
    for grid, height in zip(grids, heights, strict=True):
        mesh = grid_mesh(grid, (height, width))
        vertices.append(mesh.vertices)
        faces.append(mesh.faces + first)
        uv.append((mesh.uv * torch.tensor([1, height]) + torch.tensor([0, top])) / torch.tensor([1, sum(heights)]))
        first, top = first + len(mesh.vertices), top + height
    return Mesh(torch.cat(vertices), torch.cat(faces), torch.cat(uv))


def texel_frames(mesh: Mesh, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Each texel's position and unit normal, [height, width, 3] each."""
    both = Mesh(torch.cat([mesh.vertices, mesh.normals], dim=1), mesh.faces, mesh.uv)
    points, normals = texel_points(both, size).split(3, dim=-1)
    return points, F.normalize(normals, dim=-1)


def coated(mesh: Mesh, size: Sequence[int], colour: Colour, finish: Finish, lighting: Lighting) -> Part:
    texture = lighting.painted(torch.tensor(colour)[:, None, None], *texel_frames(mesh, size), finish)
    return Part(mesh, texture, UNPAINTABLE)


def of_one_colour(grids: Sequence[Tensor], colour: Colour, finish: Finish, lighting: Lighting) -> Part:
    height, width = _PLAIN_TEXELS
    return coated(joined(grids, [height] * len(grids), width), (height * len(grids), width), colour, finish, lighting)
