"""An edited subject, and the files that it makes."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from nerf_diffusion import options
from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, PHOTO
from nerf_diffusion.api.output import ExpressionSource, Output, frame_size
from nerf_diffusion.api.result import frame_files, write_landmarks, write_photo_view, write_run, write_views
from nerf_diffusion.api.shots import AnyShots
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.api.views import HeadViews
from nerf_diffusion.editing.sampling import denoises
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.media.cameras import save_transforms
from nerf_diffusion.media.folder import result_folder
from nerf_diffusion.media.pictures import save_picture
from nerf_diffusion.model import Model
from nerf_diffusion.options import option
from nerf_diffusion.progress import Progress, silent

_log = logging.getLogger(__name__)


class Head(HeadViews):
    """Made by `Studio.edit`. A baked head has been sampled already; in `paper` mode each view is sampled when asked."""

    def __init__(
        self,
        model: Model,
        subject: Subject,
        settings: Settings,
        progress: Progress,
        describe_model: Callable[[bool], dict[str, Any]],
    ) -> None:
        super().__init__(model, subject, settings, progress)
        self._describe_model = describe_model

    def glb(
        self,
        expression: ExpressionSource = "",
        motion: str | Path | None = None,
        fps: int | None = None,
        triangles: int | None = None,
    ) -> bytes:
        """The textured head as binary glTF, with its rig if it has one, and the motion as an animation."""
        return self._glb(Output(mesh=True, expression=expression, motion=motion, fps=fps, triangles=triangles))

    def _glb(self, output: Output) -> bytes:
        from nerf_diffusion.export.glb import glb

        shots, motion = self.shots(output), output.loaded_motion
        first = next(iter(shots)).pose
        # A version 1 head is fitted anew to get a rig, so it keeps its own shape unless it has to move.
        rigged = self.person is not None and (self.person.identity is not None or first is not None)
        head = self.rig if rigged else self.surface
        assert head is not None
        return glb(
            head,
            self.subject.real,
            pose=self.pose(output.expression) if motion else first,
            motion=(shot.pose or Pose() for shot in shots) if motion else None,
            fps=output.frame_rate,
            loops=bool(motion and motion.loops),
            triangles=output.triangles,
        )

    def save(self, folder: str | Path, output: Output | None = None, overwrite: bool = False) -> None:
        """Write what `generate` writes. If this fails or is interrupted, the folder is left as it was."""
        output = output or Output()
        shots = self.shots(output)
        if self.settings.keep_background and output.background != DEFAULT_BACKGROUND:
            _log.warning(f"{option('background')} changes nothing here: each sample keeps its own.")
        inputs = (*self.subject.inputs, *output.inputs)
        with result_folder(options.path("folder", folder), overwrite, inputs) as staged:
            self.write(staged, shots, output)

    def write(
        self,
        folder: Path,
        cameras: AnyShots | Sequence[Camera],
        output: Output,
        *,
        video: bool = True,
        subject: bool = True,
        annotate: Callable[[Path], Sequence[Mapping[str, Any]]] | None = None,
        facts: Mapping[str, object] | None = None,
    ) -> None:
        """Fill an empty folder, with none of `save`'s protection.

        `annotate` may add files once the frames are written, and gives more keys for each frame of `transforms.json`.
        `facts` are more keys for `run.json`.
        """
        shots, size = self.as_shots(cameras), frame_size(output.size)
        if output.in_photo:
            save_picture(folder / "edited.png", self.in_photo(output.expression), from_photo=True)
        if output.mesh:
            (folder / "head.glb").write_bytes(self._glb(output))
        progress = self._progress if self.surface else silent  # sampling each view reports its own steps
        write_views(folder, self, shots, output, video, progress)
        if output.depth:
            write_landmarks(folder, self, shots, size)
        files: list[dict[str, Any]] = [frame_files(index, output.depth) for index in range(len(shots))]
        if annotate:
            files = [own | dict(more) for own, more in zip(files, annotate(folder), strict=True)]
        photo_view = write_photo_view(folder, self, output)
        save_transforms(folder / "transforms.json", [shot.camera for shot in shots], size, files, photo_view)
        if subject:
            self.subject.save(folder / "subject.safetensors", output.background == PHOTO or None)
        write_run(folder, {**self._record(output), **(facts or {})})

    def _record(self, output: Output) -> dict[str, object]:
        model = self._describe_model(denoises(self.model, self.settings))
        model["parts"] |= {"projector": dict(self.subject.read_with)} if self.subject.read_with else {}
        return {
            "model": model,
            "subject": dict(self.subject.origin),
            "settings": asdict(self.settings),
            "reading": self.reading,
            "skipped": list(self.outcome.skipped),
            "small_talk": list(self.outcome.small_talk),
            "output": output.record(),
        }
