"""What each frame of a result shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from nerf_diffusion.animation.pose import Pose
from nerf_diffusion.api.backgrounds import BackgroundSource
from nerf_diffusion.geometry.camera import Camera


@dataclass(frozen=True)
class Shot:
    camera: Camera
    pose: Pose | None = None  # None: the person as they are, drawn without the rig
    background: BackgroundSource | None = None  # None: that of the whole result
    lengthening_m: float = 0.0  # of the bust, for a tall frame


@dataclass(frozen=True)
class Shots:
    """Made anew on each pass, since a long motion has too many poses to keep."""

    cameras: Sequence[Camera]
    poses: Callable[[], Iterator[Pose | None]]
    eye_contact: bool
    lengthening_m: float

    def __len__(self) -> int:
        return len(self.cameras)

    def __iter__(self) -> Iterator[Shot]:
        for camera, pose in zip(self.cameras, self.poses(), strict=False):
            held = (pose or Pose()).looking_at(camera.position) if self.eye_contact else pose
            yield Shot(camera, held, lengthening_m=self.lengthening_m)


AnyShots = Shots | Sequence[Shot]
