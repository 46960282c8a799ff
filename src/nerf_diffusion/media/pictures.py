"""Write still pictures. Arrays are [height, width] or [height, width, channel]."""

import hashlib
import math
import zlib
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from nerf_diffusion.media import marks, png

Colour = tuple[int, int, int]
Background = Colour | np.ndarray | None
"""A plain colour, an RGB picture of the frame's size, or nothing."""

_SIGNATURE = f"{marks.SOFTWARE} pixels"

FAST_PNG = {"compress_level": 1, "compress_type": zlib.Z_RLE}
"""On faces, run-length coding is several times as fast as the default, and little larger."""


def over(rgba: np.ndarray, background: Background) -> np.ndarray:
    """Straight RGBA on a background, as RGB. None keeps it transparent."""
    if background is None:
        return rgba
    if isinstance(background, tuple):
        background = _plain(background, rgba.shape[:2])
    front = cv2.cvtColor(cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), cv2.COLOR_RGBA2RGB)
    clear = cv2.cvtColor(~cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
    return cv2.add(front, cv2.multiply(background, clear, scale=1 / 255))


@lru_cache(2)
def _plain(colour: Colour, shape: tuple[int, int]) -> np.ndarray:
    return np.full((*shape, 3), colour, np.uint8)


def shrink(picture: np.ndarray, size: int) -> np.ndarray:
    """Reduce to at most `size` pixels a side."""
    image = Image.fromarray(picture)
    image.thumbnail((size, size), Image.Resampling.LANCZOS)
    return np.asarray(image)


def sheet(pictures: Sequence[np.ndarray], columns: int) -> np.ndarray:
    """Pictures of one size in rows, on white."""
    blanks = [np.full_like(pictures[0], 255)] * (-len(pictures) % columns)
    cells = [*pictures, *blanks]
    rows = range(math.ceil(len(pictures) / columns))
    return np.vstack([np.hstack(cells[row * columns : (row + 1) * columns]) for row in rows])


def save_picture(path: Path, picture: np.ndarray | Image.Image, from_photo: bool = False, signed: bool = False) -> None:
    """Write a JPEG if the suffix says so and otherwise a PNG, marked as generated. `signed` adds a hash."""
    pixels, xmp = np.asarray(picture), marks.xmp(from_photo).encode()  # an array leaves any metadata behind
    if path.suffix in (".jpg", ".jpeg"):
        Image.fromarray(pixels).save(path, "JPEG", quality=92, xmp=xmp)
        return
    chunks = [png.chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp)]  # not compressed, and in no language
    if signed:
        chunks.append(png.chunk(b"tEXt", f"{_SIGNATURE}\0{hashlib.sha256(pixels.tobytes()).hexdigest()}".encode()))
    path.write_bytes(png.encode(pixels, *chunks))


def is_as_signed(path: Path) -> bool:
    """Whether a file is a PNG that `save_picture` signed, with the same pixels still."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return _SIGNATURE in image.info and image.info[_SIGNATURE] == hashlib.sha256(image.tobytes()).hexdigest()
    except (OSError, Image.DecompressionBombError):
        return False


def depth_millimetres(depth_m: np.ndarray) -> np.ndarray:
    return (depth_m * 1000).round().clip(0, 65535).astype(np.uint16)
