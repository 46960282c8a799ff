"""Fill a hole in a picture by quilting patches from the rest of it, from the rim inward (Efros and Freeman 2001)."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import sparse
from scipy.sparse.linalg import splu

_CELLS = 96  # along the longer side
_PATCH, _STRIDE = 7, 3  # cells
_SIDEWAYS = 12  # how much more alike a scene is from side to side than from top to bottom
_GUESS_WEIGHT = 0.25
_NEARBY_WEIGHT, _REUSE_COST = 0.004, 0.25

Place = tuple[int, int]


def inpaint(picture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """A float32 picture [height, width, channel], made up within a mask [height, width] and nearly kept beyond it."""
    cell = -(-max(hole.shape) // _CELLS)
    padding = [(0, max(-side % cell, _PATCH * cell - side)) for side in hole.shape]
    whole = np.pad(picture, [*padding, (0, 0)], "edge")
    shape = whole.shape[1] // cell, whole.shape[0] // cell
    cells = cv2.resize(whole, shape, interpolation=cv2.INTER_AREA)
    missing = cv2.resize(np.pad(hole, padding, "edge").astype(np.float32), shape, interpolation=cv2.INTER_AREA) > 0
    if missing.all() or not missing.any():
        return picture
    guess = _membrane(cells, missing, _SIDEWAYS)

    # Each patch fades out toward its edge. Where there is none, the smooth guess is left.
    side, faint = _PATCH * cell, np.float32(1e-6)
    fade = np.sin(np.linspace(0, np.pi, side + 2, dtype=np.float32)[1:-1]) ** 3
    window, weights = np.outer(fade, fade)[..., None], np.full((*whole.shape[:2], 1), faint)
    total = faint * cv2.resize(guess, whole.shape[1::-1])
    for places in _quilt(guess, missing):
        to, source = (
            np.s_[row * cell : row * cell + side, column * cell : column * cell + side] for row, column in places
        )
        total[to] += window * whole[source]
        weights[to] += window
    total /= weights
    seam = _membrane(cells - cv2.resize(total, shape, interpolation=cv2.INTER_AREA), missing, 1)
    return (total + cv2.resize(seam, whole.shape[1::-1]))[: hole.shape[0], : hole.shape[1]]


def _membrane(values: np.ndarray, missing: np.ndarray, sideways: float) -> np.ndarray:
    """Values [rows, columns, channel] continued as smoothly as can be over the missing cells."""
    down, across = (sparse.eye(count - 1, count) - sparse.eye(count - 1, count, 1) for count in missing.shape)
    unknown, result = missing.ravel(), values.copy()
    laplacian = sparse.kronsum(sideways * across.T @ across, down.T @ down, "csr")[unknown]
    result[missing] = splu(laplacian[:, unknown].tocsc()).solve(-(laplacian[:, ~unknown] @ values[~missing]))
    return result


def _quilt(guess: np.ndarray, missing: np.ndarray) -> Iterator[tuple[Place, Place]]:
    """The top left cell of each patch, and of the whole patch that best fits the guess and what was laid before it."""
    broken = sliding_window_view(cv2.dilate(np.uint8(missing), None), (_PATCH, _PATCH)).max((2, 3))
    sources = np.argwhere(~sliding_window_view(missing, (_PATCH, _PATCH)).any((2, 3)))
    if not len(sources):
        return
    cells, weights = guess[..., :3].copy(), np.where(missing, _GUESS_WEIGHT, 1).astype(np.float32)
    patches = sliding_window_view(cells, (_PATCH, _PATCH, 3))[*sources.T, 0]
    flat, squares = patches.reshape(len(patches), -1), np.square(patches).sum(-1).reshape(len(patches), -1)
    depth = cv2.blur(cv2.distanceTransform(np.uint8(missing), cv2.DIST_L2, 3), (_PATCH, _PATCH), anchor=(0, 0))
    rows, columns = (sorted({*range(0, count, _STRIDE), count - 1}) for count in broken.shape)
    uses = np.zeros(len(sources))
    for place in sorted(((y, x) for y in rows for x in columns if broken[y, x]), key=depth.__getitem__):
        at = np.s_[place[0] : place[0] + _PATCH, place[1] : place[1] + _PATCH]
        weighted = cells[at] * weights[at][..., None]
        misfit = squares @ weights[at].ravel() - 2 * (flat @ weighted.ravel()) + np.vdot(weighted, cells[at])
        down, across = np.abs(sources - place).T / _CELLS
        cost = misfit / weights[at].sum() + _NEARBY_WEIGHT * (across + np.sqrt(_SIDEWAYS) * down)
        best = int(np.argmin(cost * (1 + _REUSE_COST * uses)))
        uses += np.abs(sources[:, 0] - sources[best, 0]) + np.abs(sources[:, 1] - sources[best, 1]) < _STRIDE
        # What is laid keeps half of the guess, so that one texture does not run on across the whole hole.
        new = weights[at] < 1
        cells[at][new], weights[at] = (patches[best][new] + cells[at][new]) / 2, 1
        yield place, tuple(sources[best])
