"""A subject with an edit, seen from any camera."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from PIL import Image

from nerf_diffusion import options
from nerf_diffusion.api.output import DEFAULT_BACKGROUND, Output, background_colour, check_mesh
from nerf_diffusion.api.result import frame_files, write_photo_view, write_run, write_views
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.api.viewpoints import fitting_zoom, view_angles, zoomed
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.notes import outcome
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.media.cameras import save_landmarks, save_transforms
from nerf_diffusion.media.folder import result_folder
from nerf_diffusion.media.pictures import over
from nerf_diffusion.model import Model
from nerf_diffusion.options import number, option
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.rendering.raster import draw

_log = logging.getLogger(__name__)


class Head:
    """Made by `Studio.edit`. A baked head has been sampled already; in `paper` mode each view is sampled when asked."""

    def __init__(
        self,
        model: Model,
        subject: Subject,
        settings: Settings,
        progress: Progress,
        describe_model: Callable[[bool], dict[str, Any]],
    ) -> None:
        self.model, self.subject, self.settings = model, subject, settings
        self._progress, self._describe_model = progress, describe_model
        self.outcome = outcome(model, subject.code, settings.prompt)
        self._sampled = replace(settings, prompt=self.outcome.prompt) if self.outcome.skipped else settings
        self.surface: Surface | None = None
        if settings.consistency == "baked":
            self.surface = bake(model, subject, self._sampled, progress)

    @property
    def reading(self) -> list[str]:
        """The edits that the prompt was read as."""
        return list(self.outcome.reading)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the edit."""
        return self.outcome.notes

    @cached_property
    def _zoom(self) -> float:
        """From the unedited head, so that every edit of a subject has the same lens."""
        return fitting_zoom(self.model.prior, self.model.prior.surface(self.subject.code))

    def cameras(self, output: Output) -> list[Camera]:
        """Those of `output`'s views. Raises UserError for an angle outside the model's range."""
        prior = self.model.prior
        return [zoomed(prior.camera(*pair), self._zoom) for pair in view_angles(prior, self.settings, output)]

    def picture(
        self, yaw: float = 0, pitch: float = 0, size: int = 512, background: str = DEFAULT_BACKGROUND
    ) -> Image.Image:
        """One view: RGB, or RGBA if the background is "transparent"."""
        (frame,) = self.frames(Output(yaw=yaw, pitch=pitch, size=size, background=background))
        return Image.fromarray(over(frame.rgba, background_colour(background)))

    def frames(self, output: Output) -> Iterable[Frame]:
        """The views of `output` one at a time, each as the arrays `rgba` and `depth`."""
        return self.render(self.cameras(output), output.size)

    def render(self, cameras: Sequence[Camera], size: int) -> Iterable[Frame]:
        """Views through any cameras, whose range is not checked."""
        size = number("size", size, 1, whole=True)
        if (surface := self.surface) is not None:
            return in_order(lambda camera: draw(surface, camera, size), cameras, size)
        return sample_views(self.model, self.subject, cameras, size, self._sampled, self._progress)

    def glb(self) -> bytes:
        """The textured head as binary glTF."""
        from nerf_diffusion.media.gltf import glb

        check_mesh(self.settings.consistency)
        assert self.surface is not None
        return glb(self.surface, self.subject.real)

    def save(self, folder: str | Path, output: Output | None = None, overwrite: bool = False) -> None:
        """Write what `generate` writes. If this fails or is interrupted, the folder is left as it was."""
        output = output or Output()
        cameras = self.cameras(output)
        if self.settings.keep_background and output.background != DEFAULT_BACKGROUND:
            _log.warning(f"{option('background')} changes nothing here: each sample keeps its own.")
        with result_folder(options.path("folder", folder), overwrite, self.subject.inputs) as staged:
            self.write(staged, cameras, output)

    def write(self, folder: Path, cameras: Sequence[Camera], output: Output) -> None:
        """Fill an empty folder, with none of `save`'s protection. `cameras` are those of `output`."""
        subject, files = self.subject, [frame_files(index, output.depth) for index in range(len(cameras))]
        if output.mesh:
            (folder / "head.glb").write_bytes(self.glb())
        progress = self._progress if self.surface else silent  # sampling each view reports its own steps
        write_views(folder, self.render(cameras, output.size), cameras, files, output, subject.real, progress)
        photo_view = write_photo_view(folder, subject, self.surface, output)
        save_transforms(folder / "transforms.json", cameras, output.size, files, photo_view)
        if output.depth and (landmarks := self.model.prior.landmarks(subject.code)) is not None:
            save_landmarks(folder / "landmarks.json", landmarks, cameras, output.size)
        subject.save(folder / "subject.safetensors")
        model = self._describe_model(self.settings.denoises)
        model["parts"] |= {"projector": dict(subject.read_with)} if subject.read_with else {}
        run: dict[str, object] = {
            "model": model,
            "subject": dict(subject.origin),
            "settings": asdict(self.settings),
            "reading": self.reading,
            "skipped": list(self.outcome.skipped),
            "output": asdict(output),
        }
        write_run(folder, run)
