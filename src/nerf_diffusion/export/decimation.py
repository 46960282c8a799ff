"""Fit a head's parts into one budget of triangles.

The error is Garland and Heckbert's quadric for meshes with attributes: a vertex is a point in a space of its position,
its texture coordinates and its movement, so that what slides the texture or bends a lid costs as a dent does. Only
vertices of the full mesh remain, with their own morph targets and skin weights. The decimators that have wheels for
every platform know positions alone, and tear both seams and lids.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from nerf_diffusion.errors import UserError
from nerf_diffusion.export.collapses import collapse_edges
from nerf_diffusion.export.primitive import Primitive
from nerf_diffusion.options import option

_MOVEMENT_AXES = 8  # a random projection, which keeps the distances between vertices' movements
_JOINT_TRAVEL_M = 0.03  # about how far a joint moves a vertex that is wholly on it
_FACE_M, _FACE_REACH_M, _FACE_WEIGHT = (0, -0.01, 0.1), 0.07, 8  # errors on the face count for more
_WELD_M = 1e-6


def decimated(primitives: Sequence[Primitive], triangles: int) -> list[Primitive]:
    """Triangles go to whichever part needs them most."""
    starts = np.cumsum([0, *(len(each.positions) for each in primitives)])
    owners = np.repeat(np.arange(len(primitives)), np.diff(starts))
    faces = np.concatenate([each.faces + start for each, start in zip(primitives, starts[:-1], strict=True)])
    shape = np.concatenate([np.hstack([each.positions, _movement(each)]) for each in primitives])
    points = np.hstack([shape, np.concatenate([_uv_m(each) for each in primitives]), np.ones((len(shape), 1))])

    # The copies of a vertex along a seam have one place. Lips that only touch move differently, and have two.
    places = np.unique(np.column_stack([owners, (shape / _WELD_M).round()]), axis=0, return_inverse=True)[1].ravel()
    faces = faces[(places[faces] != np.roll(places[faces], 1, axis=1)).all(1)]

    face_quadrics, areas = _quadrics(points[:, :-1], faces)
    rim_quadrics, lengths = _quadrics(points[:, :-1], _rims(faces))
    nearness = np.exp(-np.square((shape[:, :3] - _FACE_M) / _FACE_REACH_M).sum(1))
    quadrics = (face_quadrics + rim_quadrics) * (1 + _FACE_WEIGHT * nearness)[:, None, None]

    faces = faces[collapse_edges(faces, places, points, quadrics, areas + lengths, triangles)]
    if len(faces) > triangles:
        raise UserError(f"This head needs at least {len(faces)} triangles.", f"Give a larger {option('triangles')}.")
    return [each.with_faces(faces[owners[faces[:, 0]] == n] - starts[n]) for n, each in enumerate(primitives)]


def _movement(primitive: Primitive) -> np.ndarray:
    """[vertex, axis], in metres."""
    moves = np.hstack([primitive.offsets.reshape(len(primitive.offsets), -1), primitive.skin * _JOINT_TRAVEL_M])
    return moves @ np.random.default_rng(0).normal(0, _MOVEMENT_AXES**-0.5, (moves.shape[1], _MOVEMENT_AXES))


def _uv_m(primitive: Primitive) -> np.ndarray:
    """Texture coordinates, scaled so that edges are as long there as on the head."""
    on_head, on_texture = (np.diff(each[primitive.faces], axis=1) for each in (primitive.positions, primitive.uv))
    length = np.linalg.norm(on_texture, axis=-1).sum()
    return primitive.uv * (np.linalg.norm(on_head, axis=-1).sum() / length if length else 0)


def _rims(faces: np.ndarray) -> np.ndarray:
    """The edges that have one face, along openings and seams: [edge, 2]."""
    edges = np.sort(faces[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1)
    _, first, counts = np.unique(edges @ (edges.max() + 1, 1), return_index=True, return_counts=True)
    return edges[first[counts == 1]]


def _quadrics(points: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each vertex, the weighted sum of squared distances to the planes of its faces or the lines of its edges.

    Returns that as a matrix over homogeneous points, and the sum of the weights, which are areas.
    """
    corners, axes = cells.shape[1], points.shape[1]
    bases, sides = np.linalg.qr((points[cells[:, 1:]] - points[cells[:, :1]]).swapaxes(1, 2))
    areas = np.abs(sides[:, 0, 0] * sides[:, -1, -1])
    at_corners = (areas.repeat(corners), (cells.ravel(), np.arange(len(cells)).repeat(corners)))
    summing = csr_array(at_corners, shape=(len(points), len(cells)))
    weights = summing.sum(axis=1)
    along = np.stack([summing @ np.einsum("ck,cak->ca", bases[:, axis], bases) for axis in range(axes)], axis=1)
    from_vertex = np.dstack([np.broadcast_to(np.eye(axes), along.shape), -points])
    return from_vertex.swapaxes(1, 2) @ (weights[:, None, None] * np.eye(axes) - along) @ from_vertex, weights
