"""Write the people that a dataset lacks."""

import json
import logging
import random
import shutil
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerf_diffusion import options
from nerf_diffusion.api.backgrounds import background_colour
from nerf_diffusion.api.output import Output, check_mesh
from nerf_diffusion.dataset.manifest import MANIFEST, Manifest, folder_name, prompt_of
from nerf_diffusion.dataset.settings import DatasetSettings
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import RejectedError
from nerf_diffusion.media.folder import RUN_FILE, RUN_VERSION, check_writable, is_lost, new_folder, work_beside
from nerf_diffusion.progress import silent
from nerf_diffusion.storage import read_json, reading

if TYPE_CHECKING:
    from nerf_diffusion.api.head import Head
    from nerf_diffusion.api.studio import Studio

_ROUNDING = 2, 0.001  # another machine's pictures may differ by more than so many 255ths in this share of their values
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Maker:
    studio: "Studio"
    folder: Path
    dataset: DatasetSettings
    settings: Settings

    def head(self, seed: int) -> "Head":
        settings = _with_prompt(self.settings, prompt_of(self.dataset.prompts, seed))
        return self.studio.edit_quietly(self.studio.from_seed(seed, self.dataset.truncation), settings)

    def write(self, seed: int, manifest: Manifest) -> None:
        head, output = self.head(seed), _output(self.dataset, seed)
        with ExitStack() as held, new_folder(self.folder / folder_name(seed)) as staged:
            head.write(staged, head.cameras(output), output)
            if head.outcome.skipped:
                manifest.label(seed, prompt=head.outcome.prompt)
            if manifest.due:
                held.enter_context(manifest.saved())

    def remakes(self, seed: int) -> bool:
        """Whether a finished person's outermost views come out again."""
        import numpy as np
        from PIL import Image

        from nerf_diffusion.media.pictures import over

        head = self.head(seed)
        cameras = head.cameras(_output(self.dataset, seed))
        for view in {0, len(cameras) - 1}:
            (frame,) = head.render([cameras[view]], self.dataset.size)
            with reading(path := self.folder / folder_name(seed) / f"images/{view:04d}.png"), Image.open(path) as file:
                before, now = np.asarray(file, int), over(frame.rgba, background_colour(self.dataset.background))
            if before.shape != now.shape or (np.abs(before - now) > _ROUNDING[0]).mean() > _ROUNDING[1]:
                return False
        return True


def write_dataset(
    studio: "Studio", folder: str | Path, dataset: DatasetSettings, settings: Settings | None = None
) -> int:
    """Write the manifest and the people of this shard that `folder` lacks. Returns how many were written."""
    folder, settings = options.path("folder", folder), settings or Settings()
    check_writable(folder)
    dataset = _completed(studio, dataset, settings)
    maker = _Maker(studio.reporting_to(silent), folder, dataset, settings)  # progress counts people, not their steps
    manifest = Manifest(folder, _recipe(studio, dataset, settings), dataset.seeds, maker.remakes)
    seeds, written, hairless = dataset.own_seeds(), 0, 0
    try:
        for done, seed in enumerate(seeds):
            studio.progress("People", done, len(seeds))
            if seed in manifest.rejected:
                continue
            if (run := _finished(folder / folder_name(seed))) is None:
                try:
                    maker.write(seed, manifest)
                except RejectedError:
                    manifest.label(seed, folder=None, skipped="The safety checker rejected a picture.")
                    _log.warning(f"The safety checker rejected a picture of seed {seed}, who was skipped.")
                    continue
                written, run = written + 1, _finished(folder / folder_name(seed))
            if run and run.get("skipped"):
                manifest.label(seed, prompt=", ".join(edit for edit in run["reading"] if edit not in run["skipped"]))
                hairless += 1
    except BaseException:
        if manifest.behind:
            with manifest.saved():
                pass
        raise
    with manifest.saved():
        studio.progress("People", len(seeds), len(seeds))
    if hairless:
        _log.warning(
            f"Too little hair shows to be dyed on {hairless} of these people. {MANIFEST} labels them as they are."
        )
    return written


def _finished(person: Path) -> dict[str, Any] | None:
    """A person's run.json, if all of their files are there."""
    if is_lost(person / RUN_FILE):
        return None
    run = read_json(person / RUN_FILE, "run", RUN_VERSION)
    if any(is_lost(person / name) for name in run["files"]):
        return None
    shutil.rmtree(work_beside(person), ignore_errors=True)
    return run


def _with_prompt(settings: Settings, prompt: str) -> Settings:
    if prompt.strip():
        return replace(settings, prompt=prompt)
    return replace(settings, prompt="", negative_prompt="", strength=None)


def _completed(studio: "Studio", dataset: DatasetSettings, settings: Settings) -> DatasetSettings:
    """With every default filled in, and checked against the model before anything is written."""
    from nerf_diffusion.api.viewpoints import view_angles
    from nerf_diffusion.editing.notes import ignored
    from nerf_diffusion.editing.sampling import settled

    limits = studio.model.prior.camera_range.learned
    yaws = dataset.yaw_range or (-limits.yaw_deg, limits.yaw_deg)
    pitches = dataset.pitch_range or (-limits.pitch_deg, limits.pitch_deg)
    view_angles(studio.model.prior, settings, Output(yaw=yaws, pitch=pitches))
    if dataset.mesh:
        check_mesh(settings.consistency)
    prompts = dataset.prompts or (settings.prompt,)
    fullest = replace(settings, prompt=max(prompts, key=lambda prompt: len(prompt.strip())))
    for each in (fullest, *(_with_prompt(settings, prompt) for prompt in prompts)):
        settled(studio.model, each)
    studio.warn_of_idle_arguments(fullest.denoises)
    for note in ignored(studio.model, fullest):
        _log.warning(note)
    if studio.model.prior.landmarks(studio.from_seed(dataset.first_seed).code) is None:
        _log.warning(f"The prior {studio.model.prior.name} has no landmarks, so no landmarks.json is written.")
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
    from nerf_diffusion.api.provenance import software

    chosen = asdict(settings) | asdict(dataset)
    for key in ("identities", "first_seed", "shard", "prompt"):
        del chosen[key]
    model = studio.describe(any(_with_prompt(settings, prompt).denoises for prompt in dataset.prompts))
    return json.loads(json.dumps({"software": software(), "model": model, "settings": chosen}))
