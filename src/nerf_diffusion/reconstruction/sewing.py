"""Lay patches on a surface. Each place takes the nearest, and blends it with others that are nearly as near.

A patch has a centre and a frame, whose rows take an offset from the centre to along, across and off the patch.
In those units it reaches to 1 each way.
"""

import numpy as np

from nerf_diffusion.rendering.kernels import compiled

_SPACING = np.float32(0.95)
_OVERLAP = np.float32(0.25)
_TILE = 6  # the width of the strips that a texture is walked in, which keeps each texel near the last
_FAR_M, _NEAR_M = np.float32(0.02), np.float32(0.004)  # how far a long and a short list of patches hold
_LEAST_WEIGHT = np.float32(0.01)


@compiled
def _local(point: tuple, centres: np.ndarray, frames: np.ndarray, patch: int) -> tuple:
    x, y, z = point[0] - centres[patch, 0], point[1] - centres[patch, 1], point[2] - centres[patch, 2]
    along = frames[patch, 0, 0] * x + frames[patch, 0, 1] * y + frames[patch, 0, 2] * z
    across = frames[patch, 1, 0] * x + frames[patch, 1, 1] * y + frames[patch, 1, 2] * z
    off = frames[patch, 2, 0] * x + frames[patch, 2, 1] * y + frames[patch, 2, 2] * z
    return along, across, np.sqrt(along * along + across * across + off * off)


@compiled
def spaced(centres: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The numbers of those patches whose centre no earlier one covers."""
    kept, count = np.empty(len(centres), np.int64), 0
    for patch in range(len(centres)):
        point = (centres[patch, 0], centres[patch, 1], centres[patch, 2])
        for other in range(count):
            if _local(point, centres, frames, kept[other])[2] < _SPACING:
                break
        else:
            kept[count] = patch
            count += 1
    return kept[:count]


@compiled
def _apart(first: tuple, second: tuple, metres: np.float32) -> bool:
    return (first[0] - second[0]) ** 2 + (first[1] - second[1]) ** 2 + (first[2] - second[2]) ** 2 > metres * metres


@compiled
def _shortlist(
    point: tuple, centres: np.ndarray, frames: np.ndarray, among: np.ndarray, margin: np.float32, kept: np.ndarray
) -> int:
    """Put in `kept` the patches that are within a margin of the nearest, and count them."""
    nearest, count = _local(point, centres, frames, among[0])[2], 0
    for patch in among:
        nearest = min(nearest, _local(point, centres, frames, patch)[2])
    for patch in among:
        kept[count] = patch
        count += _local(point, centres, frames, patch)[2] < nearest + margin
    return count


@compiled
def sew(
    points: np.ndarray,
    wanted: np.ndarray,
    centres: np.ndarray,
    frames: np.ndarray,
    chosen: np.ndarray,
    patches: np.ndarray,
    detail: np.ndarray,
) -> None:
    """Fill `detail` [3, rows, columns] where it is `wanted`, at `points` [rows, columns, 3].

    `chosen` says which of the `patches` [patch, along, across, 4] lies at each centre. A blend keeps their contrast.
    """
    one, (height, width) = np.float32(1), wanted.shape
    long, wide = np.float32(patches.shape[1] / 2 - 1), np.float32(patches.shape[2] / 2 - 1)
    every, local = np.arange(len(centres)).astype(np.uint32), np.empty((len(centres), 3), np.float32)
    about, close, far_count, count = every.copy(), every.copy(), 0, 0
    far = near = (one, one, one)
    per_m = np.float32(2) * np.sqrt(frames[0, 1, 0] ** 2 + frames[0, 1, 1] ** 2 + frames[0, 1, 2] ** 2)
    for tile in range(0, width, _TILE):
        for row in range(height):
            for column in range(tile, min(tile + _TILE, width)):
                if not wanted[row, column]:
                    continue
                point = (points[row, column, 0], points[row, column, 1], points[row, column, 2])
                if _apart(point, near, _NEAR_M):
                    if _apart(point, far, _FAR_M - _NEAR_M):
                        far = point
                        far_count = _shortlist(point, centres, frames, every, _OVERLAP + per_m * _FAR_M, about)
                    near = point
                    count = _shortlist(point, centres, frames, about[:far_count], _OVERLAP + per_m * _NEAR_M, close)
                for each in range(np.uint32(count)):
                    local[each, 0], local[each, 1], local[each, 2] = _local(point, centres, frames, close[each])
                nearest = local[0, 2]
                for each in range(np.uint32(count)):
                    nearest = min(nearest, local[each, 2])
                red = green = blue = np.float32(0)
                squares = _LEAST_WEIGHT
                for each in range(np.uint32(count)):
                    weight = one - (local[each, 2] - nearest) / _OVERLAP
                    if weight <= 0:
                        continue
                    along, across = local[each, 0], local[each, 1]
                    y, x = (min(max(along, -one), one) + one) * long, (min(max(across, -one), one) + one) * wide
                    top, left, patch, shown = np.uint32(y), np.uint32(x), np.uint32(chosen[close[each]]), np.float32(0)
                    y, x = y - np.float32(top), x - np.float32(left)
                    for lower in range(np.uint32(2)):
                        for later in range(np.uint32(2)):
                            share = weight * weight * (y if lower else one - y) * (x if later else one - x)
                            red += share * patches[patch, top + lower, left + later, 0]
                            green += share * patches[patch, top + lower, left + later, 1]
                            blue += share * patches[patch, top + lower, left + later, 2]
                            shown += share * patches[patch, top + lower, left + later, 3]
                    squares += shown * shown
                gain = one / np.sqrt(squares)
                detail[0, row, column], detail[1, row, column] = red * gain, green * gain
                detail[2, row, column] = blue * gain
