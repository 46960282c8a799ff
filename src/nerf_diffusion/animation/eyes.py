"""Whole eyeballs, completed from the little of each that shows between the lids."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup, patch_of_points
from nerf_diffusion.animation.expression import NAMES, SIDES, shape_numbers
from nerf_diffusion.animation.joints import rotation
from nerf_diffusion.animation.piece import MM, Piece, mean_colour, shadow
from nerf_diffusion.animation.pose import Angles
from nerf_diffusion.head.rig import rotated
from nerf_diffusion.imaging.maps import luminance, sample_grid, smoothstep

RADIUS_M = 13.5 * MM
COLUMNS = 25  # along each lid
LOOKS = {"eyeLookIn": Angles(30), "eyeLookOut": Angles(-30), "eyeLookUp": Angles(0, 20), "eyeLookDown": Angles(0, -25)}
"""How far each shape turns the right eye."""

# Landmarks lie on the lashes and beyond the tear duct, so the eye itself begins inside them.
_UPPER_INSET_M, _LOWER_INSET_M, _CORNER_INSETS_M, _SLIT_M = 0.7 * MM, 0.55 * MM, (0.6 * MM, 1.8 * MM), 0.1 * MM
_IRIS_RADII_M, _LIMBUS_M = torch.linspace(4.6, 6.6, 9) * MM, 0.6 * MM
_IRIS_ACROSS_M, _IRIS_UP_M = torch.linspace(-7, 7, 43) * MM, torch.linspace(-2.5, 2.5, 16) * MM
_AHEAD_M = (0.4 * MM, 2.2 * MM)  # where an iris that looks ahead lies: outward and up from the middle of the corners
_IRIS_SPREADS_M, _IRIS_PRIOR = torch.tensor([6, 1.8]) * MM, 0.02
_PITCH_TRUSTED = 0.5  # lids hide the top and bottom of an iris, so its height is the less sure
_TEXELS, _CAP_RAD, _RINGS, _SPOKES = 160, 1.9, 13, 25
_USUAL_IRIS, _USUAL_SCLERA, _PUPIL_M = torch.tensor([0.3, 0.3, 0.3]), torch.tensor([1, 1.15, 1.25]), 2 * MM
_SINKS_M = 0.8 * MM  # as the lid closes over it
_UPPER_SHADE, _LOWER_SHADE, _CORNER_SHADE = (0.6, 0.24), (0.2, 0.12), 0.45  # opacity, and its reach down the opening
_SHADE_OF_SKIN = torch.tensor([0.3, 0.2, 0.2])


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
            torch.from_numpy(np.polynomial.Polynomial.fit(*lid[:, :2].double().T.numpy(), 4)(x.numpy())).float()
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


def _shade(across: Tensor, down: Tensor) -> Tensor:
    """The opacity of the lids' shadow on the eye."""
    lit = 1 - _CORNER_SHADE * (2 * across - 1).abs() ** 3
    for (opacity, reach), away in ((_UPPER_SHADE, down), (_LOWER_SHADE, 1 - down)):
        lit = lit * (1 - opacity * (-away / reach).exp())
    return 1 - lit


def _ahead(opening: Opening, side: int) -> Tensor:
    return opening.centre + torch.tensor(_AHEAD_M) * torch.tensor([2 * side - 1, 1])


def _iris_scores(closeup: Closeup, opening: Opening, side: int) -> Tensor:
    """How much brighter each circle is outside than inside, where it shows: [radius, up, across]."""
    centres = patch_of_points(_ahead(opening, side), _IRIS_ACROSS_M, _IRIS_UP_M)
    turn = torch.linspace(-1, 0.5, 7)
    spokes = torch.stack([torch.cat([turn.cos(), -turn.cos()]), turn.sin().repeat(2)], dim=1)
    inner, outer = (
        (centres[None, :, :, None] + (_IRIS_RADII_M + step)[:, None, None, None, None] * spokes).flatten(0, 2)
        for step in (-_LIMBUS_M, _LIMBUS_M)
    )
    contrast = (closeup.colour(outer)[0] - closeup.colour(inner)[0]) / closeup.colour(centres)[0].max().clamp_min(1e-3)
    scores = (contrast * smoothstep(opening.within(outer)[2], -_LIMBUS_M, _LIMBUS_M)).mean(1)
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

    def pivot(self, side: int) -> Tensor:
        """Where the eyeball's centre lies, seen from the front."""
        return self.centres[side] - RADIUS_M * rotation(self.gaze)[:2, 2]


def looks(side: int) -> dict[int, Angles]:
    """`LOOKS` for one eye, by the shapes' numbers."""
    return {shape_numbers(name)[side]: Angles(turn.yaw * (1 - 2 * side), turn.pitch) for name, turn in LOOKS.items()}


def look_weights(gaze: Angles, side: int) -> dict[int, float]:
    """The weights of one eye's shapes that give this gaze."""
    return {
        shape: min(max(gaze.yaw / turn.yaw if turn.yaw else gaze.pitch / turn.pitch, 0), 1)
        for shape, turn in looks(side).items()
    }


def _directions(places: Tensor) -> Tensor:
    """Unit vectors for places [..., 2] from -1 to 1 on the texture, whose middle is the pupil."""
    across, down = (places * _CAP_RAD).unbind(-1)
    return rotated(torch.tensor([0.0, 0, 1]), torch.stack([down, across, torch.zeros_like(down)], dim=-1))


def _iris_rings(colour: Tensor, weights: Tensor, radii_m: Tensor, skin: Tensor) -> Tensor:
    """The mean colour at each distance from the pupil, without the glints."""
    rings = (radii_m / _LIMBUS_M * 2).round().long().flatten()
    usual = (_USUAL_IRIS * skin)[:, None, None] * smoothstep(radii_m, _PUPIL_M / 2, _PUPIL_M)
    weights = weights / (luminance(colour)[0] + luminance(skin) / 4 + 1e-3) ** 2
    sums = torch.cat([colour * weights + 1e-3 * usual, weights[None] + 1e-3]).flatten(1)
    sums = torch.zeros(4, int(rings.max()) + 1).index_add_(1, rings, sums)
    return (sums[:3] / sums[3:])[:, rings].view_as(colour)


class Eyeball:
    """One eye's texture, and the lids' shadow that was taken out of it."""

    def __init__(self, closeup: Closeup, opening: Opening, irises: Irises, side: int, skin: Tensor) -> None:
        self.side, self.shade_colour = side, _SHADE_OF_SKIN * skin
        steps = torch.linspace(-1, 1, _TEXELS)
        directions = _directions(patch_of_points(torch.zeros(2), steps, steps))
        turned = directions @ rotation(irises.gaze).T
        points = irises.pivot(side) + RADIUS_M * turned[..., :2]
        across, down, depth_m = opening.within(points)
        shade = _shade(across, down)
        colour = ((closeup.colour(points) - shade * self.shade_colour[:, None, None]) / (1 - shade)).clamp(0, 1)
        radii_m = RADIUS_M * directions[..., :2].norm(dim=-1).where(directions[..., 2] > 0, 1)
        white = smoothstep(radii_m, irises.radius_m - _LIMBUS_M, irises.radius_m + _LIMBUS_M)
        # What lies close to the lids belongs to them, and must not turn with the eye.
        seen = smoothstep(depth_m, 0, 2 * _LIMBUS_M * (1 + white)) * (turned[..., 2] > 0)
        weights = smoothstep(depth_m, 0, _LIMBUS_M) * (turned[..., 2] > 0) * (white == 1) * luminance(colour)[0] ** 2
        self.sclera = mean_colour(colour, weights).lerp(_USUAL_SCLERA * skin, 1e-2 / (weights.sum() + 1e-2))
        whole = _iris_rings(colour, seen, radii_m, skin).lerp(self.sclera[:, None, None], white)
        self._texture = whole.lerp(colour, seen)

    def piece(self, centre: Tensor) -> Piece:
        """Looking ahead."""
        out, around = torch.linspace(0, 1, _RINGS)[:, None], torch.linspace(0, -math.tau, _SPOKES)
        places = torch.stack([out * around.cos(), out * around.sin()], dim=-1)
        points = RADIUS_M * _directions(places)
        offsets = torch.zeros(len(NAMES), *points.shape)
        for shape, turn in looks(self.side).items():
            offsets[shape] = points @ rotation(turn).T - points
        offsets[NAMES.index(f"eyeBlink{SIDES[self.side]}"), ..., 2] = -_SINKS_M
        return Piece.grid(centre + points, offsets, self._texture, (places * (_TEXELS - 1) / _TEXELS + 1) / 2)

    def shadow(self, points: Tensor, offsets: Tensor) -> Piece:
        """Over a sheet [rows, column, 3] from the upper lid's edge to the lower one's."""
        across = (1 - torch.linspace(0, torch.pi, 2 * COLUMNS).cos()) / 2
        alpha = _shade(across, torch.linspace(0, 1, COLUMNS)[:, None])
        return Piece.grid(points, offsets, shadow(self.shade_colour, alpha))
