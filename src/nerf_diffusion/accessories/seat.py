"""Where a hat sits on a head, and the room that the head needs inside it.

A hat's own frame has its origin in the middle of its band, which is level. Its grids have one column for each spoke.
"""

import math

import torch
from scipy.spatial import ConvexHull
from torch import Tensor

from nerf_diffusion.accessories.patches import turns
from nerf_diffusion.accessories.relief import UP
from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person

AROUND = turns(60) - torch.pi
"""Each spoke's angle from the front, toward the subject's left."""
OUTWARD = torch.stack([AROUND.sin(), torch.zeros_like(AROUND), AROUND.cos()], dim=1)

_BARE_M, _OVER_HAIR_M = 0.0035, (0.0065, 0.014)  # from the skull to the outside of the cloth
_SQUASHED = 0.3  # the share of its height that hair keeps
_BELOW_BAND_M = 0.008  # the skull counts from here, so that its hull holds the origin


class Seat:
    def __init__(self, person: Person, above_brows_m: float, tilt_deg: float) -> None:
        """The band crosses the forehead at that height, and slopes down to the back."""
        cos, sin = math.cos(math.radians(tilt_deg)), math.sin(math.radians(tilt_deg))
        self._axes = torch.tensor([[1, 0, 0], [0, cos, -sin], [0, sin, cos]])
        brows = person.landmarks[anatomy.RIGHT_BROW + anatomy.LEFT_BROW]
        forehead = brows.amax(0) * torch.tensor([0, 1, 1]) + above_brows_m * UP
        skull = Skull.of(person).mesh.vertices
        upper = (skull - forehead) @ self._axes.T
        upper = upper[upper[:, 1] > -_BELOW_BAND_M]
        middle = (upper.amin(0) + upper.amax(0)) / 2 * (1 - UP)
        self._origin = forehead + middle @ self._axes
        self._facets = torch.from_numpy(ConvexHull((upper - middle).numpy()).equations).float()
        hair_m = float((person.hair or person.skin).mesh.vertices[:, 1].max() - skull[:, 1].max())
        least, most = _OVER_HAIR_M
        bald = person.hair is None and person.identity is not None
        self._room_m = _BARE_M if bald else min(max(_SQUASHED * hair_m, least), most)

    def radius(self, directions: Tensor) -> Tensor:
        """How far the cloth is from the origin, at the least, along unit directions [..., 3]: [..., 1]."""
        return 1 / (directions @ (self._facets[:, :3] / (self._room_m - self._facets[:, 3:])).T).amax(-1, keepdim=True)

    def dome(self, elevations: Tensor) -> Tensor:
        """The closest fit, at angles above the band [ring, spoke or 1]: [ring, spoke, 3]."""
        directions = elevations.cos()[..., None] * OUTWARD + elevations.sin()[..., None] * UP
        return directions * self.radius(directions)

    def clear(self, points: Tensor) -> Tensor:
        """With those that would touch the head pushed out."""
        lengths = points.norm(dim=-1, keepdim=True)
        return points * (self.radius(points / lengths) / lengths).clamp_min(1)

    def placed(self, points: Tensor) -> Tensor:
        """In the head's frame."""
        return self._origin + points @ self._axes
