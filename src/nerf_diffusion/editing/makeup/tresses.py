"""Take the hair on one part apart: its strands, its locks, the light on it, and where its roots are."""

from dataclasses import dataclass

import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import Sheet
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, smoothstep
from nerf_diffusion.imaging.shading import tone_of
from nerf_diffusion.imaging.strands import averaged_along, strand_steps
from nerf_diffusion.seeds import generator

STRANDS_MM, LOCKS_MM = 1.0, 3.0
"""The blurs that take each away."""
_COMB_MM, _FLOW_MM, _CONTRAST_MM = 10.0, 4.0, 6.0
_NOISE_FLOOR = 0.03  # of tone: detail that is fainter than this is the camera's, and is replaced
_LEAST_GRAIN, _COMBED_LOCKS = 0.5, 0.7
_SHINE, _HOLLOW, _OWN_LIGHT = 0.25, 0.8, 0.75  # much of what varies on dark hair is shine, which light hair lacks
FLATTENED = torch.tensor([1, 1, 0.35])
"""Scales places before they are compared, so that hair which overlaps from the front is shaded alike."""
_ROOTS_M, _SHADE_M = 0.011, 0.05  # from the skin
_BESIDE_NECK_M = (0.04, -0.03)  # heights, below which the head shades the hair that hangs near it


@dataclass(frozen=True)
class Tresses:
    """A sheet's fine maps."""

    opacity: Tensor  # with `under`, as `Sheet.matte` gives them
    under: Tensor
    tone: Tensor
    detail: Tensor  # of strands and of locks, each with a deviation of about 1
    light: Tensor  # a tone
    roots: Tensor  # from 0 to 1
    shade: Tensor  # from 0 to 1

    @classmethod
    def of(cls, sheet: Sheet, share: Tensor, light: Extrapolation, skin: KDTree) -> "Tresses":
        """`light` is the hair's smoothed tone at any place, and `skin` holds `FLATTENED` points of bare skin."""
        opacity, under = sheet.matte(share)
        tone, pure = tone_of(sheet.colour), opacity.square()
        sums, weight = sheet.coarsened(torch.cat([tone * pure, pure])).split(1)
        locks = masked_blur(sums / weight.clamp_min(1e-6), weight**2 * sheet.shown + 1e-6, LOCKS_MM / sheet.coarse_mm)
        smooth = enlarged(locks, sheet.fine)
        tone = smooth.lerp(tone, pure)

        points = sheet.points[::2, ::2]
        away_m = torch.from_numpy(skin.query(points * FLATTENED, distance_upper_bound=_SHADE_M, eps=0.3)[0]).float()
        shade = smoothstep(points[..., 1], *_BESIDE_NECK_M) * smoothstep(away_m, _SHADE_M, 0)
        whole = sheet.at_texels(light)
        most = torch.where(locks > whole, _SHINE, _HOLLOW)
        lit = _OWN_LIGHT * (whole + most * ((locks - whole) / most).tanh())
        near = enlarged(torch.stack([(-away_m / _ROOTS_M).exp(), shade]), sheet.fine).split(1)
        detail = _detail(sheet, tone, smooth, weight * sheet.shown + 1e-6)
        return cls(opacity, under, tone, detail, enlarged(lit, sheet.fine), *near)


def _detail(sheet: Sheet, tone: Tensor, smooth: Tensor, weight: Tensor) -> Tensor:
    """With the same contrast everywhere and no glints. Where the photo is too dark to show strands, they are drawn."""
    strands = blur(tone, STRANDS_MM / sheet.fine_mm)
    bands = torch.cat([tone - strands, strands - smooth])
    energy = masked_blur(sheet.coarsened(bands.square()), weight, _CONTRAST_MM / sheet.coarse_mm)
    spread = enlarged((energy + _NOISE_FLOOR**2).sqrt(), sheet.fine)
    finest, locks = (2 * (bands / (2 * spread)).tanh()).split(1)

    steps = strand_steps(tone, sheet.points[None, ..., 1], _FLOW_MM / sheet.fine_mm)
    noise = torch.randn(1, *sheet.fine, generator=generator("strands"))
    grain, along = averaged_along(torch.cat([noise, locks]), steps, _COMB_MM / sheet.fine_mm).split(1)
    grain = grain - blur(grain, 2 * STRANDS_MM / sheet.fine_mm)
    grain = grain / grain.std().clamp_min(1e-6) * (_LEAST_GRAIN + _NOISE_FLOOR / spread[:1])
    return torch.cat([finest + grain, locks.lerp(along, _COMBED_LOCKS)])
