"""Whole eyeballs, completed from the little of each that shows between the lids."""

import math

import torch
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup, patch_of_points
from nerf_diffusion.animation.expression import NAMES, SIDES, shape_numbers
from nerf_diffusion.animation.irises import COLUMNS, LIMBUS_M, RADIUS_M, Irises, Opening
from nerf_diffusion.animation.joints import rotation
from nerf_diffusion.animation.piece import MM, Piece, mean_colour
from nerf_diffusion.animation.pose import Angles
from nerf_diffusion.head.rig import rotated
from nerf_diffusion.imaging.maps import fill, luminance, resize_grid, smoothstep

LOOKS = {"eyeLookIn": Angles(30), "eyeLookOut": Angles(-30), "eyeLookUp": Angles(0, 20), "eyeLookDown": Angles(0, -25)}
"""How far each shape turns the right eye."""

_TEXELS, _CAP_RAD, _RINGS, _SPOKES = 160, 1.9, 13, 25
_USUAL_IRIS, _USUAL_SCLERA, _PUPIL_M = torch.tensor([0.3, 0.3, 0.3]), torch.tensor([1, 1.15, 1.25]), 2 * MM
_SINKS_M = 0.8 * MM  # as the lid closes over it
_UPPER_SHADE, _LOWER_SHADE, _CORNER_SHADE = (0.6, 0.24), (0.2, 0.12), 0.45  # opacity, and its reach down the opening
_FEATHER_M, _CORNERS = 1.2 * MM, (0.55, 0.95)  # how far the photo reaches in from the lids, and out to the corners
_SHADE_OF_SKIN = torch.tensor([0.3, 0.2, 0.2])


def _shade(across: Tensor, down: Tensor) -> Tensor:
    """The opacity of the lids' shadow on the eye."""
    lit = 1 - _CORNER_SHADE * (2 * across - 1).abs() ** 3
    for (opacity, reach), away in ((_UPPER_SHADE, down), (_LOWER_SHADE, 1 - down)):
        lit = lit * (1 - opacity * (-away / reach).exp())
    return 1 - lit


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
    rings = (radii_m / LIMBUS_M * 2).round().long().flatten()
    usual = (_USUAL_IRIS * skin)[:, None, None] * smoothstep(radii_m, _PUPIL_M / 2, _PUPIL_M)
    weights = weights / (luminance(colour)[0] + luminance(skin) / 4 + 1e-3) ** 2
    sums = torch.cat([colour * weights + 1e-3 * usual, weights[None] + 1e-3]).flatten(1)
    sums = torch.zeros(4, int(rings.max()) + 1).index_add_(1, rings, sums)
    return (sums[:3] / sums[3:])[:, rings].view_as(colour)


def _veil(closeup: Closeup, opening: Opening, irises: Irises, side: int, shade_colour: Tensor) -> Tensor:
    """What stays with the lids as the eye turns: their shadow, and over it the photo's own soft edges and corners."""
    points = resize_grid(torch.stack([opening.upper.T, opening.lower.T], dim=1), (COLUMNS, 3 * COLUMNS)).permute(
        1, 2, 0
    )
    across, down, depth_m = opening.within(points)
    white, shade = irises.beyond(side, points), _shade(across, down)
    edge = smoothstep(depth_m, _FEATHER_M, -_FEATHER_M / 4) * white.maximum(1 - down)
    kept = edge.maximum(white * smoothstep((2 * across - 1).abs(), *_CORNERS)) * smoothstep(
        depth_m.max(), 0, _FEATHER_M
    )
    photo = fill(closeup.colour(points), white.maximum(edge**8)[None])
    alpha = 1 - (1 - kept) * (1 - shade)
    return torch.cat([shade_colour[:, None, None].lerp(photo, kept / alpha), alpha[None]])


class Eyeball:
    """One eye's texture, and the lids' shadow that was taken out of it."""

    def __init__(self, closeup: Closeup, opening: Opening, irises: Irises, side: int, skin: Tensor) -> None:
        self.side, shade_colour = side, _SHADE_OF_SKIN * skin
        steps = torch.linspace(-1, 1, _TEXELS)
        directions = _directions(patch_of_points(torch.zeros(2), steps, steps))
        turned = directions @ rotation(irises.gaze).T
        points = irises.pivot(side) + RADIUS_M * turned[..., :2]
        across, down, depth_m = opening.within(points)
        shade = _shade(across, down)
        colour = ((closeup.colour(points) - shade * shade_colour[:, None, None]) / (1 - shade)).clamp(0, 1)
        radii_m = RADIUS_M * directions[..., :2].norm(dim=-1).where(directions[..., 2] > 0, 1)
        white = smoothstep(radii_m, irises.radius_m - LIMBUS_M, irises.radius_m + LIMBUS_M)
        # What lies close to the lids belongs to them, and must not turn with the eye.
        seen = smoothstep(depth_m, 0, 2 * LIMBUS_M * (1 + white)) * (turned[..., 2] > 0)
        weights = smoothstep(depth_m, 0, LIMBUS_M) * (turned[..., 2] > 0) * (white == 1) * luminance(colour)[0] ** 2
        self.sclera = mean_colour(colour, weights).lerp(_USUAL_SCLERA * skin, 1e-2 / (weights.sum() + 1e-2))
        whole = _iris_rings(colour, seen, radii_m, skin).lerp(self.sclera[:, None, None], white)
        self._texture = whole.lerp(colour, seen)
        self._veil = _veil(closeup, opening, irises, side, shade_colour)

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
        return Piece.grid(points, offsets, self._veil)
