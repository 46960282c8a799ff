"""A turned plate, laid against the rows and columns of a radius map."""

import math

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.priors.compact.plate import Plate

MASK_SIZE = 256
_WIDEST_TURN_RAD = 1.0  # nearer to a profile, a width would be read from almost nothing


class TurnedView:
    def __init__(self, plate: Plate, bare: Tensor, landmarks: Tensor) -> None:
        yaw = math.radians(plate.camera.angles_deg[0])
        self.plate, self.landmarks, self.sign = plate, landmarks, math.copysign(1, yaw)
        self.cos, self.sin = (part(min(abs(yaw), _WIDEST_TURN_RAD)) for part in (math.cos, math.sin))
        self.rows = torch.linspace(-1, 1, len(bare))
        self.height = capsule.points(bare)[:, len(bare) // 2, 1]
        self.chin = float(landmarks[anatomy.CHIN, 1])
        # Each column's azimuth toward the side that shows, and each row's at the two sides of the outline.
        self.around = self.sign * capsule.azimuth(self.rows)
        self.near, self.far = (torch.full_like(self.rows, yaw + side * self.sign * math.pi / 2) for side in (1, -1))
        self.hair = resize(plate.hair, MASK_SIZE)

    def span(self, wide: Tensor, deep: Tensor) -> Tensor:
        """Half of what the plate shows of an ellipse with these half axes."""
        return torch.hypot(wide * self.cos, deep * self.sin)
