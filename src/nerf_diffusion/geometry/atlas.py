"""Give any mesh a texture layout: six charts, each a view along an axis."""

import math

import torch
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, neighbour_mean, vertex_normals

# Each chart's right and down, and its texels for each of the front's.
_CHARTS = (
    ((1, 0, 0), (0, -1, 0), 1.0),
    ((0, 0, -1), (0, -1, 0), 0.75),
    ((0, 0, 1), (0, -1, 0), 0.75),
    ((-1, 0, 0), (0, -1, 0), 0.6),
    ((1, 0, 0), (0, 0, 1), 0.65),
    ((1, 0, 0), (0, 0, -1), 0.3),
)
_GUTTER_M = 0.005


def _packed(sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Rectangles [rectangle, 2] in rows of three: the corner of each, and the size of the whole."""
    rows = sizes[:, 1].argsort(descending=True, stable=True).view(-1, 3)
    widths, heights = sizes[rows, 0], sizes[rows, 1].amax(1, keepdim=True)
    corners = torch.empty_like(sizes)
    corners[rows] = torch.stack([widths.cumsum(1) - widths, (heights.cumsum(0) - heights).expand_as(widths)], dim=-1)
    return corners, torch.stack([widths.sum(1).max(), heights.sum()])


def with_atlas(vertices: Tensor, faces: Tensor, texel_m: float, multiple: int) -> tuple[Mesh, tuple[int, int]]:
    """The mesh, and its texture's height and width. A face that is hidden in its chart comes after those before it."""
    right, down, density = (torch.tensor(column).float() for column in zip(*_CHARTS, strict=True))
    outward, normals = torch.linalg.cross(down, right), vertex_normals(vertices, faces)
    facing, ahead = neighbour_mean(normals, faces)[faces].sum(1) @ outward.T, vertices[faces].mean(1) @ outward.T
    # From the side, the inner wall of a fold beside the face is behind the whole head, so it goes with the front.
    behind, charts = (ahead < 0) & (outward[:, 0] != 0), (facing * density.pow(0.5)).argmax(1)
    charts = charts.masked_fill(behind.gather(1, charts[:, None])[:, 0], 0)
    order = ahead.gather(1, charts[:, None])[:, 0].argsort(descending=True, stable=True)
    copies, corners = (charts[order, None] * len(vertices) + faces[order]).unique(return_inverse=True)
    chart, points = copies // len(vertices), vertices[copies % len(vertices)]
    flat = torch.stack([(points * axis[chart]).sum(1) for axis in (right, down)], dim=1) * density[chart, None]
    low, high = (
        torch.zeros(len(_CHARTS), 2).scatter_reduce(0, chart[:, None].expand_as(flat), flat, end, include_self=False)
        for end in ("amin", "amax")
    )
    places, whole = _packed(high - low + 2 * _GUTTER_M)
    width, height = (math.ceil(side / texel_m / multiple) * multiple for side in whole.tolist())
    return Mesh(points, corners.int(), (flat + (places + _GUTTER_M - low)[chart]) / whole), (height, width)
