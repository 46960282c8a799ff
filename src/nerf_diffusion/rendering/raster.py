"""Draw a surface. Rasterising is the one loop that tensors express badly, so numba runs it."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from numba import njit
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import BACKDROP, Frame
from nerf_diffusion.geometry.surface import Surface

SAMPLES_ACROSS = 1024
"""Smaller pictures are supersampled to about this width, which smooths outlines and matches the textures' detail."""

_NO_TEXELS = np.zeros((0, 0), np.uint32)
_NO_SAMPLES = np.zeros((0, 0), np.uint64)
# A sample keeps red, green, blue and alpha 16 bits apart, so that one multiplication scales all four.
_LANES, _HALVES = np.uint64(0x00FF00FF00FF00FF), np.uint64(0x0080008000800080)
_8, _16, _48, _256 = (np.uint64(n) for n in (8, 16, 48, 256))


def _compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    compiler = partial(njit, nogil=True, fastmath=True, error_model="numpy")
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's can be written to
        return compiler()(function)


@_compiled
def _widened(texel: np.uint32) -> np.uint64:
    wide = (np.uint64(texel) | np.uint64(texel) << _16) & np.uint64(0x0000FFFF0000FFFF)
    return (wide | wide << _8) & _LANES


@_compiled
def _mixed(first: np.uint64, second: np.uint64, share: np.uint64) -> np.uint64:
    return (first * (_256 - share) + second * share + _HALVES) >> _8 & _LANES


@_compiled
def _texel(texels: np.ndarray, u: np.float32, v: np.float32) -> np.uint64:
    """Bilinear, with u and v from 0 to 1."""
    x = np.uint64(min(max(u, np.float32(0)), np.float32(0.99999)) * np.float32(256 * (texels.shape[1] - 1)))
    y = np.uint64(min(max(v, np.float32(0)), np.float32(0.99999)) * np.float32(256 * (texels.shape[0] - 1)))
    column, row, one = x >> _8, y >> _8, np.uint64(1)
    upper = _mixed(_widened(texels[row, column]), _widened(texels[row, column + one]), x % _256)
    lower = _mixed(_widened(texels[row + one, column]), _widened(texels[row + one, column + one]), x % _256)
    return _mixed(upper, lower, y % _256)


@_compiled
def _rasterize(
    screen: np.ndarray,
    cells: np.ndarray,
    texels: np.ndarray,
    opaque: bool,
    wispy: bool,
    nearest: np.ndarray,
    samples: np.ndarray,
    where: np.ndarray,
) -> None:
    """Keep the greatest inverse depth in `nearest`, and the colour there in `samples` or else its place in `where`.

    A see-through layer shows both sides and is laid over what is already drawn. A wispy one has depth only against
    the background, because no two views agree on the depth of stray hair.
    """
    height, width = nearest.shape
    per_row, per_column = np.float32(1 / (screen.shape[0] - 1)), np.float32(1 / (screen.shape[1] - 1))
    for cell in range(len(cells)):
        for half in range(2):
            row, column, step = cells[cell, 0] + half, cells[cell, 1] + half, 1 - 2 * half
            ax, ay, az = screen[row, column, 0], screen[row, column, 1], screen[row, column, 2]
            bx, by = screen[row, column + step, 0] - ax, screen[row, column + step, 1] - ay
            cx, cy = screen[row + step, column, 0] - ax, screen[row + step, column, 1] - ay
            area = bx * cy - by * cx
            if (area if opaque else abs(area)) < 1e-6:
                continue
            bz, cz = screen[row, column + step, 2] - az, screen[row + step, column, 2] - az
            inverse = np.float32(1) / area
            left, right = max(math.ceil(ax + min(bx, cx, 0)), 0), min(math.floor(ax + max(bx, cx, 0)), width - 1)
            top, bottom = max(math.ceil(ay + min(by, cy, 0)), 0), min(math.floor(ay + max(by, cy, 0)), height - 1)
            for y in range(top, bottom + 1):
                for x in range(left, right + 1):
                    dx, dy = np.float32(x) - ax, np.float32(y) - ay
                    b, c = (dx * cy - dy * cx) * inverse, (dy * bx - dx * by) * inverse
                    nearness = az + b * bz + c * cz
                    if min(b, c, np.float32(1) - b - c) < np.float32(-1e-4) or nearness <= nearest[y, x]:
                        continue
                    u = (np.float32(column) + np.float32(step) * b) * per_column
                    v = (np.float32(row) + np.float32(step) * c) * per_row
                    if texels.size == 0:
                        where[y, x, 0], where[y, x, 1], nearest[y, x] = u, v, nearness
                    elif opaque:
                        samples[y, x], nearest[y, x] = _texel(texels, u, v), nearness
                    else:
                        over = _texel(texels, u, v)
                        alpha = over >> _48
                        samples[y, x] = over + _mixed(samples[y, x], np.uint64(0), alpha + (alpha >> np.uint64(7)))
                        if alpha > 191 and not (wispy and nearest[y, x] > 0):
                            nearest[y, x] = nearness


@_compiled
def _resolve(samples: np.ndarray, nearest: np.ndarray, rgba: np.ndarray, depth: np.ndarray) -> None:
    """Average samples into pixels. Depth is the pixel centre's, and is never blended across an outline."""
    factor = samples.shape[0] // rgba.shape[0]
    low, high, lane = (factor - 1) // 2, factor // 2, np.uint64(0xFFFF)
    for y in range(rgba.shape[0]):
        for x in range(rgba.shape[1]):
            total, front = np.uint64(0), np.float32(0)
            for row in range(y * factor, (y + 1) * factor):
                for column in range(x * factor, (x + 1) * factor):
                    total, front = total + samples[row, column], max(front, nearest[row, column])
            alpha = np.float32(total >> _48)
            if alpha == 0:
                continue
            for channel in range(3):
                value = np.float32(total >> np.uint64(16 * channel) & lane) * (np.float32(255) / alpha)
                rgba[y, x, channel] = min(value + np.float32(0.5), np.float32(255))
            rgba[y, x, 3] = min(alpha / np.float32(factor**2) + np.float32(0.5), np.float32(255))
            if rgba[y, x, 3] > 127 and front > 0:
                first, second = (
                    nearest[y * factor + low, x * factor + low],
                    nearest[y * factor + high, x * factor + high],
                )
                depth[y, x] = 2 / (first + second) if abs(first - second) < 0.01 * first else 1 / front


def _screen(points: Tensor, camera: Camera, width: int) -> np.ndarray:
    projected = camera.project(points).numpy()
    return np.concatenate([projected[..., :2] * width - 0.5, 1 / projected[..., 2:]], axis=-1)


def trace(points: Tensor, camera: Camera, size: int) -> tuple[Tensor, Tensor]:
    """Where each pixel's ray first meets the outside of a grid [rows, columns, 3].

    Returns `grid_sample` coordinates with aligned corners [size, size, 2], and z-depth [size, size], 0 on a miss.
    """
    rows, columns = points.shape[:2]
    cells = np.ascontiguousarray(np.indices((rows - 1, columns - 1)).reshape(2, -1).T)
    nearest, where = torch.zeros(size, size), torch.zeros(size, size, 2)
    _rasterize(
        _screen(points, camera, size), cells, _NO_TEXELS, True, False, nearest.numpy(), _NO_SAMPLES, where.numpy()
    )
    return where.clamp(0, 1) * 2 - 1, torch.where(nearest > 0, 1 / nearest, 0)


def draw(surface: Surface, camera: Camera, size: int, height: int | None = None) -> Frame:
    """The surface through a camera, `size` pixels wide and, unless `height` is given, as high. Thread-safe."""
    height = height or size
    # More than 15 by 15 samples would overflow their 16 bits.
    factor = min(max(1, round(SAMPLES_ACROSS / max(size, height))), 8)
    nearest = np.zeros((height * factor, size * factor), np.float32)
    samples, nowhere = np.zeros(nearest.shape, np.uint64), np.zeros((0, 0, 2), np.float32)
    for layer in surface.layers:
        screen, texels = _screen(layer.points, camera, size * factor), layer.texels.view(np.uint32)[..., 0]
        cells = np.ascontiguousarray(layer.cells)
        _rasterize(
            screen,
            cells,
            np.ascontiguousarray(texels),
            layer is surface.solid,
            layer is surface.fringe,
            nearest,
            samples,
            nowhere,
        )
    frame = Frame(np.zeros((height, size, 4), np.uint8), np.zeros((height, size), np.float32))
    _resolve(samples, nearest, frame.rgba, frame.depth)
    return frame


def pictures(surface: Surface, cameras: Sequence[Camera], size: int) -> Tensor:
    """The surface as networks see it, over the backdrop: [view, 3, size, size]."""
    rgba = (
        torch.stack([torch.from_numpy(draw(surface, camera, size).rgba) for camera in cameras]).permute(0, 3, 1, 2)
        / 255
    )
    return BACKDROP + rgba[:, 3:] * (rgba[:, :3] - BACKDROP)
