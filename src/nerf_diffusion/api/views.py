"""An edited subject, seen from any camera."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property, partial
from itertools import repeat

import numpy as np
from PIL import Image

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.backgrounds import DEFAULT_BACKGROUND, PHOTO, BackgroundSource, background_colour
from nerf_diffusion.api.edited import Edited, rigged
from nerf_diffusion.api.framing import Reach, ShotFraming, crown, lengthened, reach_in_range
from nerf_diffusion.api.output import ExpressionSource, Output, Size, frame_size
from nerf_diffusion.api.shots import AnyShots, Shot, Shots
from nerf_diffusion.api.threads import in_order
from nerf_diffusion.api.viewpoints import check_has_photo, check_shows, view_angles
from nerf_diffusion.editing.paper import sample_views
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.media.pictures import Background, over
from nerf_diffusion.options import option
from nerf_diffusion.priors.base import InParts
from nerf_diffusion.rendering.raster import draw

_FRAMING_FPS = 2  # at which a take is searched for how far it moves the head


class HeadViews(Edited):
    @cached_property
    def _unedited(self) -> Surface:
        return self.model.prior.surface(self.subject.code)

    @cached_property
    def _reach(self) -> Reach:
        """With the unedited head's, so that edits of one subject share a lens unless they need a wider one."""
        edited = [self.surface] if self.surface and self.surface_edited else []
        return reach_in_range(self.model.prior, [self._unedited, *edited])

    def _framing(self, output: Output, first: Camera) -> ShotFraming:
        reach = self._reach
        if (motion := output.loaded_motion) and not motion.loops:
            for pose in motion.poses(_FRAMING_FPS):
                reach |= Reach.of(crown(self.posed(pose), with_fringe=False), [first])
        return ShotFraming.fit(
            self.model.prior.camera(0, 0), self._unedited, reach, output.width / output.height, output.zoom
        )

    def shots(self, output: Output) -> Shots:
        """Each frame's camera and pose. Raises UserError for what the model cannot show."""
        check_shows(self.model, self.settings, output)
        check_has_photo(self.subject, output)
        prior, angles = self.model.prior, view_angles(self.model.prior, self.settings, output)
        framing = self._framing(output, prior.camera(*angles[0]))
        camera = cache(lambda *pair: framing.applied(prior.camera(*pair)))

        def poses() -> Iterator[Pose | None]:
            if motion := output.loaded_motion:
                return motion.poses(output.frame_rate, self.expression(output.expression), len(angles))
            return repeat(self.pose(output.expression))

        return Shots([camera(*pair) for pair in angles], poses, output.eye_contact, framing.lengthening_m)

    def cameras(self, output: Output) -> list[Camera]:
        """Those of `output`'s views. Raises UserError for an angle outside the model's range."""
        return list(self.shots(output).cameras)

    def picture(
        self,
        yaw: float = 0,
        pitch: float = 0,
        size: Size = 512,
        background: BackgroundSource = DEFAULT_BACKGROUND,
        *,
        zoom: float = 1,
        expression: ExpressionSource = "",
        eye_contact: bool = False,
    ) -> Image.Image:
        """One view: RGB, or RGBA if the background is "transparent"."""
        view = partial(Output, yaw=yaw, pitch=pitch, size=size, zoom=zoom, background=background)
        output = view(expression=expression, eye_contact=eye_contact)
        (shot,) = self.shots(output)
        (frame,) = self.render([shot], output.size)
        return Image.fromarray(over(frame.rgba, self.background(output, shot.camera)))

    def frames(self, output: Output) -> Iterable[Frame]:
        """The views of `output` one at a time, each as the arrays `rgba` and `depth`."""
        return self.render(self.shots(output), output.size)

    def render(self, cameras: AnyShots | Sequence[Camera], size: Size) -> Iterable[Frame]:
        """Views through any cameras, whose range is not checked."""
        (width, height), shots = frame_size(size, 1, np.inf), self.as_shots(cameras)
        if self.surface is not None:
            return in_order(partial(self.draw, size=(width, height)), self.ready(shots), width * height)
        if width != height:
            raise UserError(f"Paper mode samples square views: give one {option('size')}.")
        views = [shot.camera for shot in shots]
        return sample_views(self.model, self.subject, views, width, self._sampled, self._progress)

    def as_shots(self, cameras: AnyShots | Sequence[Camera]) -> AnyShots:
        """A camera alone sees the prompt's expression."""
        if isinstance(cameras, Shots):
            return cameras
        return [each if isinstance(each, Shot) else Shot(each, self.pose()) for each in cameras]

    def ready(self, shots: AnyShots) -> Iterator[Shot]:
        """Builds the rig if a shot needs it, before threads would each build their own."""
        for shot in shots:
            _ = shot.pose and self.rig
            yield shot

    def draw(self, shot: Shot, size: tuple[int, int]) -> Frame:
        """Of a baked head."""
        return draw(lengthened(self.posed(shot.pose), shot.lengthening_m), shot.camera, *size)

    def background(self, output: Output, camera: Camera) -> Background:
        """What lies behind the head in a frame with this camera's lens."""
        if not isinstance(source := output.loaded_background, str):
            return np.asarray(source)
        if source == PHOTO:
            return self.subject.backdrop.behind(camera, frame_size(output.size))
        return background_colour(source)

    def in_photo(self, expression: ExpressionSource = "") -> Image.Image:
        """The whole upright photo at its own size, with the edit in place: RGB, or RGBA if it has transparency."""
        from nerf_diffusion.compositing.in_photo import edited_photo

        output, subject, pose = Output(in_photo=True, expression=expression), self.subject, self.pose(expression)
        check_shows(self.model, self.settings, output)
        check_has_photo(subject, output)
        assert subject.photo is not None and subject.photo_camera is not None
        before = self._unedited
        if pose is not None and isinstance(prior := self.model.prior, InParts):
            # The rig has a mesh of its own, and only meshes of one kind can be compared.
            before = rigged(prior.person(subject.code)).posed(Pose()) if self.surface_edited else self.posed(Pose())
        result = edited_photo(subject.photo, subject.photo_camera, subject.placement, before, self.posed(pose))
        return result.convert("RGB") if subject.photo.getchannel("A").getextrema() == (255, 255) else result
