"""The folder of a result: which files are ours, and how a new result takes the place of an old one."""

import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from nerf_diffusion.errors import UserError
from nerf_diffusion.media.marks import SOFTWARE
from nerf_diffusion.options import option
from nerf_diffusion.storage import PARTIAL_SUFFIX, hash_files, partial_path, read_json, reading, write_json, writing

RUN_FILE = "run.json"
RUN_VERSION = 2

_WORK = f".result{PARTIAL_SUFFIX}"
_JOURNAL = "moves.json"
_COPYING_S = 2  # a copy of a folder gives its files new times, in any order
_FRAME_FOLDERS = ("images", "depth", "masks", "parts", "normals")
_OUR_NAMES = re.compile(
    rf"({'|'.join(_FRAME_FOLDERS)})/\d{{4,}}\.png|turntable\.(mp4|gif|webp|webm)|sheet\.jpg"
    r"|(photo_view|edited)\.png|(run|transforms|landmarks)\.json|subject\.safetensors|head\.glb"
)


def files_in(folder: Path) -> list[str]:
    """Files with names that a result uses, whoever wrote them."""
    paths = [*folder.glob("*"), *(path for name in _FRAME_FOLDERS for path in folder.glob(f"{name}/*"))]
    return sorted(filter(_OUR_NAMES.fullmatch, (path.relative_to(folder).as_posix() for path in paths)))


def check_writable(folder: Path) -> None:
    """Raise UserError unless `folder` can be made and written to. Leaves nothing behind."""
    with writing(folder):
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        if not nearest.is_dir():
            raise UserError(f"Cannot write {folder}: {nearest} is a file, not a folder.")
        # Not a TemporaryFile, which on Windows tries name after name for hours if it is denied.
        probe = partial_path(nearest / "probe")
        try:
            probe.write_bytes(b"\0")
        finally:
            with suppress(OSError):
                probe.unlink()


def file_hashes(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """For a record's `sha256`."""
    return {name: hash_files([folder / name]) for name in names}


def check_unchanged(record: Path, content: Mapping[str, Any], names: Iterable[str]) -> None:
    """Raise UserError if the user has changed any of the files that were written with this record."""
    for name in names:
        file, hashes = record.parent / name, content.get("sha256")
        if isinstance(hashes, dict):
            same = hash_files([file]) == hashes.get(name)
        else:  # version 1 has no hashes. Its files are no newer than their record, and most bear our name.
            with reading(file):
                same = file.stat().st_mtime <= record.stat().st_mtime + _COPYING_S
                same = same and (file.suffix == ".md" or SOFTWARE.encode() in file.read_bytes())
        if not same:
            raise UserError(f"{file} has been changed since it was written: move it, or choose another folder.")


def check_destination(folder: Path, overwrite: bool, inputs: Sequence[Path] = ()) -> list[str]:
    """Raise UserError unless a result may go in `folder`. Returns the files of the result that it would replace.

    `inputs` are the files that the new result is made from.
    """
    check_writable(folder)
    if (folder / _WORK / _JOURNAL).exists():
        with writing(folder), _workplace(folder / _WORK, folder):
            pass  # entering puts back what a killed run had moved
    present, run = files_in(folder), {}
    for source in (source for source in inputs if source.exists()):
        if any((folder / name).exists() and source.samefile(folder / name) for name in present):
            raise UserError(f"{source} is an input, and this result would replace it: choose another folder.")
    if RUN_FILE in present:
        if not overwrite:
            raise UserError(
                f"{folder} already holds a result: choose another folder, or pass {option('overwrite', True)}."
            )
        run = read_json(folder / RUN_FILE, "run", RUN_VERSION)
    if foreign := sorted(set(present) - set(run.get("files", []))):
        raise UserError(f"{folder / foreign[0]} is not part of an earlier result: move it, or choose another folder.")
    check_unchanged(folder / RUN_FILE, run, (name for name in present if name != RUN_FILE))
    return present


@contextmanager
def result_folder(folder: Path, overwrite: bool, inputs: Sequence[Path] = ()) -> Iterator[Path]:
    """Yield an empty folder to fill. Its files move into `folder` only once the block has succeeded."""
    check_destination(folder, overwrite, inputs)
    # Inside the folder, which may be a mount point or the working directory and may hold the user's own files.
    work = folder / _WORK
    with _leaving_no_empty_folder(folder), writing(folder), _workplace(work, folder) as staged:
        yield staged
        names = {"old": check_destination(folder, overwrite, inputs), "new": files_in(staged)}
        write_json(work / _JOURNAL, "journal", 1, names)
        for source, target in _moves(work, folder):
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
        (work / _JOURNAL).unlink()  # the moment at which the new result counts
        _remove_emptied(folder, names["old"])


@contextmanager
def _leaving_no_empty_folder(folder: Path) -> Iterator[None]:
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield
    finally:
        _remove_if_empty(made)


def is_lost(file: Path) -> bool:
    """A crash can leave a file empty."""
    return not file.is_file() or file.stat().st_size == 0


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which takes the name `folder` once the block has succeeded.

    If `folder` is there already, it gains the files that it has lost, and keeps all that it has.
    """
    with _leaving_no_empty_folder(folder.parent), writing(folder), _workplace(work_beside(folder), folder) as staged:
        yield staged
        if not folder.exists():
            staged.rename(folder)
            return
        for name in sorted(files_in(staged), key=RUN_FILE.__eq__):
            if is_lost(folder / name):
                (folder / name).parent.mkdir(exist_ok=True)
                (staged / name).replace(folder / name)


def work_beside(folder: Path) -> Path:
    """Where `new_folder` works. Only a killed process leaves it behind."""
    return folder.with_name(f".{folder.name}{PARTIAL_SUFFIX}")


@contextmanager
def _workplace(work: Path, folder: Path) -> Iterator[Path]:
    """Hold the hidden folder `work` against other runs, and yield an empty folder inside it."""
    from filelock import FileLock, Timeout  # slow to import for a command that only checks its flags

    def clear() -> None:
        _undo(work, folder)
        for name in ("old", "new"):
            shutil.rmtree(work / name, ignore_errors=True)

    work.mkdir(parents=True, exist_ok=True)
    lock = FileLock(work / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise UserError(f"Another run is writing to {folder}: wait for it, or choose another folder.") from error
    try:
        clear()  # after a killed run
        (work / "new").mkdir()
        yield work / "new"
    finally:
        try:
            clear()
        finally:
            lock.release()
        shutil.rmtree(work, ignore_errors=True)


def _moves(work: Path, folder: Path) -> list[tuple[Path, Path]]:
    """The journal's old files out and then its new ones in, so that `run.json` is there only with all the rest."""
    journal = read_json(work / _JOURNAL, "journal", 1)
    old, new = (sorted(filter(_OUR_NAMES.fullmatch, journal[key]), key=RUN_FILE.__eq__) for key in ("old", "new"))
    return [(folder / name, work / "old" / name) for name in reversed(old)] + [
        (work / "new" / name, folder / name) for name in new
    ]


def _undo(work: Path, folder: Path) -> None:
    """Take back whichever of a journal's moves were made. It can itself be interrupted and run again."""
    if (work / _JOURNAL).exists():
        moves = _moves(work, folder)
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                source.parent.mkdir(exist_ok=True)
                target.rename(source)
        (work / _JOURNAL).unlink()
        _remove_emptied(folder, [target.relative_to(folder).as_posix() for _, target in moves])


def _remove_emptied(folder: Path, names: list[str]) -> None:
    _remove_if_empty([folder / name for name in {name.partition("/")[0] for name in names} & set(_FRAME_FOLDERS)])


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
