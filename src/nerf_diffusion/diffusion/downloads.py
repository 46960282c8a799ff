"""Published models, from a folder or the Hugging Face hub. Each is checked, and its size announced, first."""

import logging
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import DryRunError, LocalEntryNotFoundError
from huggingface_hub.utils import disable_progress_bars, filter_repo_objects

from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import downloading

_log = logging.getLogger(__name__)
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_HALF = "fp16"


@dataclass(frozen=True)
class Download:
    source: str  # a folder or a hub id
    configs: tuple[str, ...]  # patterns of the small files
    weights: Callable[[Path], list[str]]  # from a folder with those: each network's file, without its suffixes
    usual_gb: float  # for when the hub cannot be asked
    halves: bool = False  # whether fp16 files will do


@dataclass(frozen=True)
class Fetched:
    folder: Path
    variant: str | None = None  # as diffusers names the files that are there
    revision: str | None = None  # the hub's commit


@dataclass(frozen=True)
class _Choice:
    fetched: Fetched
    files: list[str]
    size: int = 0  # of those that are not here yet


def fetch(*downloads: Download) -> list[Fetched]:
    """What is in the cache already works offline."""
    for item in downloads:
        if not Path(item.source).is_dir() and (Path(item.source).exists() or not _HUB_ID.fullmatch(item.source)):
            raise UserError(f"{item.source} is neither a diffusers folder nor a hub id such as OWNER/REPOSITORY.")
    choices = {
        item: _local(item, Path(item.source)) if Path(item.source).is_dir() else _on_hub(item) for item in downloads
    }
    if lacking := [item for item, choice in choices.items() if choice is None]:
        raise UserError(
            f"Cannot download {', '.join(item.source for item in lacking)} (about "
            f"{sum(item.usual_gb for item in lacking):.1f} GB, once): check the name and the connection, "
            "or give a local folder."
        )
    found = {item: choice for item, choice in choices.items() if choice}
    if wanted := {item: choice for item, choice in found.items() if choice.size}:
        total, names = sum(choice.size for choice in wanted.values()), ", ".join(item.source for item in wanted)
        _log.warning("Downloading %.1f GB, once, from %s on the Hugging Face hub.", total / 1e9, names)
    for item, choice in wanted.items():
        with downloading(item.source):
            snapshot_download(item.source, revision=choice.fetched.revision, allow_patterns=choice.files)
    return [found[item].fetched for item in downloads]


def _patterns(stem: str, variant: str | None) -> list[str]:
    """One file, or shards."""
    stem += f".{variant}" if variant else ""
    return [f"{stem}.safetensors", f"{stem}-*-of-*.safetensors"]


def _complete_sets(item: Download, folder: Path, names: Collection[str]) -> dict[str | None, list[str]]:
    """The files of each variant that has every network, the better one first. Raises UserError if none has."""
    stems, sets = item.weights(folder), {}
    for variant in (_HALF, None) if item.halves else (None, _HALF):
        files = [list(filter_repo_objects(names, allow_patterns=_patterns(stem, variant))) for stem in stems]
        if all(files):
            sets[variant] = [name for each in files for name in each]
    if not sets:
        missing = next(
            stem for stem in stems if not any(filter_repo_objects(names, allow_patterns=_patterns(stem, None)))
        )
        raise UserError(f"Cannot open {item.source}: it has no {missing}.safetensors, and no other format is read.")
    return sets


def _local(item: Download, folder: Path, revision: str | None = None) -> _Choice:
    names = [path.relative_to(folder).as_posix() for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth)]
    variant, files = next(iter(_complete_sets(item, folder, names).items()))
    return _Choice(Fetched(folder, variant, revision), files)


def _on_hub(item: Download) -> _Choice | None:
    """Fetches the small files alone. None if the model is neither in the cache nor within reach."""
    with downloading(item.source), disable_progress_bars():
        try:
            listed = {
                file.filename: file
                for file in snapshot_download(item.source, allow_patterns="*.safetensors", dry_run=True)
            }
        except DryRunError:
            listed = None
        try:
            folder = Path(
                snapshot_download(item.source, allow_patterns=list(item.configs), local_files_only=listed is None)
            )
        except LocalEntryNotFoundError:
            return None
    if listed is None:
        return _local(item, folder, folder.name)
    choices = [
        _Choice(
            Fetched(folder, variant, folder.name),
            files,
            sum((listed[name].file_size or 0) * listed[name].will_download for name in files),
        )
        for variant, files in _complete_sets(item, folder, listed).items()
    ]
    # Whole-precision files that are here already serve for half precision too.
    return next((choice for choice in choices if not choice.size and item.halves), choices[0])
