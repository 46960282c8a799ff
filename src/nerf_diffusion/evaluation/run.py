"""Score every row, and write the result."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from nerf_diffusion.api.provenance import parts, software
from nerf_diffusion.diffusion.hardware import pick_device
from nerf_diffusion.errors import RejectedError, UserError
from nerf_diffusion.evaluation import comparisons, figure
from nerf_diffusion.evaluation.folders import portraits_in, square_picture, turns_in
from nerf_diffusion.evaluation.methods import Method, open_methods
from nerf_diffusion.evaluation.report import table
from nerf_diffusion.evaluation.scores import Score, Turn, score, summarise
from nerf_diffusion.evaluation.settings import EvaluationSettings
from nerf_diffusion.media.folder import check_unchanged, check_writable
from nerf_diffusion.media.pictures import save_picture
from nerf_diffusion.metrics import frechet
from nerf_diffusion.metrics.identity import Embedder
from nerf_diffusion.options import option
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.storage import atomic_file, hash_files, read_json, write_json

METRICS_FILE, TABLE_FILE, FIGURE_FILE = "metrics.json", "metrics.md", "figure.png"
_KIND, _VERSION = "metrics", 2

_log = logging.getLogger(__name__)


@dataclass
class _Tally:
    """A row so far."""

    scores: list[Score] = field(default_factory=list)
    strips: list[Image.Image] = field(default_factory=list)
    features: list[np.ndarray] = field(default_factory=list)


@dataclass(frozen=True)
class _Scorer:
    embedder: Embedder
    extractor: frechet.Extractor | None

    def add(self, tally: _Tally, turn: Turn, unedited: Sequence[np.ndarray]) -> None:
        tally.scores.append(score(turn, self.embedder))
        if len(tally.strips) < figure.PEOPLE:
            tally.strips.append(figure.strip(turn.pictures))
        if self.extractor and unedited:
            tally.features.append(self.extractor.features(unedited))

    def row(self, tally: _Tally, reference: np.ndarray | None) -> dict[str, Any]:
        row = summarise(tally.scores)
        if self.extractor and reference is not None and tally.features:
            made = np.concatenate(tally.features)
            row |= {self.extractor.key: frechet.frechet_distance(made, reference), "frechet_pictures": len(made)}
        return row


def evaluate(settings: EvaluationSettings, progress: Progress = silent) -> dict[str, Any]:
    """Write metrics.json, metrics.md and figure.png, and return what the first holds."""
    out = settings.out
    _check_destination(out, settings.overwrite)
    portraits = portraits_in(settings.real) if settings.real else None
    given = turns_in(settings.frames) if settings.frames else []
    embedder = Embedder()
    methods = open_methods(settings) if settings.rows or not given else {}
    for name in settings.unused:
        _log.warning(f"{option(name)} changes nothing here: no row that is scored uses it.")
    to_prior = not portraits and {"prior", "controlnet"} <= methods.keys() and settings.baseline is not None
    extractor = {"dinov2": frechet.dinov2, "inception": frechet.inception}[settings.extractor]
    scorer = _Scorer(embedder, extractor(pick_device(settings.device)) if portraits or to_prior else None)

    # The user's files go first: a damaged one should not end the run after hours of sampling.
    reference = _read_real(portraits, scorer, settings.size, progress) if portraits else None
    tallies = {"frames": _score_files(given, scorer, settings.size, progress)} if given else {}
    noisy = {name: replace(method, new_noise=True) for name, method in methods.items() if name in comparisons.PAPER}
    shared, fresh, skipped = _score_people((methods, noisy), scorer, settings, progress)
    tallies |= shared
    if to_prior:
        reference = np.concatenate(tallies["prior"].features)

    rows = {name: scorer.row(tally, reference) for name, tally in tallies.items()}
    noisy_rows = {name: scorer.row(tally, None) for name, tally in fresh.items()}
    if "prior" in rows:
        for row in (*(rows[name] for name in methods), *noisy_rows.values()):
            row |= comparisons.against_prior(row, rows["prior"])
    sampled = {name: method.settings for name, method in methods.items() if method.settings}
    sampling = next(iter(sampled.values()), None)
    for name, each in sampled.items():
        rows[name]["guidance"] = each.guidance
    result = {
        "rows": rows,
        "orderings": comparisons.orderings(rows),
        "new_noise": {"rows": noisy_rows, "orderings": comparisons.orderings(noisy_rows)},
        "skipped": skipped,
        "embedder": embedder.name,
        "real": None
        if reference is None or scorer.extractor is None
        else {"extractor": scorer.extractor.name, "pictures": len(reference), "prior": to_prior},
        "sampling": sampling and {"guidance": sampling.guidance, "steps": sampling.steps},
        "software": software(),
        "models": {name: _describe(method) for name, method in methods.items()},
        "settings": {
            name: str(value) if isinstance(value, Path) else value for name, value in asdict(settings).items()
        },
    }
    _check_destination(out, settings.overwrite)
    with atomic_file(out / FIGURE_FILE) as picture, atomic_file(out / TABLE_FILE) as text:
        save_picture(picture, figure.figure({name: each.strips for name, each in tallies.items()}), bool(given))
        text.write_text(table(result), encoding="utf-8")
        hashes = {FIGURE_FILE: hash_files([picture]), TABLE_FILE: hash_files([text])}
        write_json(out / METRICS_FILE, _KIND, _VERSION, result | {"sha256": hashes})
    return result


def _check_destination(out: Path, overwrite: bool) -> None:
    check_writable(out)
    present = [name for name in (TABLE_FILE, FIGURE_FILE) if (out / name).exists()]
    if (out / METRICS_FILE).exists():
        earlier = read_json(out / METRICS_FILE, _KIND, _VERSION)  # another program's file is never replaced
        if not overwrite:
            raise UserError(f"{out} already holds an evaluation: choose another folder, or pass --overwrite.")
        check_unchanged(out / METRICS_FILE, earlier, present)
    elif present:
        raise UserError(f"{out / present[0]} is not part of an earlier evaluation: move it, or choose another folder.")


def _ends_and_middle(items: Sequence[Any]) -> list[Any]:
    return [items[0], items[len(items) // 2], items[-1]]


def _read_real(paths: list[Path], scorer: _Scorer, size: int, progress: Progress) -> np.ndarray:
    def pictures() -> Iterator[np.ndarray]:
        for index, path in enumerate(paths):
            yield square_picture(path, size)
            progress("Reading the real pictures", index + 1, len(paths))

    assert scorer.extractor is not None
    return scorer.extractor.features(pictures())


def _score_files(turns: list[list[Path]], scorer: _Scorer, size: int, progress: Progress) -> _Tally:
    tally = _Tally()
    for done, paths in enumerate(turns):
        progress("Scoring the given frames", done, len(turns))
        turn = Turn([square_picture(path, size) for path in paths])
        scorer.add(tally, turn, _ends_and_middle(turn.pictures))
    return tally


def _score_people(
    groups: tuple[dict[str, Method], dict[str, Method]],
    scorer: _Scorer,
    settings: EvaluationSettings,
    progress: Progress,
) -> tuple[dict[str, _Tally], dict[str, _Tally], list[int]]:
    """Each group's rows, and the seeds that the safety checker rejected, who are left out of every row."""
    shared, fresh = tallies = [{name: _Tally() for name in group} for group in groups]
    rows = [(group[name], own[name]) for group, own in zip(groups, tallies, strict=True) for name in group]
    skipped: list[int] = []
    for person in range(settings.identities if rows else 0):
        seed = settings.first_seed + person

        def report(*_: object, done: int = person) -> None:
            """Sampling reports through this too, so that a slow model can be cancelled within a person."""
            progress("Scoring people", done, settings.identities)

        report()
        try:
            made = [_views(method, person, settings, scorer.extractor is not None, report) for method, _ in rows]
        except RejectedError:
            skipped.append(seed)
            _log.warning(f"The safety checker rejected a picture of seed {seed}, who was skipped.")
            continue
        for (_, tally), (turn, unedited) in zip(rows, made, strict=True):
            scorer.add(tally, turn, unedited)
    if len(skipped) == settings.identities:
        raise UserError("The safety checker rejected a picture of every person: change the prompt.")
    return shared, fresh, skipped


def _views(
    method: Method, person: int, settings: EvaluationSettings, with_unedited: bool, progress: Progress
) -> tuple[Turn, Sequence[np.ndarray]]:
    """A person's frames, and a few unedited views for the Fréchet distance."""
    seed = settings.first_seed + person
    turn = method.turn(seed, person, settings.yaws_deg, settings.size, progress)
    if not with_unedited or method.new_noise:
        return turn, []
    if method.settings is None or not method.settings.prompt.strip():
        return turn, _ends_and_middle(turn.pictures)
    return turn, method.unedited().turn(
        seed, person, _ends_and_middle(settings.yaws_deg), settings.size, progress
    ).pictures


def _describe(method: Method) -> dict[str, Any]:
    used = parts(method.model, denoised=method.settings is not None)
    return {"name": method.model.name, **{role: part.get("fingerprint") for role, part in used.items()}, "parts": used}
