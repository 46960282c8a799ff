"""Eyebrows: lift them off the skin, and put them back thicker, thinner, in another colour or not at all."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import PIXEL_MM, SIZE, Face, Painting, curve, filled, stroked
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.shading import Ramp, tone_of, weighted_mean
from nerf_diffusion.prompts.look import NONE, Edit
from nerf_diffusion.seeds import generator

BROWS = (anatomy.RIGHT_BROW, anatomy.LEFT_BROW)
_STRETCH = {"thicker": 1.3, "thinner": 0.55}
_MARGIN_MM = 4.5  # how far hairs may stray from the landmarks
_GRAIN_FROM_MM = 16  # the forehead, so far up, lends its pores
_HAIRS, _HAIR_MM = 170, 4.0
_BROWN = torch.tensor([0.85, 1.0, 1.1])[:, None, None]  # what a hair takes from log colour
_SHADED = 0.72  # brows look darker than hair of the same colour
_LEAST_DEPTH = 0.55  # of tone: a fainter brow has too few hairs of its own


def _edges(face: Face, brow: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The upper and the lower, from the tail to the head."""
    half = len(brow) // 2
    return curve(face.marks[list(brow[:half])]), curve(face.marks[list(brow[: half - 1 : -1])])


def _hairs(upper: Tensor, lower: Tensor) -> Tensor:
    """Strokes [hair, 2, 2]. They stand up at the brow's head, and lie along it towards the tail."""
    along, between, bend = torch.rand(3, _HAIRS, generator=generator("brows"))
    index = (1 + along**0.8 * (len(upper) - 1.001)).long()
    roots = lower[index].lerp(upper[index], between[:, None])
    tailward = torch.nn.functional.normalize(upper[index - 1] - upper[index], dim=1)
    rise = 1.2 * along**6 + 0.6 * (0.6 - between) + 0.3 * (bend - 0.5)
    heading = torch.nn.functional.normalize(tailward - rise[:, None] * torch.tensor([0, 1]), dim=1)
    return roots[:, None] + torch.tensor([-0.4, 0.6])[:, None] * heading[:, None] * _HAIR_MM / PIXEL_MM


def _stretched(maps: Tensor, face: Face, middles: Tensor, stretch: float) -> Tensor:
    """Up and down, about the line through `middles` [point, 2]."""
    across, down = middles[middles[:, 0].argsort()].T.numpy()
    line = torch.from_numpy(np.interp(np.arange(SIZE), across, down)).float()
    return sample_image(maps, (torch.stack([face.across, line + (face.down - line) / stretch], -1) + 0.5) / SIZE)


def restyle_brows(painting: Painting, edit: Edit) -> None:
    face, colour = painting.face, painting.colour
    edges = [_edges(face, brow) for brow in BROWS]
    inside_mm = (
        -signed_distance(filled([torch.cat([upper, lower.flip(0)]) for upper, lower in edges])[0] > 0.5)[None]
        * PIXEL_MM
    )
    clear_of_eyes = smoothstep(face.in_eyes_mm, -2.5, -5)
    region = smoothstep(inside_mm, -_MARGIN_MM - 2.5, -_MARGIN_MM + 1) * clear_of_eyes
    around = (1 - smoothstep(region, 0, 0.8)) * clear_of_eyes * smoothstep(face.skin, 0.9, 1)
    smooth = masked_blur(colour, around, 4 / PIXEL_MM)
    tone = tone_of(colour)
    pores = ((tone - blur(tone, 0.8 / PIXEL_MM)).clamp(-0.06, 0.06) * around).roll(round(_GRAIN_FROM_MM / PIXEL_MM), 1)
    bare = smooth * pores.exp()
    if edit.kind == NONE:
        painting.paint(bare, region)
        return

    depth = (tone_of(smooth) - tone) * smoothstep(inside_mm, -_MARGIN_MM, -1) * clear_of_eyes
    fullest = depth[inside_mm > 0].quantile(0.9).clamp_min(0) if (inside_mm > 0).any() else torch.zeros(())
    density = ((depth - 0.05) / fullest.clamp_min(_LEAST_DEPTH)).clamp(0, 1)
    own = weighted_mean(colour, density**4 + 1e-3 * (inside_mm > 0))
    stretch = _STRETCH.get(edit.kind, 1) ** edit.strength
    drawn = stroked(torch.cat([_hairs(*pair) for pair in edges]))
    middles = torch.cat([(upper + lower) / 2 for upper, lower in edges])
    lacking = 1 - (fullest / _LEAST_DEPTH).clamp_max(1)
    if edit.colour is None:
        absorbed = (log_colour(bare) - log_colour(colour)) * region
        if stretch > 1:
            absorbed = absorbed * stretch**lacking + _BROWN * drawn * (0.15 + 0.5 * lacking)
        absorbed = _stretched(absorbed, face, middles, stretch) * clear_of_eyes
        painting.paint(bare, region)
        painting.tint(-absorbed * (1 + BLACK_LEVEL / smooth.clamp_min(0.1)))
        return
    density, drawn, grain = _stretched(torch.cat([density, drawn, tone - blur(tone, 2)]), face, middles, stretch).split(
        1
    )
    density = 1 - (1 - density) * (1 - drawn * (0.2 + 0.5 * lacking))
    wanted = _SHADED * at_strength(own, torch.tensor(edit.colour), 1 if edit.kind in _STRETCH else edit.strength)
    tones = grain + 0.45 * (drawn - 0.5) * (tone_of(wanted) - tone_of(own)).clamp(0.6, 1)
    painting.paint(bare, region * smoothstep(inside_mm, -_MARGIN_MM, -1) * smoothstep(depth, 0, 0.15))
    painting.paint(Ramp(wanted, tones[inside_mm > -1])(tones), 0.92 * density * clear_of_eyes)
