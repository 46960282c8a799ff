"""The rasteriser's loops. They are the one thing that tensors express badly, so numba runs them."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numba import njit

# A sample keeps red, green, blue and alpha 16 bits apart, so that one multiplication scales all four.
_LANES, _HALVES = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0080008000800080)
_8, _16, _48, _256 = (np.uint64(n) for n in (8, 16, 48, 256))
_OVERLAP, _LEVEL = np.float32(1e-4), np.float32(1e-9)  # faces overlap a little, so that rounding leaves no crack


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    compiler = partial(njit, nogil=True, fastmath=True, error_model="numpy", inline="always")
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's can be written to
        return compiler()(function)


@compiled
def _widened(texel: np.uint32) -> np.uint64:
    wide = (np.uint64(texel) | np.uint64(texel) << _16) & np.uint64(0x0000FFFF0000FFFF)
    return (wide | wide << _8) & _LANES


@compiled
def _mixed(first: np.uint64, second: np.uint64, share: np.uint64) -> np.uint64:
    return (first * (_256 - share) + second * share + _HALVES) >> _8 & _LANES


@compiled
def _fixed_point(share: np.float32, count: int) -> np.uint64:
    """In 256ths of a texel from the first one's centre."""
    place = share * np.float32(256 * count) - np.float32(128)
    whole: Any = np.int32(place)  # a signed conversion is far the faster
    return np.uint64(min(max(whole, 0), 256 * count - 257))


@compiled
def _texel(texels: np.ndarray, u: np.float32, v: np.float32) -> np.uint64:
    x, y = _fixed_point(u, texels.shape[1]), _fixed_point(v, texels.shape[0])
    column, row, one = x >> _8, y >> _8, np.uint64(1)
    corners = texels[row, column], texels[row, column + one], texels[row + one, column], texels[row + one, column + one]
    if corners[0] | corners[1] | corners[2] | corners[3] == 0:  # as most of a fringe is
        return np.uint64(0)
    upper = _mixed(_widened(corners[0]), _widened(corners[1]), x % _256)
    lower = _mixed(_widened(corners[2]), _widened(corners[3]), x % _256)
    return _mixed(upper, lower, y % _256)


@compiled
def _narrowed(first: np.float32, last: np.float32, weight: np.float32, per_step: np.float32) -> tuple:
    """The part of a row in which a corner's weight, given at its start with one over its step, is not negative."""
    crossing = (-_OVERLAP - weight) * per_step
    return (max(first, crossing), last) if per_step > 0 else (first, min(last, crossing))


@compiled
def _reciprocal(step: np.float32) -> np.float32:
    return np.float32(1) / (step if abs(step) > _LEVEL else _LEVEL)


@compiled
def rasterize(
    screen: np.ndarray,
    faces: np.ndarray,
    values: np.ndarray,
    texels: np.ndarray,
    opaque: bool,
    wispy: bool,
    nearest: np.ndarray,
    samples: np.ndarray,
    found: np.ndarray,
) -> None:
    """Keep each pixel's greatest nearness, the last column of `screen`, and what lies there.

    With `texels`, `values` are texture coordinates and the colour goes to `samples`. Without, the vertices' `values`
    go to `found`. A mesh that is not opaque shows both sides, and its colour is laid over what is already drawn. A
    wispy one has depth only against the background, because no two views agree on the depth of stray hair.
    """
    height, width = nearest.shape
    for face in range(len(faces)):
        i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, az = screen[i, 0], screen[i, 1], screen[i, 2]
        bx, by, cx, cy = screen[j, 0] - ax, screen[j, 1] - ay, screen[k, 0] - ax, screen[k, 1] - ay
        area = bx * cy - by * cx
        if (-area if opaque else abs(area)) < 1e-6:
            continue
        bz, cz, inverse = screen[j, 2] - az, screen[k, 2] - az, np.float32(1) / area
        left, right = max(math.ceil(ax + min(bx, cx, 0)), 0), min(math.floor(ax + max(bx, cx, 0)), width - 1)
        top, bottom = max(math.ceil(ay + min(by, cy, 0)), 0), min(math.floor(ay + max(by, cy, 0)), height - 1)
        if left > right or top > bottom:
            continue
        b_step, c_step, dx = cy * inverse, -by * inverse, np.float32(left) - ax
        per_a, per_b, per_c = _reciprocal(-b_step - c_step), _reciprocal(b_step), _reciprocal(c_step)
        au = av = bu = bv = cu = cv = np.float32(0)
        if texels.size:
            au, av, bu, bv, cu, cv = values[i, 0], values[i, 1], values[j, 0], values[j, 1], values[k, 0], values[k, 1]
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
                if texels.size == 0:
                    nearest[row, x] = nearness
                    for channel in range(values.shape[1]):
                        found[row, x, channel] = (
                            a * values[i, channel] + b * values[j, channel] + c * values[k, channel]
                        )
                    continue
                colour = _texel(texels, a * au + b * bu + c * cu, a * av + b * bv + c * cv)
                if opaque:
                    samples[row, x], nearest[row, x] = colour, nearness
                    continue
                if colour == 0:
                    continue
                alpha = colour >> _48
                samples[row, x] = colour + _mixed(samples[row, x], np.uint64(0), alpha + (alpha >> np.uint64(7)))
                if alpha > 191 and not (wispy and nearest[row, x] > 0):
                    nearest[row, x] = nearness


@compiled
def resolve(samples: np.ndarray, nearest: np.ndarray, rgba: np.ndarray, depth: np.ndarray) -> None:
    """Average samples into pixels. Depth is the pixel centre's, and is never blended across an outline."""
    factor = samples.shape[0] // rgba.shape[0]
    low, high, lane = (factor - 1) // 2, factor // 2, np.uint64(0xFFFF)
    for y in range(rgba.shape[0]):
        for x in range(rgba.shape[1]):
            total, front = np.uint64(0), np.float32(0)
            for row in range(y * factor, (y + 1) * factor):
                for column in range(x * factor, (x + 1) * factor):
                    total, front = total + samples[row, column], max(front, nearest[row, column])
            alpha = np.float32(np.int32(total >> _48))
            if alpha == 0:
                continue
            for channel in range(3):
                value = np.float32(np.int32(total >> np.uint64(16 * channel) & lane)) * (np.float32(255) / alpha)
                rgba[y, x, channel] = min(value + np.float32(0.5), np.float32(255))
            rgba[y, x, 3] = min(alpha / np.float32(factor**2) + np.float32(0.5), np.float32(255))
            if rgba[y, x, 3] > 127 and front > 0:
                first, second = (
                    nearest[y * factor + low, x * factor + low],
                    nearest[y * factor + high, x * factor + high],
                )
                depth[y, x] = 2 / (first + second) if abs(first - second) < 0.01 * first else 1 / front
