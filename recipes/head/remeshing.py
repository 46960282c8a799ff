"""A new mesh over a surface: the dual of a geodesic Voronoi diagram, relaxed by Lloyd's method."""

import networkx
import numpy as np
import trimesh
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

_ROUNDS = 25


def boundary_loops(faces: np.ndarray) -> list[np.ndarray]:
    """Each runs with the surface on its left. The longest comes first."""
    edges = trimesh.geometry.faces_to_edges(faces)
    alone = edges[trimesh.grouping.group_rows(np.sort(edges, axis=1), require_count=1)]
    return sorted(map(np.array, networkx.simple_cycles(networkx.DiGraph(alone.tolist()))), key=len, reverse=True)


def _subdivided(count: int, faces: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """The weights of the old vertices in the new ones, and four faces for each."""
    edges, numbers = np.unique(np.sort(trimesh.geometry.faces_to_edges(faces), axis=1), axis=0, return_inverse=True)
    rows = np.arange(len(edges)).repeat(2)
    middles = sparse.csr_array((np.full(edges.size, 0.5), (rows, edges.ravel())), (len(edges), count))
    six = np.concatenate([faces, count + numbers.reshape(-1, 3)], axis=1)
    return sparse.vstack([sparse.eye_array(count), middles], "csr"), six[
        :, [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]
    ].reshape(-1, 3)


def _boundary_cells(
    points: np.ndarray, spacing: np.ndarray, faces: np.ndarray
) -> tuple[list[int], np.ndarray, np.ndarray]:
    """Sites along the boundary, with one at each end of the plane of symmetry. Then its vertices, and their sites."""
    sites: list[int] = []
    vertices, cells = [], []
    for loop in boundary_loops(faces):
        middle = points[loop, 0] == 0
        corners = np.flatnonzero(middle & ~(np.roll(middle, 1) & np.roll(middle, -1)))
        corners = corners if len(corners) else np.array([0])
        for start, end in zip(corners, [*corners[1:], corners[0] + len(loop)], strict=True):
            run = loop[np.arange(start, end + 1) % len(loop)]
            along = np.cumsum([0, *np.linalg.norm(np.diff(points[run], axis=0), axis=1) / spacing[run[1:]]])
            marks = np.abs(along - np.linspace(0, along[-1], round(along[-1]) + 1)[:, None]).argmin(1)
            sites += run[marks[:-1]].tolist()
            vertices.append(run[:-1])
            cells.append(run[marks[np.abs(along[:-1, None] - along[marks]).argmin(1)]])
    return sites, np.concatenate(vertices), np.concatenate(cells)


def remesh(vertices: np.ndarray, faces: np.ndarray, spacing: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
    """The weights [new, old] that make each new vertex, and the new faces. `spacing` is the wanted edge at each."""
    weights = sparse.eye_array(len(vertices), format="csr")
    for _ in range(2):
        finer, faces = _subdivided(weights.shape[0], faces)
        weights = finer @ weights
    points, spacing = weights @ vertices, weights @ spacing
    dense = trimesh.Trimesh(points, faces, process=False)
    first, second = dense.edges_unique.T
    graph = sparse.csr_array((dense.edges_unique_length / spacing[first], (first, second)), (len(points),) * 2)
    mass = np.bincount(faces.ravel(), dense.area_faces.repeat(3) / 3, len(points)) / spacing**2

    fixed, rim, rim_cells = _boundary_cells(points, spacing, faces)
    inland = dijkstra(graph, False, rim, min_only=True) > 0.6
    chances = mass * inland
    free = np.random.default_rng(0).choice(len(points), round(1.15 * chances.sum()), False, chances / chances.sum())
    for _ in range(_ROUNDS):
        sites = np.concatenate([fixed, free])
        cells = dijkstra(graph, False, sites, return_predecessors=True, min_only=True)[2].clip(0)
        sums = np.stack([np.bincount(cells, mass * axis, len(points)) for axis in (*points.T, 1)], axis=1)[cells]
        off_centre = np.linalg.norm(points - sums[:, :3] / sums[:, 3:].clip(1e-12), axis=1) + ~inland
        order = np.lexsort([off_centre, cells])
        free = order[np.searchsorted(cells[order], free)]
    cells[rim] = rim_cells
    number = np.zeros(len(points), int)
    number[sites] = np.arange(len(sites))
    dual = number[cells[faces]]
    return weights[sites], dual[(dual != np.roll(dual, 1, axis=1)).all(1)]
