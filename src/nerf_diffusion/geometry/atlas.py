"""Give any mesh a texture layout: charts that are views along the axes."""

import math

import torch
import torch.nn.functional as F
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
_LAYERED, _LOWER_DENSITY = 3, 0.4  # the first few have a second chart, for what is hidden in them
_GUTTER_M, _CELL_M, _HIDDEN_M = 0.005, 0.005, 0.025


def _hidden(charts: Tensor, flat: Tensor, ahead: Tensor) -> Tensor:
    """Which faces lie well behind another of their chart, from their centres in it [face, 2] and before it."""
    across, down = ((flat - flat.amin(0)) / _CELL_M).long().T
    width, height = int(across.max()) + 1, int(down.max()) + 1
    cells = (charts * height + down) * width + across
    foremost = torch.full((len(_CHARTS) * height * width,), -math.inf).scatter_reduce_(0, cells, ahead, "amax")
    return F.max_pool2d(foremost.view(-1, height, width), 3, 1, 1).flatten()[cells] > ahead + _HIDDEN_M


def _packed(sizes: Tensor) -> tuple[Tensor, Tensor]:
    """Rectangles [rectangle, 2] in rows of three: the corner of each, and the size of the whole."""
    rows = sizes[:, 1].argsort(descending=True, stable=True).view(-1, 3)
    widths, heights = sizes[rows, 0], sizes[rows, 1].amax(1, keepdim=True)
    corners = torch.empty_like(sizes)
    corners[rows] = torch.stack([widths.cumsum(1) - widths, (heights.cumsum(0) - heights).expand_as(widths)], dim=-1)
    return corners, torch.stack([widths.sum(1).max(), heights.sum()])


def with_atlas(vertices: Tensor, faces: Tensor, texel_m: float, multiple: int) -> tuple[Mesh, tuple[int, int]]:
    """The mesh, and its texture's height and width. A face that is hidden in its chart comes after those before it."""
    layers = _CHARTS + tuple((right, down, _LOWER_DENSITY) for right, down, _ in _CHARTS[:_LAYERED])
    right, down, density = (torch.tensor(column).float() for column in zip(*layers, strict=True))
    outward, normals = torch.linalg.cross(down, right), vertex_normals(vertices, faces)
    facing = neighbour_mean(normals, faces)[faces].sum(1) @ outward.T * density.sqrt()
    charts, centres = facing[:, : len(_CHARTS)].argmax(1), vertices[faces].mean(1)
    across, below, ahead = ((centres * axis[charts]).sum(1) for axis in (right, down, outward))
    charts += len(_CHARTS) * (_hidden(charts, torch.stack([across, below], dim=1), ahead) & (charts < _LAYERED))
    order = ahead.argsort(descending=True, stable=True)
    copies, corners = (charts[order, None] * len(vertices) + faces[order]).unique(return_inverse=True)
    chart, points = copies // len(vertices), vertices[copies % len(vertices)]
    flat = torch.stack([(points * axis[chart]).sum(1) for axis in (right, down)], dim=1) * density[chart, None]
    low, high = (
        torch.zeros(len(layers), 2).scatter_reduce(0, chart[:, None].expand_as(flat), flat, end, include_self=False)
        for end in ("amin", "amax")
    )
    places, whole = _packed(high - low + 2 * _GUTTER_M)
    width, height = (math.ceil(side / texel_m / multiple) * multiple for side in whole.tolist())
    return Mesh(points, corners.int(), (flat + (places + _GUTTER_M - low)[chart]) / whole), (height, width)
