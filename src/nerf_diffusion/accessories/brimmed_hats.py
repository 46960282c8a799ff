"""Hats with a blocked crown and a brim all round."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.accessories.fabrics import ACROSS, down, felt, line, ribbon, seam, stitches, straw, twill
from nerf_diffusion.accessories.panels import Fabric, Panel, brim_sides, lining, raised, rows_for
from nerf_diffusion.accessories.patches import spline
from nerf_diffusion.accessories.relief import FRONT, LEFT, UP
from nerf_diffusion.accessories.seat import AROUND, OUTWARD, Seat
from nerf_diffusion.imaging.maps import smoothstep

_CROWN_RINGS, _BRIM_RINGS = 22, 7
_RIBBON_M, _RIBBON_GAIN = 0.0012, 0.3
_CREASE_WIDTH_M, _PINCH = 0.03, (0.7, 0.42)  # each pinch's angle from the front, and half its width
_QUILTING_TEXELS = 11


@dataclass(frozen=True)
class BrimmedHat:
    profile: tuple[tuple[float, float], ...]  # of the crown, from the top: shares of its girth and of its height
    headroom_m: float
    brim_m: tuple[float, float]  # its width at the front, and at the sides
    rise_m: tuple[float, float, float]  # of its edge, at the front, the sides and the back
    fabric: Fabric
    curl: float = 2  # the power by which the brim rises
    ribbon_m: float = 0
    crease_m: float = 0
    pinch_m: float = 0
    wave_m: float = 0.002
    rumpled: float = 0.06

    def __call__(self, seat: Seat) -> list[Panel]:
        dome = seat.dome(torch.linspace(0, torch.pi / 2, 12)[:, None])
        band = (dome * OUTWARD).sum(-1).amax(0)[:, None] * OUTWARD
        crown = seat.clear(self._crown(band, float(dome[..., 1].max()) + self.headroom_m))
        top, under = brim_sides(self._brim(crown[-1]))
        crown_rows, brim_rows = rows_for(crown), rows_for(top)
        crown_pattern, brim_pattern = self.fabric(crown_rows), self.fabric(brim_rows)
        from_edge = brim_rows * (1 - 1 / _BRIM_RINGS) - down(brim_rows)
        if self.ribbon_m:
            brim_pattern = brim_pattern * stitches(from_edge - 6, ACROSS)
        else:
            seams = (down(crown_rows) - crown_rows * torch.tensor([0.47, 0.87])).abs().amin(1, keepdim=True)
            crown_pattern = crown_pattern * seam(seams, ACROSS)
            brim_pattern = brim_pattern * stitches(from_edge % _QUILTING_TEXELS - _QUILTING_TEXELS / 2, ACROSS)
        brim_pattern = brim_pattern * (1 - line(down(brim_rows), 3) / 4)
        return [
            Panel(crown, crown_pattern, self.rumpled),
            Panel(top, brim_pattern, self.rumpled),
            Panel(under, brim_pattern.flip(0), self.rumpled),
            lining(under[-1]),
            *([self._ribbon(crown)] if self.ribbon_m else []),
        ]

    def _crown(self, band: Tensor, height_m: float) -> Tensor:
        girth, height = spline(torch.tensor(self.profile), _CROWN_RINGS).T[..., None]
        points = girth[..., None] * band + (height_m * height)[..., None] * UP
        along = smoothstep((points @ FRONT).abs(), band[:, 2].max(), band[:, 2].max() / 3)
        crease = self.crease_m * line(points @ LEFT, _CREASE_WIDTH_M) * along * smoothstep(height, 3 / 4, 1)
        pinch = self.pinch_m * line(AROUND.abs() - _PINCH[0], _PINCH[1]) * line(height - 3 / 4, 1 / 4) * girth
        return points - crease[..., None] * UP - (pinch * AROUND.sign())[..., None] * LEFT

    def _brim(self, band: Tensor) -> Tensor:
        out, (front, sides, back) = torch.linspace(0, 1, _BRIM_RINGS)[:, None], self.rise_m
        aside = AROUND.sin() ** 2
        width = self.brim_m[0] + (self.brim_m[1] - self.brim_m[0]) * aside
        rise = sides * aside + (1 - aside) * torch.where(AROUND.cos() > 0, front, back)
        waves = self.wave_m * ((5 * AROUND + 1).sin() + (3 * AROUND).cos()) / 2
        # A brim that curls up gains less width as it goes.
        reach = width * out - rise.clamp_min(0) / 3 * out**4
        return band + reach[..., None] * OUTWARD + (rise * out**self.curl + waves * out**2)[..., None] * UP

    def _ribbon(self, crown: Tensor) -> Panel:
        rings = crown[int((crown[:, :, 1].mean(1) > self.ribbon_m).sum()) - 1 :]
        points = raised(rings, _RIBBON_M)
        return Panel(points, _RIBBON_GAIN * ribbon(rows_for(points)))


_BLOCKED = ((0, 1), (0.4, 1), (0.68, 0.97), (0.84, 0.8), (0.94, 0.42), (1, 0))
_ROUND = ((0, 1), (0.4, 0.97), (0.72, 0.83), (0.93, 0.47), (1, 0))
_FLAT = ((0, 1), (0.4, 0.99), (0.7, 0.95), (0.8, 0.86), (0.92, 0.45), (1.01, 0))
_TALL = ((0, 1), (0.5, 1), (0.9, 1), (1, 0.995), (1.02, 0.95), (1, 0.8), (0.97, 0.45), (1, 0))

FEDORA = BrimmedHat(
    _BLOCKED, 0.013, (0.058, 0.054), (-0.017, 0.008, 0.022), felt, ribbon_m=0.026, crease_m=0.022, pinch_m=0.014
)
COWBOY_HAT = BrimmedHat(
    _BLOCKED, 0.024, (0.088, 0.1), (-0.02, 0.056, -0.006), felt, 2.4, ribbon_m=0.01, crease_m=0.028, pinch_m=0.012
)
SUN_HAT = BrimmedHat(_ROUND, 0.006, (0.1, 0.1), (-0.026, -0.036, -0.026), straw, 1.3, ribbon_m=0.022, wave_m=0.009)
BUCKET_HAT = BrimmedHat(_FLAT, 0.002, (0.04, 0.038), (-0.03, -0.04, -0.036), twill, 1, wave_m=0.004, rumpled=0.14)
TOP_HAT = BrimmedHat(_TALL, 0.055, (0.046, 0.046), (-0.012, 0.02, -0.004), felt, ribbon_m=0.028, wave_m=0, rumpled=0.02)
