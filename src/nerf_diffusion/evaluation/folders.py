"""Pictures that the user brings: real portraits, and another method's frames."""

import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from nerf_diffusion.errors import UserError
from nerf_diffusion.evaluation.methods import GREY
from nerf_diffusion.evaluation.settings import GAPS
from nerf_diffusion.media.decoding import open_photo
from nerf_diffusion.media.pictures import over
from nerf_diffusion.storage import reading

_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".avif", ".heic", ".heif", ".tif", ".tiff", ".bmp"}


def square_picture(path: Path, size: int) -> np.ndarray:
    """The middle square of a file, as RGB."""
    return over(np.asarray(ImageOps.fit(open_photo(path), (size, size), Image.Resampling.LANCZOS)), GREY)


def portraits_in(folder: Path) -> list[Path]:
    """At any depth."""
    _visible(folder)
    paths = (path for path in folder.rglob("*") if not any(part[0] == "." for part in path.relative_to(folder).parts))
    pictures = _pictures(sorted(paths))
    if len(pictures) < 2:
        raise UserError(f"A Fréchet distance needs at least 2 pictures, and {folder} has {len(pictures)}.")
    return pictures


def turns_in(folder: Path) -> list[list[Path]]:
    """Each person's frames: those of the folder itself if it has enough, and otherwise those of each one inside."""
    own, children = _frames(folder), [path for path in _visible(folder) if path.is_dir()]
    turns = {folder: own} if len(own) > max(GAPS) or not children else {child: _frames(child) for child in children}
    for where, frames in turns.items():
        if len(frames) <= max(GAPS):
            raise UserError(f"TL{max(GAPS)} needs at least {max(GAPS) + 1} frames, and {where} has {len(frames)}.")
    return list(turns.values())


def _frames(folder: Path) -> list[Path]:
    return _pictures(_visible(folder / "images" if (folder / "images").is_dir() else folder))


def _pictures(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.suffix.lower() in _SUFFIXES and path.is_file()]


def _visible(folder: Path) -> list[Path]:
    """In the order of the numbers in their names, so that frame 10 follows frame 9."""

    def parts(path: Path) -> list[str | int]:
        return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", path.name))]

    with reading(folder):
        return sorted((path for path in folder.iterdir() if not path.name.startswith(".")), key=parts)
