"""Continue a map as smoothly as can be, by solving Laplace's equation on a coarse grid."""

import cv2
import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

_CELLS = 96  # along the longer side
_STIFFNESS = 100  # of a known cell, against its neighbours' pull
_LEAK = 1e-3  # across the edge of a region, so that every cell has a value


def membrane(
    values: np.ndarray, weights: np.ndarray, within: np.ndarray | None = None, sideways: float = 1
) -> np.ndarray:
    """Values [height, width] or [height, width, channel] are held where their weights [height, width] are 1.

    They spread only `within` a region, and `sideways` times as readily along rows as along columns.
    """
    height, width = weights.shape
    rows, columns = (max(2, min(side, round(side * _CELLS / max(height, width)))) for side in (height, width))

    def cells(image: np.ndarray) -> np.ndarray:
        planes = cv2.split(np.float32(image))
        return np.stack([cv2.resize(each, (columns, rows), interpolation=cv2.INTER_AREA).ravel() for each in planes], 1)

    held = _STIFFNESS * cells(weights)[:, 0]
    down, across = (sparse.eye(count - 1, count) - sparse.eye(count - 1, count, 1) for count in (rows, columns))
    steps = sparse.vstack(
        [sparse.kron(down, sparse.eye(columns)), sideways**0.5 * sparse.kron(sparse.eye(rows), across)]
    )
    resistance = np.ones(rows * columns) if within is None else 1 / (cells(within)[:, 0] + _LEAK)
    laplacian = steps.T @ sparse.diags(2 / ((steps != 0) @ resistance)) @ steps
    system = splu((laplacian + sparse.diags(held + _LEAK**3)).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    solved = system.solve(_STIFFNESS * cells(np.atleast_3d(values) * weights[..., None]).astype(float))
    return cv2.resize(np.float32(solved).reshape(rows, columns, -1), (width, height), interpolation=cv2.INTER_CUBIC)
