"""Open what the studio saved: a subject file, or the zip of a whole result."""

import zipfile
import zlib
from pathlib import PurePosixPath
from typing import IO, Any

from nerf_diffusion.animation.expression import parse_expression
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import RUN_FILE, RUN_VERSION
from nerf_diffusion.storage import read_json
from nerf_diffusion.web.uploads import MAX_UPLOAD_BYTES, THAT_FILE, Upload

MAX_ZIP_BYTES = 2**30

_SUBJECT_FILE = "subject.safetensors"
_MAX_RUN_BYTES = 8 * 2**20
_SETTINGS = ("prompt", "noise_seed", "prompt_weight")
_BOUNDED = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # zipfile unpacks other methods past the size that is asked for
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)


def open_saved(file: IO[bytes]) -> tuple[Upload, dict[str, Any]]:
    """The subject file, and the edit that was saved with it as fields of a `Wish`. Nothing else is unpacked."""
    file.seek(0)
    if not (start := file.read(MAX_UPLOAD_BYTES + 1)).startswith((b"PK\3\4", b"PK\5\6")):
        _check_size(THAT_FILE, len(start), MAX_UPLOAD_BYTES)
        return Upload(start), {}
    try:
        with zipfile.ZipFile(file) as archive:
            # A folder that was zipped again puts its own name in front.
            names = [name for name in archive.namelist() if PurePosixPath(name).name == _SUBJECT_FILE]
            if len(names) != 1:
                count = "more than one" if names else "no"
                raise UserError(f"That zip holds {count} {_SUBJECT_FILE}: choose the zip of one result.")
            subject, beside = _member(archive, names[0], MAX_UPLOAD_BYTES), names[0].replace(_SUBJECT_FILE, RUN_FILE)
            run = _member(archive, beside, _MAX_RUN_BYTES) if beside in archive.namelist() else None
    except _DAMAGE as error:
        raise UserError("That zip is damaged, cut short or locked with a password.") from error
    return subject, _edit(run) if run else {}


def _member(archive: zipfile.ZipFile, name: str, most_bytes: int) -> Upload:
    entry = archive.getinfo(name)
    _check_size(f"That zip's {PurePosixPath(name).name}", entry.file_size, most_bytes)
    if entry.compress_type not in _BOUNDED:
        raise UserError(f"That zip is packed in an unusual way: unpack it, and choose its {_SUBJECT_FILE}.")
    with archive.open(entry) as member:
        return Upload(member.read(entry.file_size))


def _check_size(name: str, size: int, most: int) -> None:
    if size > most:
        raise UserError(f"{name} is over {most // 2**20} MB, so it is not one that the studio saved.")


def _edit(run: Upload) -> dict[str, Any]:
    try:
        with run.on_disk() as path:
            record = read_json(path, "run", RUN_VERSION)
        settings = Settings(**{name: record["settings"][name] for name in _SETTINGS})
        expression = parse_expression(record["output"].get("expression", ""))
    except (UserError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"That zip's {RUN_FILE} is damaged or from a later version: unpack it, and choose its {_SUBJECT_FILE}."
        ) from error
    shapes = dict(expression.values) | ({"neutral": float(expression.relaxed)} if expression.relaxed else {})
    return {name: getattr(settings, name) for name in _SETTINGS} | {"expression": shapes}
