"""Eyelids that close. Rings of new vertices take the place of the skin round each eye.

A photo shows little of an upper lid but its lashes, and stretching those would smear them. So the lashes move down as
they are, and a strip of skin unfolds above them, which has no area while the eye is open.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.expression import shape_numbers
from nerf_diffusion.animation.eyes import COLUMNS, RADIUS_M, Opening
from nerf_diffusion.animation.piece import MM
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.imaging.maps import blur, fill, luminance, masked_blur, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture

_AROUND = 2 * (COLUMNS - 1)
_TURN = torch.arange(_AROUND) * 2 * torch.pi / _AROUND  # from the corner at -x, over the top
_OUTWARD = torch.stack([-_TURN.cos(), _TURN.sin()], dim=1)
_UPPER, _LOWER = torch.arange(COLUMNS), -torch.arange(COLUMNS) % _AROUND
_REACH_M, _REACH_ABOVE_M, _SEAM_M = 3 * MM, 6 * MM, 0.6 * MM
_LASHES_M, _LOWER_IS_BETTER = torch.linspace(1.6, 4.2, 14) * MM, 0.12 / MM
_STRIP, _RINGS = slice(2, 7), 9  # the rings from the top of the lashes to the fold, which start as one
_UNFOLDED = torch.tensor([0, 0, 0, 0.25, 0.5, 0.75, 1, 1, 1])[:, None, None]
_NEAR_EDGE = torch.tensor([1, 0.75, *[0.5] * 5, 0.25, 0])[:, None]
_SAMPLED_M, _SMOOTH_M, _SQUARELY = 6 * MM, 5 * MM, 0.3
_CLEARANCE_M, _HUGGING = 1.1 * MM, torch.tensor([0.7, 0.3] + [0] * 7)[:, None]
_OVERLAP_M = torch.tensor([0, -0.5, 0.5]) * MM  # of the shut upper lid over the lower
_LOOK_DOWN = 0.45  # trackers report a part of the lids' drop as a blink
_CHART_GAP_M, _GRAIN_BELOW_M, _BLENDED_M, _LID_SKIN = 1.5 * MM, 13 * MM, 1.5 * MM, 0.6
_SHEET_ROWS = torch.linspace(0, 1, 5)[:, None, None]


def _lashes_m(closeup: Closeup, opening: Opening) -> float:
    """How far above the eye they give way to the lid's bright skin."""
    points = opening.upper[COLUMNS // 4 : -COLUMNS // 4] + F.pad(_LASHES_M[:, None, None], (1, 0))
    brightness = luminance(closeup.colour(points))[0].mean(1).clamp_min(1e-3).log()
    return float(_LASHES_M[(brightness - _LOWER_IS_BETTER * _LASHES_M).argmax()])


def _over_ball(points: Tensor, centre: Tensor) -> Tensor:
    """The z of the eyeball's front under each point, and of its centre beside it."""
    return centre[2] + (RADIUS_M**2 - (points[..., :2] - centre[:2]).square().sum(-1)).clamp_min(0).sqrt()


def _cleared(points: Tensor, centre: Tensor, clearance_m: float = _CLEARANCE_M) -> Tensor:
    above = (points[..., :2] - centre[:2]).norm(dim=-1) < RADIUS_M
    z = points[..., 2].maximum(_over_ball(points, centre) + clearance_m).where(above, points[..., 2])
    return torch.cat([points[..., :2], z[..., None]], dim=-1)


class Lids:
    """Points are [ring, around, 3], from the lids' edge outward, and offsets have the 52 shapes in front."""

    def __init__(self, closeup: Closeup, opening: Opening, skin: Mesh, bases: Tensor, side: int) -> None:
        self._closeup, self._side = closeup, side
        edge = torch.cat([opening.upper, opening.lower[1:-1].flip(0)])
        reach = _OUTWARD * (_REACH_M + (_REACH_ABOVE_M - _REACH_M) * _OUTWARD[:, 1:].clamp_min(0))
        cut = _lashes_m(closeup, opening) / _REACH_ABOVE_M
        flat = edge + torch.tensor([0, cut / 2, *[cut] * 5, (cut + 1) / 2, 1])[:, None, None] * reach
        self.skin_colour = closeup.skin_colour(flat[-3:])

        inside_m = closeup.inside_m(flat[-1], skin.vertices[None])[0]
        behind_m = closeup.z(skin.vertices[None])[0] - skin.vertices[:, 2]
        self.replaced = (inside_m > -_SEAM_M) & (behind_m < 2 * RADIUS_M)  # of the skin's vertices
        sites = (inside_m > -_SAMPLED_M) & (behind_m < _SEAM_M) & (skin.normals[:, 2] > _SQUARELY)
        values = torch.cat([skin.vertices[sites, 2:], bases[:, sites].transpose(0, 1).flatten(1)], dim=1)
        mean, places = values.mean(0), skin.vertices[sites, :2] - opening.centre
        found = mean + interpolate(places, values - mean, flat - opening.centre, {_SMOOTH_M: 1})
        self._photographed = torch.cat([flat, found[..., :1]], dim=-1)
        self._natural = found[..., 1:].unflatten(-1, (-1, 3)).permute(2, 0, 1, 3)

    def fit(self, own: Tensor, pivot: Tensor) -> None:
        """Relax them from the photo's weights, set the eyeball behind them, and make their shapes."""
        offsets = self._natural.clone()
        offsets[shape_numbers("eyeLookDown")] *= _LOOK_DOWN
        blink, *opening = (shape_numbers(name)[self._side] for name in ("eyeBlink", "eyeWide", "eyeLookUp"))
        # No other shape may part the lids, or a blink would leave a gap.
        parting = (offsets[:, 0, _UPPER, 1] - offsets[:, 0, _LOWER, 1]).clamp_min(0)
        parting[opening] = 0
        offsets[:, :, _UPPER, 1] -= parting[:, None] * _NEAR_EDGE
        points = self._photographed - torch.tensordot(own, offsets, 1)

        self.centre = F.pad(pivot, (0, 1))
        above = (points[..., :2] - pivot).norm(dim=-1) < RADIUS_M
        self.centre[2] = (points[..., 2] - _over_ball(points, self.centre))[above].quantile(
            _SQUARELY / 2
        ) - _CLEARANCE_M
        points[..., 2] -= _HUGGING * above * (points[..., 2] - _over_ball(points, self.centre) - _CLEARANCE_M)
        self.points = points = _cleared(points, self.centre)

        shut = points + offsets[blink]
        lashes = shut[0, _LOWER] + _OVERLAP_M * _OUTWARD[_UPPER, 1:].clamp_min(0).sqrt() - points[0, _UPPER]
        shut[:, _UPPER] = points[:, _UPPER] + lashes.lerp(offsets[blink, -1, _UPPER], _UNFOLDED)
        offsets[blink] = shut - points
        self.offsets = _cleared(points + offsets, self.centre) - points
        self._shut = points + self.offsets[blink]

    def sheet(self) -> tuple[Tensor, Tensor]:
        """Points and offsets just in front of the eyeball, from one lid's edge to the other's."""
        edges = torch.cat([self.points[None, 0], self.points[0] + self.offsets[:, 0]])[:, None]
        sheets = edges[:, :, _UPPER].lerp(edges[:, :, _LOWER], _SHEET_ROWS)
        sheets[..., 2] -= _CLEARANCE_M / 2
        sheets = _cleared(sheets, self.centre, _CLEARANCE_M / 2)
        return sheets[0], sheets[1:] - sheets[0]

    def patch(self, skin: Mesh, relaxed: Tensor, bases: Tensor, size: Sequence[int]) -> tuple[Mesh, Tensor, Tensor]:
        """The mesh that fills the hole left by the `replaced` vertices' faces, with its offsets and its texture."""
        corners, edges = _border(skin.faces, self.replaced).unique(return_inverse=True)
        nearest = torch.cdist(skin.vertices[corners, :2], self._photographed[-1, :, :2]).argmin(1)
        count = _RINGS * _AROUND
        faces = torch.cat([_ring_faces(_RINGS), _seam(edges, nearest, count)])
        blink = shape_numbers("eyeBlink")[self._side]
        # The texture is the shut eye from the front, with its lids held a little apart.
        apart = F.pad(_CHART_GAP_M * _OUTWARD[:, 1:], (1, 0))
        rim = (relaxed + bases[blink])[corners, :2] + apart[nearest]
        chart = torch.cat([(self._shut[..., :2] + apart).flatten(0, 1), rim])
        low, high = chart.amin(0) - _SEAM_M, chart.amax(0) + _SEAM_M
        uv = (chart - low) / (high - low)
        uv[:, 1] = 1 - uv[:, 1]
        vertices = torch.cat([self.points.flatten(0, 1), relaxed[corners]])
        texture = self._painted(Mesh(vertices, faces, uv), skin.vertices[corners], size)

        # Behind the edge, a funnel to the eyeball's centre closes the socket.
        edge = torch.arange(_AROUND)
        socket = torch.stack([edge, edge + len(vertices), edge.roll(-1)], dim=1)
        vertices, uv = torch.cat([vertices, self.centre.expand(_AROUND, 3)]), torch.cat([uv, uv[:_AROUND]])
        offsets = F.pad(torch.cat([self.offsets.flatten(1, 2), bases[:, corners]], dim=1), (0, 0, 0, _AROUND))
        return Mesh(vertices, torch.cat([faces, socket]).int(), uv), offsets, texture

    def _painted(self, mesh: Mesh, rim: Tensor, size: Sequence[int]) -> Tensor:
        opened_m = (self._shut[_STRIP][0] - self._shut[_STRIP][-1])[:, 1:2].abs() * (_OUTWARD[:, 1:] > 0)
        into_strip_m = _UNFOLDED.minimum(1 - _UNFOLDED) * opened_m
        values = torch.cat([self._photographed[..., :2], self._shut[..., :2], into_strip_m], dim=-1).flatten(0, 1)
        found, used = interpolate_texture(mesh, torch.cat([values, F.pad(rim[:, :2].repeat(1, 2), (0, 1))]), size)
        colour, into_m = self._closeup.colour(found), found[None, ..., 4]
        lid = masked_blur(colour, (into_m > 0).float(), size[1] / 16)
        lid = lid.lerp(self.skin_colour[:, None, None], _LID_SKIN * smoothstep(into_m, 0, 2 * _BLENDED_M))
        cheek = luminance(self._closeup.colour(found[..., 2:4] - torch.tensor([0, _GRAIN_BELOW_M]))) + 1e-2
        grain = (cheek / blur(cheek, size[1] / 64)).sqrt()
        return fill(colour.lerp(lid * grain, smoothstep(into_m, 0, _BLENDED_M)), used[None].float())


def _ring_faces(rings: int) -> Tensor:
    """The lower lid has no strip."""
    numbers = torch.arange(rings * _AROUND).view(rings, _AROUND)
    inner, outer, inner_next, outer_next = numbers[:-1], numbers[1:], numbers[:-1].roll(-1, 1), numbers[1:].roll(-1, 1)
    faces = torch.stack([inner, inner_next, outer, outer, inner_next, outer_next], dim=-1)
    kept = torch.ones(rings - 1, _AROUND, dtype=torch.bool)
    kept[_STRIP.start : _STRIP.stop - 1, COLUMNS - 1 :] = False
    return faces[kept].view(-1, 3)


def _border(faces: Tensor, replaced: Tensor) -> Tensor:
    """The edges [edge, 2] of the faces that go, which they share with a face that stays."""
    gone = faces[replaced[faces].any(1)].long()
    edges = torch.stack([gone, gone.roll(-1, 1)], dim=-1).view(-1, 2)
    key = torch.tensor([len(replaced), 1])
    return edges[~torch.isin(edges @ key, edges.flip(1) @ key) & ~replaced[edges].any(1)]


def _seam(edges: Tensor, nearest: Tensor, count: int) -> Tensor:
    """Faces between the last ring and the border's vertices, which follow the `count` of the rings."""
    faces, last, places = [], count - _AROUND, nearest.tolist()
    for start, end in edges.tolist():
        faces.append([count + start, count + end, last + places[end]])
        steps = (places[end] - places[start] + _AROUND // 2) % _AROUND - _AROUND // 2
        way = 1 if steps > 0 else -1
        for place in range(places[start], places[start] + steps, way):
            faces.append([count + start, last + (place + way) % _AROUND, last + place % _AROUND])
    return torch.tensor(faces)
