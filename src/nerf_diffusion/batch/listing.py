"""The photos in a folder, and a folder name for each one's result."""

import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import reading

MAX_BATCH = 10_000
REPORT, CONTACT_SHEET = "batch.json", "contact_sheet.jpg"

# With some that cannot be read, so that each of those is named as a failure.
_PICTURES = frozenset(
    f".{suffix}"
    for suffix in """jpg jpeg jpe jfif mpo png webp avif heic heif hif tif tiff bmp gif jp2 j2k ppm pgm
    jxl psd dng cr2 cr3 nef arw raf orf rw2""".split()
)


@dataclass(frozen=True)
class Listing:
    photos: dict[str, Path]  # by the name of the result's folder
    others: list[str]  # names in the folder that are no photos


def list_photos(folder: Path) -> Listing:
    """Hidden files are passed over. One with no suffix counts as a photo."""
    with reading(folder):
        entries = sorted(
            (path for path in folder.iterdir() if not path.name.startswith(".")), key=lambda path: path.name
        )
    is_photo = {path: path.suffix.lower().strip() in {"", *_PICTURES} and not path.is_dir() for path in entries}
    photos = [path for path in entries if is_photo[path]]
    if not photos:
        raise UserError(f"There are no photos directly in {folder}.")
    if len(photos) > MAX_BATCH:
        raise UserError(f"{folder} has {len(photos)} photos, and a batch takes at most {MAX_BATCH}: split it.")
    stems, taken, named = Counter(_key(path.stem) for path in photos), {REPORT, CONTACT_SHEET}, {}
    for path in photos:
        wanted = path.stem if stems[_key(path.stem)] == 1 else path.name
        names = chain([wanted], (f"{wanted[:60]}-{number}" for number in count(2)))
        name = next(name for name in names if _key(name) not in taken)
        taken.add(_key(name))
        named[name] = path
    return Listing(named, [path.name for path in entries if not is_photo[path]])


def _key(name: str) -> str:
    """Names that some file system takes for one."""
    return unicodedata.normalize("NFC", name).casefold().rstrip(" .")
