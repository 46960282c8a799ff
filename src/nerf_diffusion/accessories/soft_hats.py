"""The cap and the beanie, which take the shape of the head."""

import torch
from torch import Tensor

from nerf_diffusion.accessories.fabrics import ACROSS, WIDTH, down, felt, knit, line, lumps, seam, stitches, twill
from nerf_diffusion.accessories.panels import Panel, brim_sides, lining, raised, rows_for
from nerf_diffusion.accessories.patches import ball
from nerf_diffusion.accessories.relief import FRONT, UP
from nerf_diffusion.accessories.seat import AROUND, OUTWARD, Seat
from nerf_diffusion.imaging.maps import smoothstep

_TOP = torch.pi / 2
_GORES = 6
_PEAKED_M, _PUFFED_M, _BUTTON_M = 0.009, 0.0016, 0.007  # the stiff front, each gore's middle, and the button's radius
_OPENING = (0.42, 0.5)  # at the back: half its width and its height, in radians
_STRAP, _HEM = 0.14, 0.93  # its height in radians, and how far in the edge of the opening is turned
_EYELET = (0.42, 3.5)  # its place down the gore, and its radius in texels
_PEAK_M, _PEAK_SPOKES = 0.066, slice(19, 42)
_PEAK_SLOPE, _PEAK_CURVE_PER_M = 0.42, 2.6
_PEAK_STITCHES = (0.45, 0.56, 0.67, 0.78)
_CUFF, _CUFF_M, _SLOUCH_M = 0.52, 0.0045, 0.02  # the cuff's height in radians, its thickness, and the room on top
_GATHERS, _GATHER_M, _SAG_M = 9, 0.0022, 0.0012
_FOLD_SHADE, _RUMPLED = 0.3, 0.14


def _cap_crown(seat: Seat) -> Panel:
    half_width, height = _OPENING
    lowest = height * (1 - ((torch.pi - AROUND.abs()) / half_width) ** 2).clamp_min(0).sqrt()
    elevations = torch.full_like(lowest, _TOP).lerp(lowest, torch.linspace(0, 1, 16)[:, None])
    peaked = _PEAKED_M * smoothstep(AROUND.cos(), 0, 1) * (2 * elevations).sin() ** 2
    puffed = _PUFFED_M * (_GORES / 2 * AROUND).sin().abs() * (2 * elevations).sin().clamp_min(0)
    points = seat.dome(elevations)
    points = points * (1 + (peaked + puffed)[..., None] / points.norm(dim=-1, keepdim=True))
    rows, gore = rows_for(points), WIDTH / _GORES
    girth = (_TOP * (down(rows) + 1) / rows).sin()
    from_middle = (ACROSS % gore - gore / 2) * girth
    from_eyelet = torch.hypot(from_middle, down(rows) - _EYELET[0] * rows) / _EYELET[1]
    pattern = (
        twill(rows) * seam(gore / 2 * girth - from_middle.abs(), down(rows)) * stitches(down(rows) - rows + 9, ACROSS)
    )
    return Panel(points, pattern * (1 - line(from_eyelet, 1 / 2) * 2 / 3 - line(from_eyelet - 1, 1 / 4) / 8), _RUMPLED)


def _peak(band: Tensor) -> list[Panel]:
    root = band[_PEAK_SPOKES]
    aside = torch.linspace(-1, 1, len(root))
    tips = root[len(root) // 2, 2] + _PEAK_M
    reach = (tips - root[0, 2]) * (1 - aside.abs() ** (5 / 2)).sqrt() + root[0, 2] - root[:, 2]
    forward = torch.linspace(0, 1, 7)[:, None] * reach.clamp_min(1e-4)
    drop = forward * (_PEAK_SLOPE + _PEAK_CURVE_PER_M * root[:, 0] ** 2 / _PEAK_M)
    top, under = brim_sides(root + forward[..., None] * FRONT - drop[..., None] * UP)
    rows = rows_for(top)
    offsets = (down(rows) - rows * torch.tensor(_PEAK_STITCHES)).abs().amin(1, keepdim=True)
    pattern = felt(rows) * stitches(offsets, ACROSS / 3) * (1 - _FOLD_SHADE * line(down(rows), 3))
    return [Panel(top, pattern), Panel(under, pattern.flip(0)[::2])]


def cap(seat: Seat) -> list[Panel]:
    crown, rings = _cap_crown(seat), seat.dome(torch.tensor([[_STRAP], [0]]))
    strap = torch.cat([rings[:, -6:-1], rings[:, :6]], dim=1) * 1.004
    button = crown.points[0, 0] + ball(torch.zeros(3), _BUTTON_M) * (1 - UP / 2)
    small = [Panel(points, felt(12)) for points in (strap, button)]
    return [crown, *_peak(rings[1]), *small, lining(rings[1]), lining(crown.points[-1], _HEM)]


def beanie(seat: Seat) -> list[Panel]:
    elevations = torch.linspace(_TOP, _CUFF * 7 / 8, 14)[:, None]
    points = seat.dome(elevations) + (_SLOUCH_M * smoothstep(elevations, _CUFF / 2, _TOP))[..., None] * (UP - FRONT / 3)
    gathers = (_GATHERS * AROUND + 2 * (2 * AROUND).sin()).sin() * line(elevations - _TOP * 3 / 4, 1 / 4)
    points = points + (_GATHER_M * gathers * smoothstep(elevations, _TOP, _TOP * 7 / 8))[..., None] * (UP + OUTWARD)
    rings = seat.dome(torch.linspace(_CUFF, 0, 6)[:, None])
    cuff = raised(rings, _CUFF_M)
    cuff[1:-1] += _SAG_M * lumps(cuff[1:-1], 0.04)
    rows = rows_for(points)
    shade = 1 - _FOLD_SHADE * line(down(rows) - rows * 15 / 16, 7)
    return [
        Panel(seat.clear(points), knit(rows) * shade, _RUMPLED),
        Panel(cuff, knit(rows_for(cuff)), _RUMPLED),
        lining(rings[-1]),
    ]
