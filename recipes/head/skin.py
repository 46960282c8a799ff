"""The template's pieces: the skin, two eyeballs and the mouth's lining. Each is made as a left half and mirrored."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
import trimesh
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height
from nerf_diffusion.imaging.maps import smoothstep
from recipes.head.remeshing import boundary_loops, remesh
from recipes.head.scan import Scan
from recipes.head.unwrapping import unwrap

FLIP = torch.tensor([-1.0, 1, 1])
_SPACING_M = (0.0014, 0.007)
_MARGIN, _SKIN_BOTTOM = 0.008, 0.9  # of the texture, below which lie the islands
_EYE_ISLAND, _MOUTH_ISLAND = ((0.66, 0.91), (0.77, 0.99)), ((0.5, 0.91), (0.63, 0.99))
_SOCKET_M, _CAVITY_M = 0.012, 0.02


@dataclass(frozen=True)
class Piece:
    mesh: Mesh
    identities: Tensor
    expressions: Tensor
    mirror: Tensor

    @classmethod
    def joined(cls, pieces: Sequence["Piece"]) -> "Piece":
        starts = np.cumsum([0, *(len(piece.mirror) for piece in pieces)]).tolist()
        return cls(
            Mesh(
                torch.cat([piece.mesh.vertices for piece in pieces]),
                torch.cat([piece.mesh.faces + start for piece, start in zip(pieces, starts, strict=False)]).int(),
                torch.cat([piece.mesh.uv for piece in pieces]),
            ),
            torch.cat([piece.identities for piece in pieces], dim=1),
            torch.cat([piece.expressions for piece in pieces], dim=1),
            torch.cat([piece.mirror + start for piece, start in zip(pieces, starts, strict=False)]),
        )


def _both_sides(half: Mesh, weights: Tensor, scan: Scan) -> Piece:
    """`weights` [vertex, the scan's vertex] say how each follows the scan. Vertices of the middle line are shared."""
    used = weights.sum(0).nonzero()[:, 0]
    skin = used < scan.skin_faces.max() + 1
    opposite = torch.where(
        skin,
        torch.from_numpy(KDTree(scan.neutral[: scan.skin_faces.max() + 1]).query(scan.neutral[used] * FLIP)[1]),
        torch.from_numpy(KDTree(scan.neutral).query(scan.neutral[used] * FLIP)[1]),
    )
    own = (half.uv[:, 0] - 0.5).abs() > 1e-6
    count = len(own)
    twin = torch.where(own, count + own.cumsum(0) - 1, torch.arange(count))

    def followed(offsets: Tensor) -> Tensor:
        return torch.cat([weights[:, used] @ offsets[:, used], weights[own][:, used] @ offsets[:, opposite]], dim=1)

    mesh = Mesh(
        torch.cat([half.vertices, half.vertices[own] * FLIP]),
        torch.cat([half.faces.long(), twin[half.faces].flip(1)]),
        torch.cat([half.uv, half.uv[own] * FLIP[:2] + torch.tensor([1, 0])]),
    )
    return Piece(mesh, followed(scan.identities), followed(scan.expressions), torch.cat([twin, own.nonzero()[:, 0]]))


def _left_half(scan: Scan) -> tuple[Tensor, np.ndarray]:
    """The weights of a new mesh's vertices, and its faces."""
    vertices = scan.neutral.double().numpy().copy()
    vertices[np.abs(vertices[:, 0]) < 1e-4, 0] = 0
    centres = scan.neutral[scan.skin_faces].mean(1)
    faces = scan.skin_faces[(centres[:, 0] > 0) & (neck_height(centres) > NECK_BASE_M - 0.014)].numpy()
    used, faces = np.unique(faces, return_inverse=True)
    half = trimesh.Trimesh(vertices[used], faces.reshape(-1, 3), process=False)
    # The scan is dense where the shape is fine, and so is ours.
    spacing = 1.3 * np.sqrt(np.bincount(faces.ravel(), half.area_faces.repeat(3)) / 3)
    weights, faces = remesh(half.vertices, half.faces, spacing.clip(*_SPACING_M))
    spread = torch.zeros(weights.shape[0], len(vertices))
    spread[:, used] = torch.from_numpy(weights.toarray()).float()
    return spread, faces


def _half_disc(points: Tensor, rim: np.ndarray) -> np.ndarray:
    """The straight side runs from the crown down the face, and the arc round the neck and up the back."""
    x, y, z = points[rim].T
    top, throat = int((y + 0.25 * z).argmax()), int(y.where((x == 0) & (z > -0.03), 1).argmin())
    straight = (throat - top) % len(rim)
    line, angle = np.linspace(-1, 1, straight + 1), np.linspace(0, np.pi, len(rim) - straight + 1)[1:-1]
    return 0.15 * np.roll(
        np.concatenate([np.stack([0 * line, line], 1), np.stack([np.sin(angle), np.cos(angle)], 1)]), top, 0
    )


def _skin(scan: Scan) -> tuple[Piece, Tensor]:
    """With the eye's socket and the mouth's cavity closed. Also the weights along the inside of the lips."""
    weights, faces = _left_half(scan)
    points = weights @ scan.neutral
    points[points[:, 0].abs() < 1e-4, 0] = 0
    outer, eye = boundary_loops(faces)
    outer = np.roll(outer, -int(points[outer, 1].argmax()))
    off_middle = ((points[outer, 0] > 0) & (neck_height(points[outer]) > -0.03)).nonzero()[:, 0]
    lips = outer[int(off_middle[0]) - 1 : int(off_middle[-1]) + 2]
    for edge, depth in ((np.append(eye, eye[0]), _SOCKET_M), (lips, _CAVITY_M)):
        centre = points[edge].mean(0) * torch.tensor([float(edge is not lips), 1, 1]) - torch.tensor([0, 0, depth])
        faces = np.concatenate([faces, np.stack([edge[1:], edge[:-1], np.full(len(edge) - 1, len(points))], axis=1)])
        points, weights = torch.cat([points, centre[None]]), torch.cat([weights, weights[edge].mean(0, keepdim=True)])
    # The cavity's middle is shared by both halves, so it follows the middles of the lips.
    weights[-1] = weights[lips[[0, -1]]].mean(0)
    (rim,) = boundary_loops(faces)
    face = (
        smoothstep(points[:, 2], -0.01, 0.05)
        * smoothstep(points[:, 1], 0.11, 0.07)
        * smoothstep(neck_height(points), -0.09, -0.05)
    )
    density = 0.42 + 0.58 * face
    flat = points.clone()
    flat[-2:, 2] += torch.tensor([_SOCKET_M, _CAVITY_M])
    uv = unwrap(trimesh.Trimesh(flat, faces, process=False), rim, _half_disc(flat, rim), density.numpy())
    uv = (uv - uv.min(0)) / np.ptp(uv, axis=0) * (0.5 - _MARGIN, _SKIN_BOTTOM - _MARGIN) + (0.5, _MARGIN)
    return _both_sides(Mesh(points, torch.from_numpy(faces), torch.from_numpy(uv).float()), weights, scan), weights[
        lips
    ]


def _island(points: Tensor, box: tuple[tuple[float, float], ...]) -> Mesh:
    grid, (low, high) = grid_mesh(points, (10**7, 10**7)), torch.tensor(box)
    return Mesh(grid.vertices, grid.faces, low.lerp(high, grid.uv))


def _eyes(scan: Scan) -> Piece:
    eyeball = scan.neutral[scan.left_eye]
    radius = (eyeball[:, 0].max() - eyeball[:, 0].min()) / 2
    centre = eyeball.amin(0) + radius
    down, around = torch.meshgrid(torch.linspace(-1, 1, 11), torch.linspace(-1.45, 1.45, 15), indexing="ij")
    points = centre + radius * torch.stack([down.cos() * around.sin(), -down.sin(), down.cos() * around.cos()], -1)
    weights = torch.zeros(points[..., 0].numel(), len(scan.neutral))
    weights[:, scan.left_eye] = F.softmax(-torch.cdist(points.flatten(0, 1), eyeball) / 0.002, dim=1)
    return _both_sides(_island(points, _EYE_ISLAND), weights, scan)


def _lining(scan: Scan, lips: Tensor) -> Piece:
    """A sheet from the inside of one lip to the other's, where the teeth stand."""
    corner = int((lips @ scan.neutral)[:, 0].argmax())
    upper, lower = (
        F.interpolate(each.T[None], 10, mode="linear", align_corners=True)[0].T
        for each in (lips[: corner + 1], lips[corner:].flip(0))
    )
    weights = torch.lerp(upper, lower, torch.linspace(0, 1, 7)[:, None, None])
    points = weights @ scan.neutral
    points[:, 0, 0] = 0
    return _both_sides(_island(points, _MOUTH_ISLAND), weights.flatten(0, 1), scan)


def build_pieces(scan: Scan) -> list[Piece]:
    """The skin comes first."""
    skin, lips = _skin(scan)
    return [skin, _eyes(scan), _lining(scan, lips)]
