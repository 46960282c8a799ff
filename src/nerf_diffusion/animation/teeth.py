"""Two rows of teeth in their gums. Where the photo shows the person's own, they are painted on."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.piece import MM, Piece
from nerf_diffusion.animation.shown_teeth import ACROSS_M, ShownTeeth
from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, smoothstep


@dataclass(frozen=True)
class Row:
    """Each tooth from the middle outward, in millimetres."""

    widths: tuple[float, ...]
    crowns: tuple[float, ...]  # from the biting edge to the gum
    shortfalls: tuple[float, ...]  # of the biting edge, from the front teeth's
    thicknesses: tuple[float, ...]
    arch_m: tuple[float, float]  # the half-axes of the ellipse that they stand on: across, and back
    rootward: int  # 1 if the roots are above
    light: float


# fmt: off
UPPER = Row((8.6, 6.7, 7.4, 6.8, 6.6, 10, 9), (10.5, 9, 10, 8.5, 7.5, 7, 6), (0, 1, 0.8, 1.9, 2.8, 3.8, 5),
            (1, 1, 2, 6, 7, 9, 9), (30 * MM, 45 * MM), 1, 1)
LOWER = Row((5.3, 5.8, 6.7, 7, 7, 11, 10), (8.5, 8.5, 9.5, 8, 7.5, 7, 6), (0, 0, -0.4, -0.4, -1, -1.6, -1.9),
            (1.2, 1.2, 2, 5, 7, 9, 9), (27 * MM, 45 * MM), -1, 0.8)
# fmt: on

_ACROSS_TOOTH = torch.tensor([0, 0.1, 0.3, 0.7, 0.9])
_HEIGHTS_M, _TEXELS = (-2 * MM, 19 * MM), (96, 512)
_ROUNDED_M, _BULGE_M, _GUM_DIP = 1.0 * MM, 0.4 * MM, 0.4
_GAP_M, _GAP_SHADE, _SIDE_SHADE, _SHEEN = 0.3 * MM, 0.2, 0.1, 0.07
_SHADE_TINT = torch.tensor([0.85, 1.05, 1.2])  # shadows in a mouth are lit by flesh, so they are warm
_NECK_TINT, _EDGE_TINT = torch.tensor([0.98, 0.91, 0.82]), torch.tensor([0.92, 0.9, 0.9])
_DARK_M = 24 * MM  # in which light fades into the mouth
_GAINS = (0.5, 1.4)
_SHIFTS_M, _SCALES = torch.linspace(-3, 3, 25) * MM, torch.linspace(0.85, 1.15, 13)


def _teeth(row: Row, along_m: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """At distances along the arch: the tooth's number, the way across it from -1 to 1, and the metres to its side."""
    widths = torch.tensor(row.widths) * MM
    ends = widths.cumsum(0)
    tooth = torch.bucketize(along_m.abs(), ends[:-1])
    across = (1 - 2 * (ends[tooth] - along_m.abs()) / widths[tooth]).clamp(-1, 1)
    return tooth, across, (1 - across.abs()) * widths[tooth] / 2


def _arch(row: Row, along_m: Tensor) -> tuple[Tensor, Tensor]:
    """Points from the middle of the front teeth, and outward normals: [..., 3]."""
    (wide, deep), turn = row.arch_m, torch.linspace(0, 2, 1000)
    lengths = (torch.hypot(wide * turn.cos(), deep * turn.sin()) * turn[1]).cumsum(0)
    turn = turn[torch.bucketize(along_m.abs(), lengths[:-1])] * along_m.sign()
    level = torch.zeros_like(turn)
    normals = F.normalize(torch.stack([deep * turn.sin(), level, wide * turn.cos()], dim=-1), dim=-1)
    return torch.stack([wide * turn.sin(), level, deep * (turn.cos() - 1)], dim=-1), normals


def dimmed(depth_m: Tensor) -> Tensor:
    """The light [3, ...] that is left this far behind the front teeth."""
    return (-(depth_m.clamp_min(0) / _DARK_M) * _SHADE_TINT.view(3, *[1] * depth_m.ndim)).exp()


def lined_up(shown: ShownTeeth) -> tuple[float, float]:
    """The x and the scale at which the gaps of the upper row best match the photo's."""
    to_side_m = _teeth(UPPER, (ACROSS_M - _SHIFTS_M[:, None, None]) / _SCALES[:, None])[2]
    gaps = (-((to_side_m / _GAP_M / 2) ** 2)).exp()
    front = ACROSS_M.abs() < sum(UPPER.widths[:2]) * MM
    shift, scale = divmod(int(((gaps - gaps.mean(-1, keepdim=True)) @ (shown.lines * front)).argmin()), len(_SCALES))
    return float(shown.centre[0] + _SHIFTS_M[shift]), float(_SCALES[scale])


def _texture(row: Row, along_m: Tensor, height_m: Tensor, enamel: Tensor, gum: Tensor) -> Tensor:
    tooth, across, to_side_m = _teeth(row, along_m)
    crown_m, edge_m = (torch.tensor(sizes)[tooth] * MM for sizes in (row.crowns, row.shortfalls))
    rise = (height_m - edge_m) / crown_m
    colour = enamel[:, None, None] * torch.lerp(torch.ones(3, 1, 1), _NECK_TINT[:, None, None], rise.clamp(0, 1) ** 2)
    colour = colour.lerp(colour * _EDGE_TINT[:, None, None], smoothstep(rise, _GUM_DIP / 2, 0))
    shade = _SIDE_SHADE * across**2 + _GAP_SHADE * (-((to_side_m / _GAP_M) ** 2)).exp()
    sheen = _SHEEN * (-((2 * across) ** 2) - (4 * rise - 2) ** 2).exp()
    colour = colour * (1 + sheen - shade * _SHADE_TINT[:, None, None])
    over_m = (rise - 1 + _GUM_DIP * across.abs() ** 3) * crown_m
    gums = gum[:, None, None] * dimmed(2 * over_m)
    return colour.lerp(gums, smoothstep(over_m, -2 * _GAP_M, _GAP_M)) * row.light


def teeth(row: Row, front: Tensor, axes: Tensor, enamel: Tensor, gum: Tensor, shown: ShownTeeth | None) -> Piece:
    """A row whose front teeth's edges meet at `front`, sized and sloped by `axes` [3, 3]. It has no offsets yet."""
    widths = torch.tensor(row.widths) * MM
    within = widths.cumsum(0)[:, None] + widths[:, None] * (_ACROSS_TOOTH - 1)
    half = torch.cat([within.flatten(), widths.sum(0, keepdim=True)])
    along_m, (low_m, high_m) = torch.cat([-half[1:].flip(0), half]), _HEIGHTS_M
    tooth, across, _ = _teeth(row, along_m)
    edge_m = torch.tensor(row.shortfalls)[tooth] * MM + _ROUNDED_M * across**4
    thick_m, bulge_m = torch.tensor(row.thicknesses)[tooth] * MM, -_BULGE_M * across**2
    root_m = torch.full_like(edge_m, high_m)
    # From the gum down the front, over the biting surface and up the back.
    heights_m = torch.stack([root_m, root_m / 2, edge_m, edge_m, root_m])
    out_m = torch.stack([-root_m / 4, bulge_m, bulge_m, -thick_m, -thick_m - root_m / 3])
    up = torch.tensor([0, row.rootward, 0])
    arch, normals = _arch(row, along_m)
    points = front + (arch + out_m[..., None] * normals + heights_m[..., None] * up) @ axes
    uv = torch.stack([(along_m / half[-1] + 1).expand_as(heights_m) / 2, (heights_m - low_m) / (high_m - low_m)], -1)
    uv[3, :, 1], uv[4, :, 1] = uv[1, :, 1] / 2, 1

    along_m = torch.linspace(-half[-1], half[-1], _TEXELS[1])
    height_m = torch.linspace(low_m, high_m, _TEXELS[0])[:, None]
    arch = _arch(row, along_m)[0]
    colour = _texture(row, along_m, height_m, enamel, gum) * dimmed(-arch[None, :, 2])
    if shown and shown.sure:
        places = front + (arch + height_m[..., None] * up) @ axes
        photo, (seen, inside) = shown.closeup.colour(places), shown.seen(places) * (height_m > 0)
        # Beside what is seen, the drawn teeth take on its light.
        gain = ((luminance(photo) + 1e-2) / (luminance(colour) + 1e-2)).clamp(*_GAINS)
        gain = masked_blur(gain, (seen**4 + inside / 4)[None], 3)
        colour = colour.lerp(colour * gain, (2 * blur(inside[None], 5)).clamp_max(1)).lerp(photo, seen)
    order = [0] if row.rootward < 0 else []
    return Piece.grid(points.flip(order), torch.zeros(1, 1, 1, 3), colour, uv.flip(order))
