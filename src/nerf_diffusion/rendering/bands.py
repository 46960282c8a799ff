"""The textured rasteriser. It draws a few rows at a time, so that its buffers stay in the processor's cache.

In each band the opaque faces leave only their depth and texture coordinates, so that each sample reads one texture
once. See-through faces are then blended over them, and the samples are averaged into pixels.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from nerf_diffusion.imaging.compiling import compiled
from nerf_diffusion.rendering.kernels import LEAST_AREA, OVERLAP
from nerf_diffusion.rendering.lanes import WIDTH, first_lane, gather_pairs, lane_numbers, load, store, truncated, where

OPAQUE, WISPY, GLASSY = range(3)
"""See-through parts show both sides. A wispy one has depth only against the background, because no two views agree on
the depth of stray hair."""

_BAND_SAMPLES = 16
# Two of a colour's four bytes at a time, 16 bits apart, so that one multiplication scales both.
_PAIR, _HALVES = 0x00FF00FF, 0x00800080
_SOLID_ALPHA, _SAME_SURFACE = 191, np.float32(0.01)


class Scene(NamedTuple):
    """Every part's arrays end to end, the opaque parts first."""

    vertices: np.ndarray
    uv: np.ndarray
    faces: np.ndarray  # each counts its own part's vertices
    parts: (
        np.ndarray
    )  # [part, 6]: its first vertex, its number of faces, its kind, its texels' address, height and width


class _Band(NamedTuple):
    """Samples, row after row."""

    nearness: np.ndarray
    u: np.ndarray
    v: np.ndarray
    part: np.ndarray  # counted from 1
    colour: np.ndarray  # premultiplied RGBA
    stride: int


@compiled
def _projected(vertices: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Across and down in samples, and inverse depth."""
    screen = np.empty((len(vertices), 3), np.float32)
    for vertex in range(len(vertices)):
        x, y, z = vertices[vertex, 0], vertices[vertex, 1], vertices[vertex, 2]
        nearness = np.float32(1) / (matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3])
        for axis in range(2):
            scaled = matrix[axis, 0] * x + matrix[axis, 1] * y + matrix[axis, 2] * z + matrix[axis, 3]
            screen[vertex, axis] = scaled * nearness
        screen[vertex, 2] = nearness
    return screen


@compiled
def _span(a: np.float32, b: np.float32, c: np.float32, count: int) -> tuple[int, int]:
    """The first sample between three corners along one axis, and the one after the last."""
    first: Any = np.int32(np.ceil(min(a, b, c)))
    last: Any = np.int32(np.floor(max(a, b, c)))
    # Clamped as whole numbers, so that not even a NaN leads outside the buffers.
    return max(first, 0), min(last, count - 1) + 1


@compiled
def _visible(scene: Scene, screen: np.ndarray, width: int, height: int) -> np.ndarray:
    """The faces that may cover a sample: three vertices, the part, and their spans across and down."""
    shown, count, face = np.empty((len(scene.faces), 8), np.int32), 0, 0
    for part in range(len(scene.parts)):
        start, opaque = scene.parts[part, 0], scene.parts[part, 2] == OPAQUE
        for _ in range(scene.parts[part, 1]):
            i, j, k = scene.faces[face, 0] + start, scene.faces[face, 1] + start, scene.faces[face, 2] + start
            ax, ay, bx, by, cx, cy = screen[i, 0], screen[i, 1], screen[j, 0], screen[j, 1], screen[k, 0], screen[k, 1]
            area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
            (left, right), (top, bottom) = _span(ax, bx, cx, width), _span(ay, by, cy, height)
            shown[count, 0], shown[count, 1], shown[count, 2], shown[count, 3] = i, j, k, part
            shown[count, 4], shown[count, 5], shown[count, 6], shown[count, 7] = left, right, top, bottom
            in_front = min(screen[i, 2], screen[j, 2], screen[k, 2]) > 0
            count += ((-area if opaque else abs(area)) >= LEAST_AREA) & (left < right) & (top < bottom) & in_front
            face += 1
    return shown[:count]


@compiled
def _binned(shown: np.ndarray, rows: int, bands: int) -> tuple[np.ndarray, np.ndarray]:
    """The faces that reach each band, in their order, and where each band's list starts."""
    band_of, starts = np.empty(rows * bands, np.int32), np.zeros(bands + 2, np.int64)
    for row in range(rows * bands):
        band_of[row] = row // rows
    for face in range(len(shown)):
        for band in range(band_of[shown[face, 6]], band_of[shown[face, 7] - 1] + 1):
            starts[band + 2] += 1
    for band in range(bands):
        starts[band + 2] += starts[band + 1]
    faces = np.empty(starts[-1], np.int32)
    for face in range(len(shown)):
        for band in range(band_of[shown[face, 6]], band_of[shown[face, 7] - 1] + 1):
            faces[starts[band + 1]] = face
            starts[band + 1] += 1
    return faces, starts


@compiled
def _mixed(first: Any, second: Any, share: Any) -> Any:
    """Of two pairs of bytes, with the second's share in 256ths."""
    return (first * (256 - share) + second * share + _HALVES) >> 8 & _PAIR


@compiled
def _fixed_point(share: Any, count: int) -> Any:
    """In 256ths of a texel from the first one's centre."""
    place, last = truncated(share * (256 * count) - 128), 256 * count - 257
    return where(place > 0, where(place < last, place, last), 0)


@compiled
def _texels(address: int, height: int, width: int, u: Any, v: Any) -> Any:
    x, y = _fixed_point(u, width), _fixed_point(v, height)
    places, across, down = (y >> 8) * width + (x >> 8), x & 255, y & 255
    (a, b), (c, d) = gather_pairs(address, places), gather_pairs(address + 4 * width, places)
    even = _mixed(_mixed(a & _PAIR, b & _PAIR, across), _mixed(c & _PAIR, d & _PAIR, across), down)
    upper, lower = _mixed(a >> 8 & _PAIR, b >> 8 & _PAIR, across), _mixed(c >> 8 & _PAIR, d >> 8 & _PAIR, across)
    return even | _mixed(upper, lower, down) << 8


@compiled
def _draw_faces(
    scene: Scene, screen: np.ndarray, shown: np.ndarray, faces: np.ndarray, band: _Band, top: int, end: int, blend: bool
) -> None:
    uv, parts, (nearest, us, vs, owners, colours, stride) = scene.uv, scene.parts, band
    for face in faces:
        i, j, k, part = shown[face, 0], shown[face, 1], shown[face, 2], shown[face, 3]
        ax, ay, az, au, av = screen[i, 0], screen[i, 1], screen[i, 2], uv[i, 0], uv[i, 1]
        bx, by, bz, bu, bv = screen[j, 0] - ax, screen[j, 1] - ay, screen[j, 2] - az, uv[j, 0] - au, uv[j, 1] - av
        cx, cy, cz, cu, cv = screen[k, 0] - ax, screen[k, 1] - ay, screen[k, 2] - az, uv[k, 0] - au, uv[k, 1] - av
        inverse = np.float32(1) / (bx * cy - by * cx)
        first, last = max(shown[face, 6], top), min(shown[face, 7], end)
        for x in range(shown[face, 4], shown[face, 5], WIDTH):
            dx, in_span = lane_numbers() + (np.float32(x) - ax), lane_numbers() < shown[face, 5] - x
            b_across, c_across = dx * (cy * inverse), dx * (-by * inverse)
            for y in range(first, last):
                dy, place = (np.float32(y) - ay) * inverse, (y - top) * stride + x
                b, c = b_across - dy * cx, c_across + dy * bx
                nearness, before = az + b * bz + c * cz, load(nearest, place)
                hit = in_span & (b > -OVERLAP) & (c > -OVERLAP) & (b + c < 1 + OVERLAP) & (nearness > before)
                u, v = au + b * bu + c * cu, av + b * bv + c * cv
                if not blend:
                    store(nearest, place, where(hit, nearness, before))
                    store(us, place, where(hit, u, load(us, place)))
                    store(vs, place, where(hit, v, load(vs, place)))
                    store(owners, place, where(hit, part + 1, load(owners, place)))
                elif first_lane(hit) < WIDTH:
                    colour = _texels(parts[part, 3], parts[part, 4], parts[part, 5], where(hit, u, 0), where(hit, v, 0))
                    colour, under = where(hit, colour, 0), load(colours, place)
                    alpha = colour >> 24
                    share = alpha + (alpha >> 7)
                    store(
                        colours,
                        place,
                        colour + (_mixed(under & _PAIR, 0, share) | _mixed(under >> 8 & _PAIR, 0, share) << 8),
                    )
                    solid = alpha > _SOLID_ALPHA
                    solid = solid & (before == 0) if parts[part, 2] == WISPY else solid
                    store(nearest, place, where(solid, nearness, before))


@compiled
def _texture(parts: np.ndarray, band: _Band) -> None:
    us, vs, owners, colours = band.u, band.v, band.part, band.colour
    for place in range(0, len(colours), WIDTH):
        waiting = load(owners, place)
        colour = waiting & 0
        while first_lane(waiting > 0) < WIDTH:
            part = owners[place + first_lane(waiting > 0)] - 1
            own = waiting == part + 1
            texels = _texels(parts[part, 3], parts[part, 4], parts[part, 5], load(us, place), load(vs, place))
            colour, waiting = where(own, texels, colour), where(own, 0, waiting)
        store(colours, place, colour)
        store(owners, place, waiting)


@partial(compiled, inline="always")
def _resolve(band: _Band, start: int, factor: int, rgba: np.ndarray, depth: np.ndarray) -> None:
    """Average samples into a row of pixels. Depth is the pixel centre's, and is never blended across an outline."""
    nearest, colours, stride = band.nearness[start:], band.colour[start:].view(np.uint32), np.uint64(band.stride)
    step, low, high = np.uint64(factor), np.uint64((factor - 1) // 2), np.uint64(factor // 2)
    half, full = np.float32(0.5), np.float32(255)
    for x in range(np.uint64(len(rgba))):
        even, odd, front = np.uint32(0), np.uint32(0), np.float32(0)
        for row in range(step):
            for column in range(step):
                place = row * stride + x * step + column
                even, odd = np.uint32(even + (colours[place] & _PAIR)), np.uint32(odd + (colours[place] >> 8 & _PAIR))
                front = max(front, nearest[place])
        alpha = np.float32(np.int32(odd >> 16))
        scale, opacity = full / max(alpha, half), np.int32(alpha / np.float32(factor**2) + half)
        red = np.int32(min(np.float32(np.int32(even & 0xFFFF)) * scale + half, full))
        green = np.int32(min(np.float32(np.int32(odd & 0xFFFF)) * scale + half, full))
        blue = np.int32(min(np.float32(np.int32(even >> 16)) * scale + half, full))
        rgba[x] = red | green << 8 | blue << 16 | opacity << 24
        first, second = nearest[low * stride + x * step + low], nearest[high * stride + x * step + high]
        nearness = half * (first + second) if abs(first - second) < _SAME_SURFACE * first else front
        depth[x] = np.float32(1) / nearness if (opacity > 127) & (front > 0) else np.float32(0)


@compiled
def render(scene: Scene, matrix: np.ndarray, factor: int, rgba: np.ndarray, depth: np.ndarray) -> None:
    """Fill `rgba` [height, width], four bytes to a word, and `depth`, with `factor` samples each way in a pixel.

    `matrix` [3, 4] takes a point to its place in samples times its depth, and its depth.
    """
    (height, width), pixel_rows = depth.shape, max(_BAND_SAMPLES // factor, 1)
    rows, bands, stride = pixel_rows * factor, -(-height // pixel_rows), (width * factor // WIDTH + 2) * WIDTH
    screen = _projected(scene.vertices, matrix)
    shown = _visible(scene, screen, width * factor, height * factor)
    faces, starts = _binned(shown, rows, bands)
    floats, ints = np.zeros((3, rows * stride), np.float32), np.zeros((2, rows * stride), np.int32)
    band = _Band(floats[0], floats[1], floats[2], ints[0], ints[1], stride)
    for number in range(bands):
        start = middle = starts[number]
        end, top = starts[number + 1], number * rows
        while middle < end and scene.parts[shown[faces[middle], 3], 2] == OPAQUE:
            middle += 1
        band.nearness.fill(0)
        _draw_faces(scene, screen, shown, faces[start:middle], band, top, top + rows, np.bool_(False))
        _texture(scene.parts, band)
        _draw_faces(scene, screen, shown, faces[middle:end], band, top, top + rows, np.bool_(True))
        for y in range(number * pixel_rows, min((number + 1) * pixel_rows, height)):
            if factor == 2:  # the usual one is several times as fast as a constant
                _resolve(band, (y * 2 - top) * stride, 2, rgba[y], depth[y])
            else:
                _resolve(band, (y * factor - top) * stride, factor, rgba[y], depth[y])
