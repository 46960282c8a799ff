"""Write still pictures. Arrays are [height, width] or [height, width, channel]."""

import hashlib
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from nerf_diffusion.media import marks

Colour = tuple[int, int, int]
_SIGNATURE = f"{marks.SOFTWARE} pixels"

FAST_PNG = {"compress_level": 1, "compress_type": zlib.Z_RLE}
"""On faces, run-length coding is several times as fast as the default, and little larger."""


def over(rgba: np.ndarray, background: Colour | None) -> np.ndarray:
    """Straight RGBA on a plain colour, as RGB. None keeps it transparent."""
    if background is None:
        return rgba
    front = Image.fromarray(rgba)
    picture = Image.new("RGB", front.size, background)
    picture.paste(front, mask=front)
    return np.asarray(picture)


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
    image = Image.fromarray(np.asarray(picture))  # through an array, which leaves any metadata behind
    if path.suffix in (".jpg", ".jpeg"):
        image.save(path, "JPEG", quality=92, xmp=marks.xmp(from_photo).encode())
    else:
        text = PngImagePlugin.PngInfo()
        text.add_itxt("XML:com.adobe.xmp", marks.xmp(from_photo))
        if signed:
            text.add_text(_SIGNATURE, hashlib.sha256(image.tobytes()).hexdigest())
        image.save(path, "PNG", pnginfo=text, **FAST_PNG)


def is_as_signed(path: Path) -> bool:
    """Whether a file is a PNG that `save_picture` signed, with the same pixels still."""
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return _SIGNATURE in image.info and image.info[_SIGNATURE] == hashlib.sha256(image.tobytes()).hexdigest()
    except (OSError, Image.DecompressionBombError):
        return False


def depth_millimetres(depth_m: np.ndarray) -> np.ndarray:
    return (depth_m * 1000).round().clip(0, 65535).astype(np.uint16)
