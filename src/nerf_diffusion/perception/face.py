"""What is read from a photo."""

import math
from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.geometry.camera import Camera


@dataclass(frozen=True)
class FaceBox:
    """A face's centre and its width from cheek to cheek, in the upright photo's pixels."""

    x: float
    y: float
    width: float

    def distance(self, other: "FaceBox") -> float:
        return math.hypot(other.x - self.x, other.y - self.y)

    def is_same(self, other: "FaceBox") -> bool:
        """Whether the two are sightings of one face."""
        return self.distance(other) < min(self.width, other.width) / 2


@dataclass(frozen=True)
class Face:
    """A face with its pose and shape."""

    camera: Camera  # the photo's own, in the photo's widths
    landmarks: Tensor  # [468, 3] in the head frame
    doubt: float = 0.0  # from 0 to 1: how vaguely the landmarks were placed
