"""Move a front view between two sets of landmarks. New people are drawn on the average face, then given their own."""

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import signed_distance

PORTRAIT_SIDE_M = 0.42
FRONT = Camera.orbit(0, 0, DISTANCE_M, DISTANCE_M / PORTRAIT_SIDE_M)
SIZE, LAYOUT_SIZE = 768, 256  # for the face, and for all that is around it
FACE_ROWS, FACE_COLUMNS = slice(168, 648), slice(192, 576)
_BORDER = torch.tensor([[x, y] for x in (0, 0.5, 1) for y in (0, 0.5, 1) if (x, y) != (0.5, 0.5)])


def on_portrait(face: Tensor) -> Tensor:
    """Maps of the face alone, continued over the whole portrait."""
    margins = (FACE_COLUMNS.start, SIZE - FACE_COLUMNS.stop, FACE_ROWS.start, SIZE - FACE_ROWS.stop)
    return F.pad(face, margins, "replicate")


def grid_mm(size: int) -> tuple[Tensor, Tensor]:
    """Each pixel's distance to the right of the portrait's middle, and above it."""
    places = ((torch.arange(size) + 0.5) / size - 0.5) * 1000 * PORTRAIT_SIDE_M
    return places, -places[:, None]


def lumps(cells: int | tuple[int, int], draw: torch.Generator, size: int = LAYOUT_SIZE, channels: int = 1) -> Tensor:
    """Smooth noise [channels, size, size] of about unit variance, with that many cells across."""
    shape = (cells, cells) if isinstance(cells, int) else cells
    return F.interpolate(torch.randn(1, channels, *shape, generator=draw), (size, size), mode="bicubic")[0]


def depth_mm(inside: Tensor) -> Tensor:
    """How far within a mask [size, size] over the portrait each pixel lies."""
    return -signed_distance(inside) * 1000 * PORTRAIT_SIDE_M / len(inside)


def place_mm(places: Tensor) -> Tensor:
    """From (across, down) in the portrait's widths [2, ...] to the distance from its middle line, and the height."""
    return torch.stack([(places[0] - 0.5).abs(), 0.5 - places[1]]) * 1000 * PORTRAIT_SIDE_M


def pins(landmarks: Tensor, average: Tensor, camera: Camera = FRONT) -> Tensor:
    """The landmarks in the picture, a ring that carries ears and hair along with the outline, and the fixed border."""
    own, usual = camera.project(landmarks)[:, :2], FRONT.project(average)[anatomy.OVAL, :2]
    return torch.cat([own, own[anatomy.OVAL] + 0.45 * (usual - usual.mean(0)), _BORDER])


def warp(source: Tensor, target: Tensor, triangles: Tensor) -> Tensor:
    """For each pixel of a picture pinned at `target`, its place in one pinned at `source`: [size, size, 2]."""
    corners = target[triangles]
    owners = np.zeros((SIZE, SIZE), np.int32)
    for index, triangle in enumerate(((corners * SIZE - 0.5) * 16).round().int().numpy()):
        cv2.fillConvexPoly(owners, triangle, index, shift=4)
    # The smallest movement that fits, so that a triangle with no area does no harm.
    centred = corners - corners.mean(1, keepdim=True)
    moves = source[triangles] - corners
    slopes = torch.linalg.solve(centred.mT @ centred + 2e-7 * torch.eye(2), centred.mT @ moves)
    rules = torch.cat([slopes, moves.mean(1, keepdim=True) - corners.mean(1, keepdim=True) @ slopes], dim=1)
    places = (torch.arange(SIZE) + 0.5) / SIZE
    per_across, per_down, constant = F.embedding(torch.from_numpy(owners), rules.flatten(1)).split(2, dim=-1)
    moved = per_across * places[:, None] + per_down * places[:, None, None] + constant
    return moved + torch.stack(torch.meshgrid(places, places, indexing="xy"), dim=-1)
