"""Where a photo shows the eyes: the edges of the lids, the irises and so the gaze."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup, patch_of_points
from nerf_diffusion.animation.joints import rotation
from nerf_diffusion.animation.piece import MM
from nerf_diffusion.animation.pose import Angles
from nerf_diffusion.imaging.maps import sample_grid, smoothstep

RADIUS_M = 14 * MM  # of an eyeball
COLUMNS = 25  # along each lid

# Landmarks lie on the lashes and beyond the tear duct, so the eye itself begins inside them.
_UPPER_INSET_M, _LOWER_INSET_M, _CORNER_INSETS_M, _SLIT_M = 0.7 * MM, 0.55 * MM, (0.6 * MM, 1.8 * MM), 0.1 * MM
_IRIS_RADII_M, LIMBUS_M = torch.linspace(4.6, 6.6, 9) * MM, 0.6 * MM
_IRIS_ACROSS_M, _IRIS_UP_M = torch.linspace(-7, 7, 43) * MM, torch.linspace(-2.5, 2.5, 16) * MM
_AHEAD_M = (0.4 * MM, 2.2 * MM)  # where an iris that looks ahead lies: outward and up from the middle of the corners
_IRIS_SPREADS_M, _IRIS_PRIOR = torch.tensor([6, 1.8]) * MM, 0.02
_PITCH_TRUSTED = 0.5  # lids hide the top and bottom of an iris, so its height is the less sure


@dataclass(frozen=True)
class Opening:
    """The edges of the lids as the photo shows them: [column, 2], in the order of +x. They share their ends."""

    upper: Tensor
    lower: Tensor

    @classmethod
    def of(cls, loop: Tensor, side: int) -> "Opening":
        """From an eye's 16 landmarks, which start at its outer corner and go over the top."""
        start, end = loop[[0, 8], 0].sort().values
        first, last = _CORNER_INSETS_M[:: 1 - 2 * side]
        turn = torch.linspace(0, torch.pi, COLUMNS)
        x = torch.lerp(start + first, end - last, (1 - turn.cos()) / 2)
        top, bottom = (
            torch.from_numpy(np.polynomial.Polynomial.fit(lid[:, 0].tolist(), lid[:, 1].tolist(), 4)(x.numpy())).float()
            for lid in (loop[:9], loop.roll(-8, 0)[:9])
        )
        top, bottom = top - _UPPER_INSET_M, bottom + _LOWER_INSET_M
        middle, half = (top + bottom) / 2, ((top - bottom) / 2).clamp_min(_SLIT_M) * (4 * turn.sin()).clamp(0, 1)
        return cls(torch.stack([x, middle + half], dim=1), torch.stack([x, middle - half], dim=1))

    @property
    def centre(self) -> Tensor:
        return self.upper[[0, -1]].mean(0)

    def within(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For points [rows, columns, 2 or more]: their share of the way across and down, and their depth inside."""
        across = (points[..., 0] - self.upper[0, 0]) / (self.upper[-1, 0] - self.upper[0, 0])
        column = (1 - 2 * across).clamp(-1, 1).acos() / torch.pi * 2 - 1
        top, bottom = sample_grid(
            torch.stack([self.upper[:, 1], self.lower[:, 1]])[:, None], F.pad(column[..., None], (0, 1))
        )
        below, above = top - points[..., 1], points[..., 1] - bottom
        return across.clamp(0, 1), (below / (top - bottom).clamp_min(_SLIT_M)).clamp(0, 1), below.minimum(above)


def _ahead(opening: Opening, side: int) -> Tensor:
    return opening.centre + torch.tensor(_AHEAD_M) * torch.tensor([2 * side - 1, 1])


def _iris_scores(closeup: Closeup, opening: Opening, side: int) -> Tensor:
    """How much brighter each circle is outside than inside, where it shows: [radius, up, across]."""
    centres = patch_of_points(_ahead(opening, side), _IRIS_ACROSS_M, _IRIS_UP_M)
    turn = torch.linspace(-1, 0.5, 7)
    spokes = torch.stack([torch.cat([turn.cos(), -turn.cos()]), turn.sin().repeat(2)], dim=1)
    inner, outer = (
        (centres[None, :, :, None] + (_IRIS_RADII_M + step)[:, None, None, None, None] * spokes).flatten(0, 2)
        for step in (-LIMBUS_M, LIMBUS_M)
    )
    contrast = (closeup.colour(outer)[0] - closeup.colour(inner)[0]) / closeup.colour(centres)[0].max().clamp_min(1e-3)
    scores = (contrast * smoothstep(opening.within(outer)[2], -LIMBUS_M, LIMBUS_M)).mean(1)
    unusual = ((centres - _ahead(opening, side)) / _IRIS_SPREADS_M).square().sum(-1)
    return scores.view(-1, *centres.shape[:2]) - _IRIS_PRIOR * unusual


@dataclass(frozen=True)
class Irises:
    centres: Tensor  # [2, 2], as the photo shows them
    radius_m: float
    gaze: Angles  # that both share

    @classmethod
    def find(cls, closeup: Closeup, openings: Sequence[Opening]) -> "Irises":
        scores = torch.stack([_iris_scores(closeup, opening, side) for side, opening in enumerate(openings)])
        best, places = scores.flatten(2).max(2)
        size = best.sum(0).argmax()
        shifts = patch_of_points(torch.zeros(2), _IRIS_ACROSS_M, _IRIS_UP_M).flatten(0, 1)[places[:, size]]
        yaw, pitch = (shifts.mean(0) / RADIUS_M).asin().rad2deg().tolist()
        centres = torch.stack([_ahead(opening, side) for side, opening in enumerate(openings)]) + shifts
        return cls(centres, float(_IRIS_RADII_M[size]), Angles(yaw, _PITCH_TRUSTED * pitch))

    def beyond(self, side: int, points: Tensor) -> Tensor:
        """0 for points [..., 2 or more] on an iris, and 1 for those clear of it."""
        return smoothstep((points[..., :2] - self.centres[side]).norm(dim=-1) - self.radius_m, 0, 2 * LIMBUS_M)

    def pivot(self, side: int) -> Tensor:
        """Where the eyeball's centre lies, seen from the front."""
        return self.centres[side] - RADIUS_M * rotation(self.gaze)[:2, 2]
