"""The shapes of glasses, and their fit to a head: rims before the eyes, and arms that go over the ears."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.accessories.patches import rod, spline, tube
from nerf_diffusion.accessories.relief import FRONT, LEFT, UP, Relief
from nerf_diffusion.accessories.skull import SIDES, Skull
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.look import Colour


@dataclass(frozen=True)
class FrameStyle:
    """Lengths are millimetres, outward from the nose and upward from the pupils."""

    rim: tuple[tuple[float, float, float], ...]  # round a lens: a place, and half the rim's width there
    bridges: tuple[tuple[float, float], ...]  # the height of each, and how far it arches
    hinge: float  # its height
    bar: float  # half the width of the bridge and the arms
    colour: Colour
    wire: bool = False


_BLACK, _GOLD, _STEEL = (0.07, 0.065, 0.07), (0.78, 0.63, 0.36), (0.62, 0.62, 0.64)
# fmt: off
STYLES = {
    "rectangular": FrameStyle(
        ((14, 11, 1.8), (24, 13.1, 1.9), (38, 13.7, 2), (56, 12.3, 2.1), (62, 7, 2.1), (61.7, -4, 1.7),
         (58.5, -14.5, 1.4), (51, -18.8, 1.3), (36, -19.8, 1.3), (22, -18.2, 1.3), (15, -12.5, 1.4), (11.2, -2, 1.5),
         (10.3, 6, 1.6)), ((6, 1.2),), 8, 2.2, _BLACK),
    "square": FrameStyle(
        ((14.5, 13, 2.3), (25, 15.8, 2.5), (39, 16.5, 2.6), (57, 14.8, 2.8), (63, 9, 2.7), (62.8, -5, 2.1),
         (60, -19, 1.8), (52, -25.3, 1.7), (38, -26.6, 1.7), (24, -24.5, 1.7), (16.5, -17.5, 1.8), (11.8, -3, 1.9),
         (10.6, 7, 2)), ((7, 1.2),), 10, 2.8, _BLACK),
    "round": FrameStyle(
        ((17.7, 13.3, 1), (34, 20, 1), (50.3, 13.3, 1), (57.5, -3, 1), (50.3, -19.3, 1), (34, -26, 1),
         (17.7, -19.3, 1), (10.5, -3, 1)), ((4, 3),), 4, 1, _GOLD, wire=True),
    "oval": FrameStyle(
        ((17.5, 9.5, 1.4), (35, 13.5, 1.5), (53, 9.8, 1.6), (61, -2, 1.6), (53, -14.8, 1.3), (35, -19, 1.3),
         (17.5, -14, 1.3), (10.5, -2, 1.4)), ((4, 2),), 3, 1.6, _BLACK),
    "aviator": FrameStyle(
        ((14, 12.5, 0.8), (34, 16.5, 0.8), (56, 13.5, 0.8), (65, 0, 0.8), (63, -19, 0.8), (49, -31, 0.8),
         (32, -28, 0.8), (18, -16, 0.8), (9, 2, 0.8)), ((6, 1.5), (15, 0.4)), 7, 0.9, _GOLD, wire=True),
    "cat-eye": FrameStyle(
        ((14, 8, 1.8), (32, 13.5, 2.1), (53, 17, 2.9), (64.5, 17, 3.6), (63, 4, 2.3), (55, -14, 1.5),
         (38, -21.5, 1.4), (21, -17.5, 1.4), (12.5, -7, 1.5), (10.2, 2, 1.6)), ((4, 1.5),), 15, 2.2, _BLACK),
    "rimless": FrameStyle(
        ((14, 10, 0), (34, 13, 0), (55, 11.5, 0), (61.5, 4, 0), (59.5, -10, 0), (51, -18.5, 0), (35, -20, 0),
         (21, -17, 0), (13, -8, 0), (10, 3, 0)), ((4, 2.5),), 5, 0.8, _STEEL, wire=True),
}
# fmt: on
_USUAL_SPAN_M, _SCALES = 0.087, (0.94, 1.08)  # between the outer corners of the eyes
_HINGE_MM, _SETBACK_MM = 69, 5
_WRAP_PER_M, _TILT = 1.7, 0.1  # the front curves back with the face, and leans in at the bottom
_BULGE_M, _THICKEST_M = 0.002, 0.002  # of a lens, and half of a rim from front to back
_CLEARANCE_M = 0.0012
_THIN_HAIR_M = 0.005  # arms lie on hair that is thinner, and go under the rest
_RIM_POINTS, _ARM_POINTS, _LENS_RINGS = 49, 26, 5
_ROUND_EAR = torch.tensor([-0.1, 0.35, 0.8, 1.3])[:, None]  # radians from straight up, toward the back


@dataclass(frozen=True)
class Frames:
    bars: list[Tensor]  # grids: the rims, bridges and arms
    lenses: list[Tensor]  # grids from each lens's middle to its edge


class _Front:
    """The curved sheet that holds the rims, as near to the face as it can stand."""

    def __init__(self, person: Person, touching_mm: Tensor) -> None:
        corners = person.landmarks[anatomy.EYE_CORNERS]
        span = corners[-1] - corners[0]
        self._metres = (span[0] / _USUAL_SPAN_M).clamp(*_SCALES) / 1000
        self._origin, self._roll = corners.mean(0), span[1] / span[0]
        sunk = Relief([person.skin.mesh], FRONT).depth(self.at(touching_mm)).max()
        self._origin = self._origin + (sunk + _THICKEST_M + _CLEARANCE_M) * FRONT

    def at(self, places_mm: Tensor) -> Tensor:
        x, y = (places_mm * self._metres).unbind(-1)
        return self._origin + torch.stack([x, y + self._roll * x, _TILT * y - _WRAP_PER_M * x**2], dim=-1)


def _taut(needed: Tensor) -> Tensor:
    """The least concave curve over evenly spaced values, as of a thread that is pulled over them."""
    first, middle, last = torch.meshgrid(*[torch.arange(len(needed))] * 3, indexing="ij")
    chords = needed[first].lerp(needed[last], (middle - first) / (last - first).clamp_min(1))
    return chords.where((first <= middle) & (middle <= last), -torch.inf).amax((0, 2))


def _arm(person: Person, skull: Skull, side: int, hinge: Tensor, thickness: float, height: float) -> Tensor:
    """Its path from the hinge, given half its thickness and half its height."""
    ear = skull.ear(side)
    outline = ear * (1 - LEFT)
    middle, away = outline.mean(0), _ROUND_EAR.cos() * UP - _ROUND_EAR.sin() * FRONT
    bend = middle + away * (((outline - middle) @ away.T).amax(0)[:, None] + height + _CLEARANCE_M / 2)
    straight = (hinge * (1 - LEFT)).lerp(bend[0], torch.linspace(0, 1, 4)[:-1, None])
    path, outward = spline(torch.cat([straight, bend]), _ARM_POINTS), side * LEFT
    skin = Relief([skull.earless], outward).depth(path)
    if over := person.skin if skull.guessed else person.hair:
        covered, hair = Relief([over.mesh], outward).cover(path)
        # Behind the ear's front edge there is no room to ride on hair.
        skin = skin + (covered * (hair - skin)).clamp(0, _THIN_HAIR_M) * (path[:, 2] > ear[:, 2].max())
    needed = skin + thickness + _CLEARANCE_M
    needed[0] = side * hinge[0]
    return path + _taut(needed)[:, None] * outward


def _level_with(rim: Tensor, height: float, outer: bool) -> Tensor:
    """Where the rim crosses a height, or comes nearest to it, on its inner or outer half."""
    half = rim[(rim[:, 0] > rim[:, 0].mean()) == outer, :2]
    return half[(half[:, 1] - height).abs().argmin()]


def fitted_frames(person: Person, style: FrameStyle, boldness: float = 1, size: float = 1) -> Frames:
    """`size` scales each lens away from the nose, and less across than down, where the face leaves more room."""
    rim = spline(torch.tensor(style.rim), _RIM_POINTS, closed=True)
    middle = torch.tensor([float(rim[:, 0].min()), 0, 0])
    rim = middle + (rim - middle) * torch.tensor([size**0.75, size, 1])
    rim_m, bar_m = rim[:, 2] * boldness / 1000, style.bar * boldness / 1000
    thickness = bar_m if style.wire else _THICKEST_M * 2 / 3
    rings, across = torch.linspace(0, 1, _LENS_RINGS)[:, None, None], torch.linspace(-1, 1, 9)
    lens = rim[:-1, :2].mean(0).lerp(rim[:, :2], rings)
    lenses = [lens.flip(1), lens * torch.tensor([-1, 1])]
    bridges = [
        torch.stack([across * (_level_with(rim, height, False)[0] + 1), height + arch * (1 - across**2)], dim=1)
        for height, arch in style.bridges
    ]
    front = _Front(person, torch.cat([each.flatten(0, -2) for each in lenses + bridges]))
    bars = [rod(front.at(bridge), FRONT, bar_m, thickness) for bridge in bridges]
    skull, joint = Skull.of(person), _level_with(rim, style.hinge, True)
    for side in SIDES:
        mirror = torch.tensor([side, 1])
        if rim_m.any():
            bars.append(tube(front.at(rim[:, :2] * mirror), FRONT, rim_m, rim_m.clamp_max(_THICKEST_M)))
        start, corner = front.at(torch.stack([joint, torch.tensor([max(_HINGE_MM, joint[0] + 2), joint[1]])]) * mirror)
        arm = _arm(person, skull, side, corner - _SETBACK_MM / 1000 * FRONT, thickness, bar_m)
        elbow = torch.stack([start, start.lerp(corner, 2 / 3), corner.lerp(arm[0], 1 / 4)])
        path = torch.cat([elbow, arm])
        bars.append(rod(path, UP, thickness, bar_m * torch.linspace(1, 1 if style.wire else 2 / 3, len(path))))
    return Frames(bars, [front.at(each) + _BULGE_M * (1 - rings**2) * FRONT for each in lenses])
