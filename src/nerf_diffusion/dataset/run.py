"""Write the people that a dataset lacks."""

import json
import logging
import shutil
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nerf_diffusion import options
from nerf_diffusion.api.output import Output, check_mesh
from nerf_diffusion.dataset.manifest import MANIFEST, Manifest, folder_name, prompt_of
from nerf_diffusion.dataset.settings import RIG_OPTIONS, SURFACE_OPTIONS, DatasetSettings
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import RejectedError, UserError
from nerf_diffusion.media.folder import RUN_FILE, RUN_VERSION, check_writable, is_lost, new_folder, work_beside
from nerf_diffusion.options import option
from nerf_diffusion.progress import silent
from nerf_diffusion.storage import read_json, reading

if TYPE_CHECKING:
    from nerf_diffusion.api.head import Head
    from nerf_diffusion.api.studio import Studio
    from nerf_diffusion.dataset.variation import Variation

_ROUNDING = 2, 0.001  # another machine's pictures may differ by more than so many 255ths in this share of their values
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Maker:
    studio: "Studio"
    folder: Path
    dataset: DatasetSettings
    settings: Settings
    variation: "Variation"

    def head(self, seed: int) -> "Head":
        settings = _with_prompt(self.settings, prompt_of(self.dataset.prompts, seed))
        return self.studio.edit_quietly(self.studio.from_seed(seed, self.dataset.truncation), settings)

    def write(self, seed: int, manifest: Manifest) -> None:
        from nerf_diffusion.dataset.annotations import annotate

        head, dataset = self.head(seed), self.dataset
        shots = self.variation.shots(head, seed)
        with ExitStack() as held, new_folder(self.folder / folder_name(seed)) as staged:
            head.write(
                staged,
                shots,
                self.variation.output(seed),
                video=not dataset.no_video,
                subject=not dataset.no_subject,
                annotate=lambda folder: annotate(folder, head, shots, dataset),
            )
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
        shots, output = self.variation.shots(head, seed), self.variation.output(seed)
        for view in {0, len(shots) - 1}:
            (frame,) = head.render([shot := shots[view]], self.dataset.size)
            behind = head.background(replace(output, background=shot.background or output.background), shot.camera)
            with reading(path := self.folder / folder_name(seed) / f"images/{view:04d}.png"), Image.open(path) as file:
                before, now = np.asarray(file, int), over(frame.rgba, behind)
            if before.shape != now.shape or (np.abs(before - now) > _ROUNDING[0]).mean() > _ROUNDING[1]:
                return False
        return True


def write_dataset(
    studio: "Studio", folder: str | Path, dataset: DatasetSettings, settings: Settings | None = None
) -> int:
    """Write the manifest and the people of this shard that `folder` lacks. Returns how many were written."""
    from nerf_diffusion.dataset.pictures import Pictures
    from nerf_diffusion.dataset.variation import Variation

    folder, settings = options.path("folder", folder), settings or Settings()
    check_writable(folder)
    dataset = _completed(studio, dataset, settings)
    pictures = Pictures(dataset.background) if isinstance(dataset.background, Path) else None
    # Progress counts people, not their steps.
    maker = _Maker(studio.reporting_to(silent), folder, dataset, settings, Variation(dataset, pictures))
    recipe = _recipe(studio, dataset, settings, pictures.fingerprint if pictures else str(dataset.background))
    manifest = Manifest(folder, recipe, dataset.seeds, maker.remakes)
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

    _check_model(studio, dataset, settings)
    limits = studio.model.prior.camera_range.learned
    yaws = dataset.yaw_range or (-limits.yaw_deg, limits.yaw_deg)
    pitches = dataset.pitch_range or (-limits.pitch_deg, limits.pitch_deg)
    view_angles(studio.model.prior, settings, Output(yaw=yaws, pitch=pitches))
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


def _check_model(studio: "Studio", dataset: DatasetSettings, settings: Settings) -> None:
    from nerf_diffusion.priors.base import InParts

    if dataset.mesh:
        check_mesh(settings.consistency)
    for name in (name for name in SURFACE_OPTIONS if getattr(dataset, name)):
        if name in RIG_OPTIONS and not isinstance(prior := studio.model.prior, InParts):
            raise UserError(f"The prior {prior.name} has no rig, so {option(name)} needs the built-in one.")
        if settings.consistency != "baked":
            raise UserError(f"{option(name)} needs {option('consistency', 'baked')}: paper mode has no surface.")


def _recipe(studio: "Studio", dataset: DatasetSettings, settings: Settings, background: str) -> dict[str, Any]:
    """All that a person depends on besides the seed, as it reads back from JSON."""
    from nerf_diffusion.api.provenance import software

    chosen = asdict(settings) | asdict(dataset) | {"background": background}
    for key in ("identities", "first_seed", "shard", "prompt"):
        del chosen[key]
    model = studio.describe(any(_with_prompt(settings, prompt).denoises for prompt in dataset.prompts))
    return json.loads(json.dumps({"software": software(), "model": model, "settings": chosen}))
