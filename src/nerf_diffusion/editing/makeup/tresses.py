"""Take the hair on one part apart: its strands, its locks, the light on it, and where its roots are."""

from dataclasses import dataclass

import torch
from scipy.spatial import KDTree
from torch import Tensor

from nerf_diffusion.accessories.skull import Skull
from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.makeup.sheet import Sheet
from nerf_diffusion.editing.transfer import HAIR, SKIN
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, smoothstep
from nerf_diffusion.imaging.shading import tone_of
from nerf_diffusion.imaging.strands import averaged_along, strand_steps
from nerf_diffusion.seeds import generator

STRANDS_MM, LOCKS_MM = 1.0, 4.0
"""The blurs that take each away."""
_COMB_MM, _CONTRAST_MM = 15.0, 8.0
_NOISE_FLOOR = 0.05  # of tone: where detail is fainter than this, strands are drawn
_SHINE, _HOLLOW, _OWN_LIGHT = 0.3, 0.6, 0.55  # much of what varies on dark hair is shine, which light hair lacks
_FLATTENED = torch.tensor([1, 1, 0.35])  # so that hair which overlaps from the front is shaded alike
_ROOTS_M, _SHADE_M = 0.013, 0.06  # from the skin
_BESIDE_NECK_M, _CROWN_M = (0.06, -0.05), (0.04, 0.15)  # heights
_TOLD_APART = 0.2  # a distance between sRGB colours


class Scalp:
    """The smoothed colours of a person's hair and bare skin at any place, and where that skin is."""

    def __init__(self, skin: Sheet, hairy: list[Sheet], front: FrontView, skull: Skull) -> None:
        (self.hair, colours), (self.skin, _) = _smoothed(hairy, HAIR), _smoothed([skin], SKIN)
        self.usual_tone = tone_of(colours.T).nanmedian().nan_to_num()
        bare = front.of({"skin": skin.shares[SKIN, None]})[0] > 0.5  # an ear under the hair is no hairline
        self._bare = KDTree(front.points[bare] * _FLATTENED, compact_nodes=False)
        self._skull = KDTree(skull.mesh.vertices[skull.ears == 0], compact_nodes=False)

    def away_m(self, points: Tensor) -> Tensor:
        """From bare skin."""
        return _distances_m(self._bare, points * _FLATTENED)

    def above_m(self, points: Tensor) -> Tensor:
        return _distances_m(self._skull, points)


def _distances_m(tree: KDTree, points: Tensor) -> Tensor:
    return torch.from_numpy(tree.query(points, distance_upper_bound=_SHADE_M, eps=0.5)[0]).float()


def _smoothed(sheets: list[Sheet], material: int) -> tuple[Extrapolation, Tensor]:
    """And the colours [texel, 3] that it is made from."""
    rows = [torch.cat([s.points, s.coarse_colour.permute(1, 2, 0)], -1)[s.pure[material]] for s in sheets]
    points, colours = torch.cat(rows).split(3, dim=1)
    return Extrapolation(points, colours, torch.ones(len(points))), colours


@dataclass(frozen=True)
class Tresses:
    """A sheet's fine maps."""

    opacity: Tensor  # with `under`, as `Sheet.matte` gives them
    under: Tensor
    tone: Tensor
    detail: Tensor  # of strands and of locks, with deviations of 1 or a little less
    light: Tensor  # a tone
    roots: Tensor  # from 0 to 1, as are the rest
    shade: Tensor  # of the head, on what hangs beside the neck
    sheen: Tensor  # of the sky, on the crown
    thinning: Tensor  # how much skin shows through, near the hairline

    @classmethod
    def of(cls, sheet: Sheet, share: Tensor, scalp: Scalp) -> "Tresses":
        opacity, under = sheet.matte(share)
        tone, pure = tone_of(sheet.colour), opacity.square()
        sums, weight = sheet.coarsened(torch.cat([tone * pure, pure])).split(1)
        locks = masked_blur(sums / weight.clamp_min(1e-6), weight**2 * sheet.shown + 1e-6, LOCKS_MM / sheet.coarse_mm)
        smooth = enlarged(locks, sheet.fine)
        tone = smooth.lerp(tone, pure)
        detail = _detail(sheet, tone, smooth, weight * sheet.shown + 1e-6)

        points = sheet.points[::2, ::2]
        away_m, height = scalp.away_m(points), points[..., 1]
        shade = smoothstep(height, *_BESIDE_NECK_M) * smoothstep(away_m, _SHADE_M, 0).square()
        hairline, close = ((-each / _ROOTS_M).exp() for each in (away_m, scalp.above_m(points)))
        places = torch.stack([hairline, hairline.maximum(close / 2), shade, smoothstep(height, *_CROWN_M)])
        hairline, roots, shade, sheen = enlarged(places, sheet.fine).split(1)

        hair, skin = sheet.at_texels(scalp.hair), sheet.at_texels(scalp.skin)
        whole = tone_of(hair)
        most = torch.where(locks > whole, _SHINE, _HOLLOW)
        light = enlarged(_OWN_LIGHT * (whole - scalp.usual_tone + most * ((locks - whole) / most).tanh()), sheet.fine)
        light -= light.relu() * smoothstep(hairline, 0, 0.5)  # what is lighter there is skin, not light
        to_skin = (skin - hair) / ((skin - hair).square().sum(0) + _TOLD_APART**2)
        bare = (sheet.colour * enlarged(to_skin, sheet.fine)).sum(0) - enlarged(
            (hair * to_skin).sum(0)[None], sheet.fine
        )
        thinning = smoothstep(bare, 0, 1) * smoothstep(hairline, 0, 1)
        return cls(opacity, under, tone, detail, light, roots, shade, sheen, thinning)


def _detail(sheet: Sheet, tone: Tensor, smooth: Tensor, weight: Tensor) -> Tensor:
    """With the same contrast everywhere and no glints. Where the photo is too dark to show strands, they are drawn."""
    strands = blur(tone, STRANDS_MM / sheet.fine_mm)
    bands = torch.cat([tone - strands, strands - smooth])
    energy = masked_blur(sheet.coarsened(bands.square()), weight, _CONTRAST_MM / sheet.coarse_mm)
    spread = enlarged((energy + _NOISE_FLOOR**2).sqrt(), sheet.fine)
    finest, locks = (2 * (bands / (2 * spread)).tanh()).split(1)

    steps = strand_steps(tone, sheet.points[None, ..., 1], LOCKS_MM / sheet.fine_mm)
    noise = torch.randn(1, *sheet.fine, generator=generator("strands"))
    grain, along = averaged_along(torch.cat([noise, locks]), steps, _COMB_MM / sheet.fine_mm).split(1)
    streaks = blur(grain, STRANDS_MM / sheet.fine_mm)
    drawn = torch.cat([grain - streaks, streaks])
    grain, streaks = (drawn / drawn.std((1, 2), keepdim=True).clamp_min(1e-6) * _NOISE_FLOOR / spread).split(1)
    return torch.cat([finest + grain, (locks + along + streaks) / 3])
