"""What every prior offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera, CameraRange
from nerf_diffusion.geometry.records import Render
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.parts import Person
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.perception.placement import Placement
from nerf_diffusion.progress import Progress

Code = Mapping[str, Tensor]
"""All that a prior needs to show one person, on the CPU. Only that prior reads it; a subject file stores it whole."""


class Prior(Protocol):
    name: str
    licence: str
    fingerprint: str  # a hash of the weights: a trained control is bound to it
    family: str  # a subject is bound to it: the fingerprint, unless codes outlive the weights
    style_size: int
    feature_channels: int
    camera_range: CameraRange

    def camera(self, yaw_deg: float, pitch_deg: float) -> Camera:
        """The prior's own lens and distance, at these angles."""

    def sample(self, seed: int, truncation: float | None = None) -> Code:
        """A new person. Truncation 0 is the average one, 1 the whole spread, and None the prior's default."""

    def blend(self, first: Code, second: Code, share: float) -> Code:
        """The person `share` of the way from the first to the second."""

    def check(self, code: Code) -> None:
        """Raise UserError unless a code read from a file has the tensors that this prior needs."""

    def style(self, code: Code) -> Tensor:
        """The paper's w: [style_size], on the prior's device."""

    def render(self, code: Code, cameras: Sequence[Camera], size: int) -> Render:
        """The paper's c, with colour, depth and alpha, on the prior's device."""

    def image(self, code: Code, cameras: Sequence[Camera], size: int) -> Tensor:
        """The prior's best pictures, over its own background: [view, 3, size, size], on the prior's device."""

    def surface(self, code: Code) -> Surface:
        """The person as a textured surface."""

    def landmarks(self, code: Code) -> Tensor | None:
        """The 468 points of MediaPipe's face mesh in the head frame [468, 3], if the prior knows them."""


@dataclass(frozen=True)
class Subject:
    """One person, unedited."""

    family: str
    code: Code
    seed: int | None = None
    photo_camera: Camera | None = None  # sees the head where the upright photo shows it
    photo_size: tuple[int, int] | None = None  # width and height in pixels
    placement: Placement | None = field(default=None, kw_only=True)  # in that photo; never stored


@runtime_checkable
class InParts(Protocol):
    """An optional part of a prior: its people are built on the head template, so they have a rig."""

    def person(self, code: Code) -> Person:
        """The person whose surface `Prior.surface` gives."""


@runtime_checkable
class PhotoReader(Protocol):
    """An optional part of a prior: from photos to a code."""

    def from_photos(
        self, sightings: Sequence[tuple[Image.Image, FaceBox]], progress: Progress
    ) -> tuple[Subject, list[str]]:
        """The person whose face is marked in each upright RGBA photo, and notes for the user."""
