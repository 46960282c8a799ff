"""Eyelids that close. Rings of new vertices take the place of the skin round each eye.

A photo shows little of an upper lid but its lashes, and stretching those would smear them. So the lashes move down as
they are, and a strip of skin unfolds above them, which has no area while the eye is open.
"""

from collections.abc import Sequence
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.expression import shape_numbers
from nerf_diffusion.animation.irises import COLUMNS, RADIUS_M, Irises, Opening
from nerf_diffusion.animation.piece import MM, Piece
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.imaging.maps import blur, fill, luminance, masked_blur, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture

_AROUND = 2 * (COLUMNS - 1)
_TURN = torch.arange(_AROUND) * 2 * torch.pi / _AROUND  # from the corner at -x, over the top
_OUTWARD = torch.stack([-_TURN.cos(), _TURN.sin()], dim=1)
_UPPER, _LOWER = torch.arange(COLUMNS), -torch.arange(COLUMNS) % _AROUND
_ON_TOP, _DROPS_M = smoothstep(_OUTWARD[:, 1:], -0.25, 0.25), 1.5 * MM
_REACH_M, _REACH_ABOVE_M, _SEAM_M = 3 * MM, 6 * MM, 0.6 * MM
_LASHES_M, _LOWER_IS_BETTER = torch.linspace(2.2, 4.2, 11) * MM, 0.12 / MM
_STRIP, _RINGS = slice(2, 7), 9  # the rings from the top of the lashes to the fold, which start as one
_UNFOLDED = torch.tensor([0, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1])[:, None, None]
_NEAR_EDGE = torch.tensor([1, 0.75, *[0.5] * 5, 0.25, 0])[:, None]
_CLEARANCE_M, _TOUCHING = 1.1 * MM, 0.1  # the lids lie so far over the eyeball, and it lifts this share of them
_HUGGING_M = torch.tensor([2, 1] + [0] * 7)[:, None] * MM  # how far a ring may sink towards it
_OVERLAP_M = torch.tensor([0, -0.5, 0.5]) * MM  # of the shut upper lid over the lower
_GRAIN_BELOW_M, _BLENDED_M, _LID_SKIN, _LASH_LINE = 14 * MM, 1.2 * MM, 0.7, 0.6
_DOME = (0.86, 1.08)  # the light on a shut lid, at its border and in its middle
_SHEET_ROWS = torch.linspace(0, 1, 5)[:, None, None]


def _lashes_m(closeup: Closeup, opening: Opening) -> float:
    """How far above the eye they give way to the lid's bright skin."""
    points = opening.upper[COLUMNS // 4 : -COLUMNS // 4] + F.pad(_LASHES_M[:, None, None], (1, 0))
    brightness = luminance(closeup.colour(points))[0].mean(1).clamp_min(1e-3).log()
    return float(_LASHES_M[(brightness - _LOWER_IS_BETTER * _LASHES_M).argmax()])


def _over_ball(points: Tensor, centre: Tensor, margin_m: float) -> Tensor:
    """The z of the eyeball's front under each point, and of its centre beside it."""
    return (
        centre[2] + ((RADIUS_M + margin_m) ** 2 - (points[..., :2] - centre[:2]).square().sum(-1)).clamp_min(0).sqrt()
    )


def _cleared(points: Tensor, centre: Tensor, clearance_m: float = _CLEARANCE_M) -> Tensor:
    return torch.cat([points[..., :2], points[..., 2].maximum(_over_ball(points, centre, clearance_m))[..., None]], -1)


class Lids:
    """Points are [ring, around, 3], from the lids' edge outward, and offsets have the 52 shapes in front."""

    def __init__(self, closeup: Closeup, opening: Opening, own: Tensor, irises: Irises, side: int) -> None:
        """`own` are the photo's weights."""
        self._closeup, self._beyond_iris, pivot = closeup, partial(irises.beyond, side), irises.pivot(side)
        edge = torch.cat([opening.upper, opening.lower[1:-1].flip(0)])
        reach = _OUTWARD * (_REACH_M + (_REACH_ABOVE_M - _REACH_M) * _OUTWARD[:, 1:].clamp_min(0))
        cut = _lashes_m(closeup, opening) / _REACH_ABOVE_M
        flat = edge + torch.tensor([0, cut / 2, *[cut] * 5, (cut + 1) / 2, 1])[:, None, None] * reach
        self.skin_colour = closeup.skin_colour(flat[-2:] + reach / 2)
        inside = closeup.inside_m(flat[-1], closeup.skin.vertices[None])[0] > -_SEAM_M
        self.replaced = inside & (closeup.behind_m < 2 * RADIUS_M)  # of the skin's vertices

        blink, *widening = (shape_numbers(name)[side] for name in ("eyeBlink", "eyeWide", "eyeLookUp"))
        # Each lid is continued by itself, since those of a narrowed eye lie close but move apart.
        drops = closeup.bases[blink, :, 1] < -_DROPS_M
        upper = closeup.skin_at(flat, drops | (closeup.skin.vertices[:, 1] > opening.centre[1]))
        self._photographed, offsets = map(partial(torch.lerp, weight=_ON_TOP), closeup.skin_at(flat, ~drops), upper)
        # No other shape may part the lids, or a blink would leave a gap.
        parting = (offsets[:, 0, _UPPER, 1] - offsets[:, 0, _LOWER, 1]).clamp_min(0)
        parting[widening] = 0
        offsets[:, :, _UPPER, 1] -= parting[:, None] * _NEAR_EDGE
        points = self._photographed - torch.tensordot(own, offsets, 1)

        self.centre = F.pad(pivot, (0, 1))
        above = (points[..., :2] - pivot).norm(dim=-1) < RADIUS_M
        room_m = points[..., 2] - _over_ball(points, self.centre, _CLEARANCE_M)
        self.centre[2] = room_m[above].quantile(_TOUCHING)
        points[..., 2] -= (room_m - self.centre[2]).clamp_min(0).minimum(_HUGGING_M)
        self.points = points = _cleared(points, self.centre)

        shut = points + offsets[blink]
        lashes = shut[0, _LOWER] + _OVERLAP_M * _OUTWARD[_UPPER, 1:].clamp_min(0).sqrt() - points[0, _UPPER]
        shut[:, _UPPER] = points[:, _UPPER] + lashes.lerp(offsets[blink, -1, _UPPER], _UNFOLDED)
        offsets[blink] = shut - points
        self.offsets = _cleared(points + offsets, self.centre) - points
        shut = points + self.offsets[blink]
        self._strip_m = (shut[_STRIP][-1] - shut[_STRIP][0])[:, 1:2].clamp_min(0) * (_OUTWARD[:, 1:] > 0)

    def sheet(self) -> tuple[Tensor, Tensor]:
        """Points and offsets just in front of the eyeball, from one lid's edge to the other's."""
        edges = torch.cat([self.points[None, 0], self.points[0] + self.offsets[:, 0]])[:, None]
        sheets = edges[:, :, _UPPER].lerp(edges[:, :, _LOWER], _SHEET_ROWS)
        sheets[..., 2] -= _CLEARANCE_M / 2
        sheets = _cleared(sheets, self.centre, _CLEARANCE_M / 2)
        return sheets[0], sheets[1:] - sheets[0]

    def patch(self, relaxed: Mesh, size: Sequence[int]) -> Piece:
        """What fills the hole that the `replaced` vertices' faces leave in the skin, with a texture of this size."""
        skin = self._closeup.skin
        corners, edges = _border(skin.faces, self.replaced).unique(return_inverse=True)
        flat, rim = self._photographed[..., :2], skin.vertices[corners, :2]
        nearest = torch.cdist(rim, flat[-1]).argmin(1)
        faces = torch.cat([_ring_faces(), _seam(edges, nearest)])
        # The texture is the photo's eye, with the strip let in.
        strip = F.pad(self._strip_m, (1, 0))
        chart = torch.cat([(flat + _UNFOLDED * strip).flatten(0, 1), rim + strip[nearest]])
        low, high = chart.amin(0) - _SEAM_M, chart.amax(0) + _SEAM_M
        uv = (chart - low) / (high - low)
        uv[:, 1] = 1 - uv[:, 1]
        vertices = torch.cat([self.points.flatten(0, 1), relaxed.vertices[corners]])
        texture = self._painted(Mesh(vertices, faces, uv), rim, size)

        # Behind the edge, a funnel to the eyeball's centre closes the socket.
        edge = torch.arange(_AROUND)
        socket = torch.stack([edge, edge + len(vertices), edge.roll(-1)], dim=1)
        vertices, uv = torch.cat([vertices, self.centre.expand(_AROUND, 3)]), torch.cat([uv, uv[:_AROUND]])
        offsets = torch.cat([self.offsets.flatten(1, 2), self._closeup.bases[:, corners]], dim=1)
        return Piece(Mesh(vertices, torch.cat([faces, socket]).int(), uv), texture, F.pad(offsets, (0, 0, 0, _AROUND)))

    def _painted(self, mesh: Mesh, rim: Tensor, size: Sequence[int]) -> Tensor:
        edge = torch.eye(_RINGS)[0, :, None, None] * _OUTWARD[:, 1:]  # 1 along the upper lid's, and -1 the lower's
        strip_m = _UNFOLDED.minimum(1 - _UNFOLDED) * self._strip_m, (1 - _UNFOLDED) * self._strip_m
        values = torch.cat([self._photographed[..., :2], *strip_m, edge], dim=-1).flatten(0, 1)
        found, used = interpolate_texture(mesh, torch.cat([values, F.pad(rim, (0, 3))]), size)
        colour, (into_m, dropped_m, edge) = self._closeup.colour(found), found[None, ..., 2:].unbind(-1)
        middle = smoothstep(into_m, -_BLENDED_M, 3 * _BLENDED_M)
        lid = masked_blur(colour, (into_m > 0).float(), size[1] / 16).lerp(
            self.skin_colour[:, None, None], _LID_SKIN * middle
        )
        below = found[..., :2] - F.pad(_GRAIN_BELOW_M + dropped_m[0, ..., None], (1, 0))
        cheek = luminance(self._closeup.colour(below)) + 1e-2
        lid = lid * (cheek / blur(cheek, size[1] / 48)).clamp(*_DOME) * (_DOME[0] + (_DOME[1] - _DOME[0]) * middle)
        colour = colour.lerp(lid, smoothstep(into_m, 0, _BLENDED_M))
        # The lids' edges may have caught some of the eye. Both lose the iris, and the upper one takes lashes.
        colour = fill(colour, used * (1 - (1 - self._beyond_iris(found)) * smoothstep(edge.abs(), 0, _LASH_LINE / 2)))
        colour = colour.lerp(colour.minimum((1 - _LASH_LINE) * self.skin_colour[:, None, None]), edge.clamp_min(0) ** 2)
        return F.pad(colour.clamp(0, 1), (0, 0, 0, 0, 0, 1), value=1)


def _ring_faces() -> Tensor:
    """The lower lid has no strip."""
    numbers = torch.arange(_RINGS * _AROUND).view(_RINGS, _AROUND)
    inner, outer, inner_next, outer_next = numbers[:-1], numbers[1:], numbers[:-1].roll(-1, 1), numbers[1:].roll(-1, 1)
    faces = torch.stack([inner, inner_next, outer, outer, inner_next, outer_next], dim=-1)
    kept = torch.ones(_RINGS - 1, _AROUND, dtype=torch.bool)
    kept[_STRIP.start : _STRIP.stop - 1, COLUMNS:-1] = False
    return faces[kept].view(-1, 3)


def _border(faces: Tensor, replaced: Tensor) -> Tensor:
    """The edges [edge, 2] of the faces that go, which they share with a face that stays."""
    gone = faces[replaced[faces].any(1)].long()
    edges = torch.stack([gone, gone.roll(-1, 1)], dim=-1).view(-1, 2)
    key = torch.tensor([len(replaced), 1])
    return edges[~torch.isin(edges @ key, edges.flip(1) @ key) & ~replaced[edges].any(1)]


def _seam(edges: Tensor, nearest: Tensor) -> Tensor:
    """Faces between the last ring and the border's vertices, which come after the rings'."""
    count = _RINGS * _AROUND
    faces, last, places = [], count - _AROUND, nearest.tolist()
    for start, end in edges.tolist():
        faces.append([count + start, count + end, last + places[end]])
        steps = (places[end] - places[start] + _AROUND // 2) % _AROUND - _AROUND // 2
        way = 1 if steps > 0 else -1
        for place in range(places[start], places[start] + steps, way):
            faces.append([count + start, last + (place + way) % _AROUND, last + place % _AROUND])
    return torch.tensor(faces)
