"""Rasterise values of any kind. Such loops are the one thing that tensors express badly, so numba runs them."""

import math

import numpy as np

from nerf_diffusion.imaging.compiling import compiled

OVERLAP = np.float32(1e-4)  # of faces, so that rounding leaves no crack
LEAST_AREA = np.float32(1e-6)
_LEVEL = np.float32(1e-9)


@compiled
def _narrowed(first: np.float32, last: np.float32, weight: np.float32, per_step: np.float32) -> tuple:
    """The part of a row in which a corner's weight, given at its start with one over its step, is not negative."""
    crossing = (-OVERLAP - weight) * per_step
    return (max(first, crossing), last) if per_step > 0 else (first, min(last, crossing))


@compiled
def _reciprocal(step: np.float32) -> np.float32:
    return np.float32(1) / (step if abs(step) > _LEVEL else _LEVEL)


@compiled
def rasterize(
    screen: np.ndarray, faces: np.ndarray, values: np.ndarray, culled: bool, nearest: np.ndarray, found: np.ndarray
) -> None:
    """Keep each pixel's greatest nearness, the last column of `screen`, and the vertices' `values` there."""
    height, width = nearest.shape
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, az = screen[i, 0], screen[i, 1], screen[i, 2]
        bx, by, cx, cy = screen[j, 0] - ax, screen[j, 1] - ay, screen[k, 0] - ax, screen[k, 1] - ay
        area = bx * cy - by * cx
        if (-area if culled else abs(area)) < LEAST_AREA:
            continue
        bz, cz, inverse = screen[j, 2] - az, screen[k, 2] - az, np.float32(1) / area
        left, right = max(math.ceil(ax + min(bx, cx, 0)), 0), min(math.floor(ax + max(bx, cx, 0)), width - 1)
        top, bottom = max(math.ceil(ay + min(by, cy, 0)), 0), min(math.floor(ay + max(by, cy, 0)), height - 1)
        if left > right or top > bottom:
            continue
        b_step, c_step, dx = cy * inverse, -by * inverse, np.float32(left) - ax
        per_a, per_b, per_c = _reciprocal(-b_step - c_step), _reciprocal(b_step), _reciprocal(c_step)
        for y in range(top, bottom + 1):
            dy = np.float32(y) - ay
            b_left, c_left = (dx * cy - dy * cx) * inverse, (dy * bx - dx * by) * inverse
            first, last = _narrowed(np.float32(0), np.float32(right - left), b_left, per_b)
            first, last = _narrowed(first, last, c_left, per_c)
            first, last = _narrowed(first, last, np.float32(1) - b_left - c_left, per_a)
            if first > last:
                continue
            row = np.uint64(y)
            for offset in range(math.ceil(first), math.floor(last) + 1):
                b, c = b_left + np.float32(offset) * b_step, c_left + np.float32(offset) * c_step
                a, nearness, x = np.float32(1) - b - c, az + b * bz + c * cz, np.uint64(left + offset)
                if nearness <= nearest[row, x]:
                    continue
                nearest[row, x] = nearness
                for channel in range(values.shape[1]):
                    found[row, x, channel] = a * values[i, channel] + b * values[j, channel] + c * values[k, channel]
