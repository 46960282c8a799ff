"""Many people from many cameras. A person's files depend on their seed and the settings, and on nothing else."""

import copy
import json
import logging
import os
import random
import re
import shutil
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerf_diffusion.errors import UserError
from nerf_diffusion.media.folder import RUN_FILE, check_writable, new_folder, work_beside
from nerf_diffusion.progress import silent
from nerf_diffusion.storage import PARTIAL_SUFFIX, read_json, write_json, writing
from nerf_diffusion.studio.output import DEFAULT_BACKGROUND, MAX_FRAMES, MAX_SEED, Output, check_mesh, check_number
from nerf_diffusion.views.settings import Settings

if TYPE_CHECKING:
    from nerf_diffusion.studio.studio import Studio

MANIFEST = "manifest.json"
MAX_IDENTITIES = 1_000_000

_VERSION = 1
_log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class DatasetSettings:
    """Who is in a dataset, and how they are seen."""

    identities: int
    """How many people."""
    views: int
    """How many cameras for each person, drawn evenly from the ranges."""
    first_seed: int = 0
    """Person k has this seed plus k."""
    shard: str | None = None
    """I/N: write only every Nth person, starting at I, which counts from 0. Under torchrun it is the rank."""
    yaw_range: Sequence[float] | None = None
    """LOW,HIGH in degrees (the model's whole range)."""
    pitch_range: Sequence[float] | None = None
    """LOW,HIGH in degrees (the model's whole range)."""
    camera_seed: int = 0
    """Another number gives other cameras."""
    prompts: Sequence[str] = ()
    """An edit. Repeat it to give people the edits in turn; an empty one leaves its people unedited."""
    truncation: float | None = None
    """From 0, the average person, to 1, the prior's whole spread."""
    size: int = 512
    """Width and height in pixels."""
    background: str = DEFAULT_BACKGROUND
    """A colour, or 'transparent' for RGBA pictures."""
    mesh: bool = False
    """Also write each person's head.glb."""

    def __post_init__(self) -> None:
        check_number("--identities", self.identities, 1, MAX_IDENTITIES, whole=True)
        check_number("--views", self.views, 1, MAX_FRAMES, whole=True)
        check_number("--first-seed", self.first_seed, 0, MAX_SEED - self.identities + 1, whole=True)
        check_number("--truncation", self.truncation, 0, 1)
        for flag, span in (("--yaw-range", self.yaw_range), ("--pitch-range", self.pitch_range)):
            if span is not None and not (len(span) == 2 and span[0] <= span[1]):
                raise UserError(f"{flag} takes two angles, the lower first, as in {flag}=-10,10.")
        if isinstance(self.prompts, str):
            object.__setattr__(self, "prompts", (self.prompts,))
        Output(size=self.size, background=self.background)
        self.own_seeds()

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + self.identities)

    def own_seeds(self) -> range:
        """Those of this shard."""
        shard = self.shard
        if shard is None:
            shard = f"{os.environ.get('RANK', 0)}/{os.environ.get('WORLD_SIZE', 1)}"
        parts = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", shard)
        if parts is None or int(parts[1]) >= int(parts[2]):
            raise UserError(f"--shard must be I/N with I from 0 to N-1, as in 0/4, not {shard!r}.")
        return self.seeds[int(parts[1]) :: int(parts[2])]


def write_dataset(
    studio: "Studio", folder: str | Path, dataset: DatasetSettings, settings: Settings | None = None
) -> int:
    """Write the manifest and the people of this shard that `folder` lacks. Returns how many were written."""
    from nerf_diffusion.studio.head import cameras_for
    from nerf_diffusion.studio.result import write_result

    folder, settings = Path(folder), settings or Settings()
    check_writable(folder)
    dataset = _completed(studio, dataset, settings)
    _write_manifest(folder, _recipe(studio, dataset, settings), dataset)

    quiet = copy.copy(studio)  # progress counts people, not each one's steps
    quiet.progress = silent
    seeds, written = dataset.own_seeds(), 0
    for done, seed in enumerate(seeds):
        studio.progress("People", done, len(seeds))
        person = folder / _name(seed)
        if (person / RUN_FILE).exists():
            shutil.rmtree(work_beside(person), ignore_errors=True)
            continue
        output = _output(dataset, seed)
        subject = studio.from_seed(seed, dataset.truncation)
        head = quiet.edit(subject, settings=_with_prompt(settings, _prompt(dataset.prompts, seed)))
        if not written and studio.model.prior.landmarks(subject.code) is None:
            _log.warning(f"The prior {studio.model.prior.name} has no landmarks, so no landmarks.json is written.")
        with new_folder(person) as staged:
            write_result(staged, head, cameras_for(studio, output), output)
        written += 1
    studio.progress("People", len(seeds), len(seeds))
    return written


def _name(seed: int) -> str:
    return f"{seed:06d}"


def _prompt(prompts: Sequence[str], seed: int) -> str:
    return prompts[seed % len(prompts)]


def _with_prompt(settings: Settings, prompt: str) -> Settings:
    if prompt.strip():
        return replace(settings, prompt=prompt)
    return replace(settings, prompt="", negative_prompt="", strength=None)


def _completed(studio: "Studio", dataset: DatasetSettings, settings: Settings) -> DatasetSettings:
    """With every default filled in, and checked against the model before anything is written."""
    from nerf_diffusion.views.sampling import settled

    limits = studio.model.prior.camera_range
    yaws = dataset.yaw_range or (-limits.yaw_deg, limits.yaw_deg)
    pitches = dataset.pitch_range or (-limits.pitch_deg, limits.pitch_deg)
    Output(yaw=yaws, pitch=pitches).angles(limits.yaw_deg, limits.pitch_deg)
    if dataset.mesh:
        check_mesh(settings.consistency)
    prompts = dataset.prompts or (settings.prompt,)
    for prompt in prompts:
        settled(studio.model, _with_prompt(settings, prompt))
    return replace(dataset, yaw_range=yaws, pitch_range=pitches, prompts=prompts)


def _output(dataset: DatasetSettings, seed: int) -> Output:
    assert dataset.yaw_range and dataset.pitch_range
    # Python promises that `random()` gives the same numbers for a seed in every release.
    draws = random.Random(f"cameras {dataset.camera_seed} {seed}")
    spans = (dataset.yaw_range, dataset.pitch_range)
    views = [[low + (high - low) * draws.random() for low, high in spans] for _ in range(dataset.views)]
    yaws, pitches = zip(*sorted(views), strict=True)  # sorted, so that the video sweeps across
    return Output(
        yaw=yaws, pitch=pitches, size=dataset.size, background=dataset.background, mesh=dataset.mesh, depth=True
    )


def _recipe(studio: "Studio", dataset: DatasetSettings, settings: Settings) -> dict[str, Any]:
    """All that a person depends on besides the seed, as it reads back from JSON."""
    chosen = asdict(settings) | asdict(dataset)
    for key in ("identities", "first_seed", "shard", "prompt"):
        del chosen[key]
    model = studio.describe(any(_with_prompt(settings, prompt).denoises for prompt in dataset.prompts))
    return json.loads(json.dumps({"model": model, "settings": chosen}))


def _write_manifest(folder: Path, recipe: dict[str, Any], dataset: DatasetSettings) -> None:
    """List every person asked for so far, finished or not, so that all shards write the same file."""
    from filelock import FileLock

    path, seeds = folder / MANIFEST, set(dataset.seeds)
    if (folder / RUN_FILE).exists():
        raise UserError(f"{folder} already holds a result of generate: choose another folder.")
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            earlier = read_json(path, "dataset", _VERSION) if path.exists() else recipe | {"identities": []}
            _check_same(folder, earlier, recipe)
            listed = {person["seed"] for person in earlier["identities"]}
            if taken := next((name for name in map(_name, seeds - listed) if (folder / name).exists()), None):
                raise UserError(f"{folder / taken} is not part of this dataset: move it, or choose another folder.")
            if seeds <= listed:
                return
            for leftover in folder.glob(f".{MANIFEST}.*{PARTIAL_SUFFIX}"):
                leftover.unlink()
            people = [
                {"seed": seed, "folder": _name(seed), "prompt": _prompt(dataset.prompts, seed)}
                for seed in sorted(seeds | listed)
            ]
            licence = "; ".join(dict.fromkeys(part["licence"] for part in recipe["model"]["parts"].values()))
            write_json(path, "dataset", _VERSION, {**recipe, "licence": licence, "identities": people})


def _check_same(folder: Path, earlier: dict[str, Any], recipe: dict[str, Any]) -> None:
    way_out = "repeat its settings to add to it, or choose another folder"
    for key, value in recipe["settings"].items():
        if (was := earlier["settings"].get(key, value)) != value:
            raise UserError(f"{folder} holds a dataset made with {key} {was!r}, not {value!r}: {way_out}.")
    # Weights are compared by hash, because other machines keep them at other paths.
    before, now = (
        [(part["fingerprint"], part.get("people_hash")) for part in side["model"]["parts"].values()]
        for side in (earlier, recipe)
    )
    if before != now:
        raise UserError(f"{folder} holds a dataset made with other weights: {way_out}.")
