"""Lay half a head flat with no fold and little stretch (SLIM, Rabinovich et al. 2017)."""

import numpy as np
import trimesh
from scipy import sparse
from scipy.sparse.linalg import spsolve

_ROUNDS = 120


def _tutte(mesh: trimesh.Trimesh, rim: np.ndarray, rim_uv: np.ndarray) -> np.ndarray:
    links = (mesh.edges_sparse + mesh.edges_sparse.T).astype(float).tocsr()
    free = np.setdiff1d(np.arange(links.shape[0]), rim)
    laplacian = (sparse.diags_array(np.ravel(links.sum(1))) - links).tocsr()[free]
    uv = np.zeros((links.shape[0], 2))
    uv[rim], uv[free] = rim_uv, spsolve(laplacian[:, free].tocsc(), -laplacian[:, rim] @ rim_uv)
    return uv


def _gradients(mesh: trimesh.Trimesh, density: np.ndarray) -> list[sparse.csr_array]:
    """Along each face's own two axes, as matrices [face, vertex]."""
    first = trimesh.unitize(mesh.triangles[:, 1] - mesh.triangles[:, 0])
    opposite = np.roll(mesh.triangles, 1, axis=1) - np.roll(mesh.triangles, -1, axis=1)
    slopes = np.cross(mesh.face_normals[:, None], opposite) / (2 * mesh.area_faces * density)[:, None, None]
    where = np.arange(len(mesh.faces)).repeat(3), mesh.faces.ravel()
    # The second axis runs down, as a texture's does.
    axes = first, np.cross(first, mesh.face_normals)
    return [sparse.csr_array(((slopes * axis[:, None]).sum(-1).ravel(), where)) for axis in axes]


def unwrap(mesh: trimesh.Trimesh, rim: np.ndarray, rim_uv: np.ndarray, density: np.ndarray) -> np.ndarray:
    """Start from a convex `rim_uv`. What starts at u = 0 stays there. `density` is each vertex's wanted scale."""
    uv, scale = _tutte(mesh, rim, rim_uv), density[mesh.faces].mean(1)
    along, areas = _gradients(mesh, scale), mesh.area_faces * scale**2
    free = np.concatenate([~np.isin(np.arange(len(uv)), rim[rim_uv[:, 0] == 0]), np.arange(len(uv)) > 0])

    def jacobians(places: np.ndarray) -> np.ndarray:
        return np.stack([gradient @ places for gradient in along], axis=-1)

    def energy(places: np.ndarray) -> float:
        maps = jacobians(places)
        sizes = np.linalg.det(maps)
        return areas @ ((maps**2).sum((1, 2)) * (1 + sizes**-2)) if sizes.min() > 0 else np.inf

    for _ in range(_ROUNDS):
        left, stretch, right = np.linalg.svd(jacobians(uv))
        stiffness = np.sqrt((1 + stretch) * (1 + stretch**2) / stretch**3 * areas[:, None])
        weights = left * stiffness[:, None] @ left.mT
        rows = [[sparse.diags_array(weights[:, i, k]) @ along[j] for k in range(2)] for i in range(2) for j in range(2)]
        system = sparse.block_array(rows, format="csc")
        misfit = (weights @ left @ right).transpose(1, 2, 0).ravel() - system @ uv.T.ravel()
        step, system = np.zeros(uv.size), system[:, free]
        step[free] = spsolve((system.T @ system).tocsc(), system.T @ misfit)
        uv = min((uv + step.reshape(2, -1).T * 0.6**halvings for halvings in range(-1, 24)), key=energy)
    return uv
