"""A training run's folder: whose it is, whether a command may resume it, and the parts that it carries."""

import filecmp
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from nerf_diffusion.diffusion.base import Backbone
from nerf_diffusion.diffusion.control import CONTROL_FILE, trained_steps
from nerf_diffusion.diffusion.stable import pipeline_download
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import check_writable
from nerf_diffusion.model import (
    BACKBONE_COPY,
    COMPACT,
    PRIOR_COPY,
    is_compact_backbone,
    is_compact_prior,
    prior_source,
)
from nerf_diffusion.model_file import ModelParts
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.storage import PARTIAL_SUFFIX, atomic_folder, read_json, write_json, writing
from nerf_diffusion.training import checkpoints
from nerf_diffusion.training.settings import StepSettings, TrainingSettings

RUN_FILE = "training.json"
_VERSION = 2
_LOCK = ".lock"
_FREE_TO_CHANGE = ("prior", "backbone", "accumulate", "precision", "gradient_checkpointing", "device")
"""On resuming. The prior and the backbone are compared by fingerprint, so their files may move."""


def check_destination(out: Path) -> None:
    """Raise UserError unless `out` is free or holds a run."""
    check_writable(out)
    others = [path for path in out.glob("*") if path.name != _LOCK and path.suffix != PARTIAL_SUFFIX]
    if others and not (out / RUN_FILE).is_file():
        raise UserError(f"{out} holds other files, and no training run to resume: choose another folder.")


def with_own_copies(settings: TrainingSettings) -> TrainingSettings:
    """A run goes on with the built-in parts that it began with, even after the package has new ones."""
    copies = {"prior": settings.out / PRIOR_COPY, "backbone": settings.out / BACKBONE_COPY}
    own: dict[str, Any] = {
        part: str(copy) for part, copy in copies.items() if getattr(settings, part) == COMPACT and copy.is_dir()
    }
    return replace(settings, **own)


@contextmanager
def claimed(settings: TrainingSettings, prior: Prior, backbone: Backbone) -> Iterator[None]:
    """Hold the folder for this run, having checked that it continues whatever run is there."""
    out = settings.out
    with writing(out):
        out.mkdir(parents=True, exist_ok=True)
        lock = FileLock(out / _LOCK)
        try:
            lock.acquire(blocking=False)
        except Timeout as error:
            raise UserError(f"Another run is training in {out}: wait for it, or choose another folder.") from error
    try:
        _record(
            settings,
            {"prior": prior.fingerprint, "backbone": backbone.fingerprint},
            getattr(backbone, "revision", None),
        )
        with writing(out):
            for left in [*out.glob(f".*{PARTIAL_SUFFIX}"), *out.glob(f"*/.*{PARTIAL_SUFFIX}")]:
                shutil.rmtree(left) if left.is_dir() else left.unlink()
        ModelParts(_stored_prior(settings), _stored_backbone(settings), settings.geometry_only).save(out)
        yield
    finally:
        lock.release()


def resumption(out: Path) -> tuple[int, Path | None]:
    """How many steps a run has had, and the folder with those weights: a checkpoint, or `out` if that is newer."""
    saved = checkpoints.saved(out)
    done, checkpoint = max(saved.items(), default=(0, None))
    if not (out / CONTROL_FILE).exists():
        return done, checkpoint
    steps = trained_steps(out)
    if steps is None:  # version 1 does not say, but its file is a copy of a checkpoint's
        copied = (step for step, path in saved.items() if filecmp.cmp(path / CONTROL_FILE, out / CONTROL_FILE, False))
        steps = next(copied, None)
    if steps is None:
        raise UserError(
            f"{out} holds a trained model, but not its checkpoint, so it cannot go on: choose another folder."
        )
    return (steps, out) if steps > done else (done, checkpoint)


def _record(settings: TrainingSettings, fingerprints: dict[str, str], revision: str | None) -> None:
    out, done = settings.out, resumption(settings.out)[0]
    names = [field.name for field in fields(StepSettings) if field.name not in _FREE_TO_CHANGE]
    chosen = {name: getattr(settings, name) for name in names}
    if (out / RUN_FILE).exists():
        earlier = read_json(out / RUN_FILE, "training", _VERSION)
        for name, value in chosen.items():
            was = earlier.get(name, getattr(StepSettings, name))  # an earlier release had only the default
            if done and was != value:
                raise UserError(
                    f"The run in {out} has --{name.replace('_', '-')} {was}, not {value}: "
                    "repeat its command to resume it, or choose another folder."
                )
        for part, fingerprint in fingerprints.items():
            if earlier.get(part) != fingerprint:
                raise UserError(f"The run in {out} has another {part}: give the original, or choose another folder.")
    if done > settings.steps:
        raise UserError(f"The run in {out} is at step {done} already: raise --steps, or choose another folder.")
    write_json(out / RUN_FILE, "training", _VERSION, fingerprints | chosen | {"backbone_revision": revision})


def _stored_prior(settings: TrainingSettings) -> str:
    source = prior_source(settings.prior)
    if not is_compact_prior(source):
        return source
    from nerf_diffusion.priors.compact.prior import BUILT_IN

    return _copied(BUILT_IN if source == COMPACT else Path(source), settings.out / PRIOR_COPY)


def _stored_backbone(settings: TrainingSettings) -> str:
    source = settings.backbone
    if not is_compact_backbone(source):
        return pipeline_download(source).source
    from nerf_diffusion.diffusion.compact.backbone import BUILT_IN

    return _copied(BUILT_IN if source == COMPACT else Path(source), settings.out / BACKBONE_COPY)


def _copied(source: Path, copy: Path) -> str:
    """The built-in weights change between releases, and a trained model must outlive that."""
    if not copy.exists():
        with atomic_folder(copy) as partial:
            for file in source.iterdir():
                if file.is_file():
                    shutil.copyfile(file, partial / file.name)
    return str(copy)
