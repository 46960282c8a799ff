"""A subject with an edit, seen from any camera."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from nerf_diffusion import options
from nerf_diffusion.api.output import DEFAULT_BACKGROUND, Output, background_colour, check_mesh
from nerf_diffusion.api.result import write_result
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.editing.baked import bake
from nerf_diffusion.editing.notes import outcome
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.media.folder import result_folder
from nerf_diffusion.media.pictures import over
from nerf_diffusion.options import number, option
from nerf_diffusion.rendering.raster import draw

if TYPE_CHECKING:
    from nerf_diffusion.api.studio import Studio

_log = logging.getLogger(__name__)


class Head:
    """Made by `Studio.edit`. A baked head has been sampled already; in `paper` mode each view is sampled when asked."""

    def __init__(self, studio: "Studio", subject: Subject, settings: Settings) -> None:
        self.studio, self.subject, self.settings = studio, subject, settings
        self.outcome = outcome(studio.model, subject.code, settings.prompt)
        self._sampled = replace(settings, prompt=self.outcome.prompt) if self.outcome.skipped else settings
        self.surface: Surface | None = None
        if settings.consistency == "baked":
            self.surface = bake(studio.model, subject, self._sampled, studio.progress)

    @property
    def reading(self) -> list[str]:
        """The edits that the prompt was read as."""
        return list(self.outcome.reading)

    @property
    def notes(self) -> list[str]:
        """What the user should know about the edit."""
        return self.outcome.notes

    def picture(
        self, yaw: float = 0, pitch: float = 0, size: int = 512, background: str = DEFAULT_BACKGROUND
    ) -> Image.Image:
        """One view: RGB, or RGBA if the background is "transparent"."""
        (frame,) = self.frames(Output(yaw=yaw, pitch=pitch, size=size, background=background))
        return Image.fromarray(over(frame.rgba, background_colour(background)))

    def frames(self, output: Output) -> Iterable[Frame]:
        """The views of `output` one at a time, each as the arrays `rgba` and `depth`."""
        return self.render(cameras_for(self.studio, output), output.size)

    def render(self, cameras: Sequence[Camera], size: int) -> Iterable[Frame]:
        """Views through any cameras, whose range is not checked."""
        size = number("size", size, 1, whole=True)
        if (surface := self.surface) is not None:
            return in_order(lambda camera: draw(surface, camera, size), cameras, size)
        return sample_views(self.studio.model, self.subject, cameras, size, self._sampled, self.studio.progress)

    def glb(self) -> bytes:
        """The textured head as binary glTF."""
        from nerf_diffusion.media.mesh import glb

        check_mesh(self.settings.consistency)
        assert self.surface is not None
        return glb(self.surface, self.subject.real)

    def save(self, folder: str | Path, output: Output | None = None, overwrite: bool = False) -> None:
        """Write what `generate` writes. If this fails or is interrupted, the folder is left as it was."""
        output = output or Output()
        cameras = cameras_for(self.studio, output)
        if self.settings.keep_background and output.background != DEFAULT_BACKGROUND:
            _log.warning(f"{option('background')} changes nothing here: each sample keeps its own.")
        with result_folder(options.path("folder", folder), overwrite, self.subject.inputs) as staged:
            write_result(staged, self, cameras, output)


def cameras_for(studio: "Studio", output: Output) -> list[Camera]:
    """Raises UserError for an angle outside the model's range."""
    prior = studio.model.prior
    limits = prior.camera_range
    return [prior.camera(yaw, pitch) for yaw, pitch in output.angles(limits.yaw_deg, limits.pitch_deg)]
