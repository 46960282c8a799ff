"""Eyebrows: lift them off the skin, and put them back thicker, thinner, in another colour or not at all."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import PIXEL_MM, SIZE, FrontFace, Painting, curve, filled, stroked
from nerf_diffusion.editing.makeup.hair import dye_for
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.imaging.shading import tone_of, weighted_mean
from nerf_diffusion.prompts.look import NONE, Edit
from nerf_diffusion.seeds import generator

BROWS = (anatomy.RIGHT_BROW, anatomy.LEFT_BROW)
_STRETCH = {"thicker": 1.3, "thinner": 0.55}
_MARGIN_MM = 4.5  # how far hairs may stray from the landmarks
_GRAIN_FROM_MM = 16  # the forehead, so far up, lends its pores
_HAIRS, _HAIR_MM = 170, 4.0
_BROWN = torch.tensor([0.85, 1.0, 1.1])[:, None, None]  # what a hair takes from log colour
_SHADED = 0.68  # brows look darker than hair of the same colour
_LEAST_DEPTH = 0.55  # of tone: a fainter brow has too few hairs of its own
_ABOVE_EYES_MM, _FADE_MM = (-2.5, -5.0), (-_MARGIN_MM - 2.5, -_MARGIN_MM + 1)
_SKIN_MM, _PORES_MM, _DEEPEST_PORE = 4.0, 0.8, 0.06
_NEW_HAIRS, _PENCIL = (0.2, 0.7), 0.6  # opacities: of drawn hairs in a full brow and a bare one, and between them
_OPACITY, _GLINT = 0.92, 0.35


def _edges(face: FrontFace, brow: Sequence[int]) -> tuple[Tensor, Tensor]:
    """The upper and the lower, from the tail to the head."""
    half = len(brow) // 2
    return curve(face.marks[list(brow[:half])]), curve(face.marks[list(brow[: half - 1 : -1])])


def _hairs(upper: Tensor, lower: Tensor) -> Tensor:
    """Strokes [hair, 2, 2]. They stand up at the brow's head, and lie along it towards the tail."""
    along, between, bend = torch.rand(3, _HAIRS, generator=generator("brows"))
    index = 1 + (along * (len(upper) - 1)).long()
    roots = lower[index].lerp(upper[index], between[:, None])
    tailward = torch.nn.functional.normalize(upper[index - 1] - upper[index], dim=1)
    rise = along**6 + (1 - between - bend / 2) / 2
    heading = torch.nn.functional.normalize(tailward - rise[:, None] * torch.tensor([0, 1]), dim=1)
    return roots[:, None] + torch.tensor([-0.5, 0.5])[:, None] * heading[:, None] * _HAIR_MM / PIXEL_MM


def _stretched(maps: Tensor, face: FrontFace, middles: Tensor, stretch: float) -> Tensor:
    """Up and down, about the line through `middles` [point, 2]."""
    across, down = middles[middles[:, 0].argsort()].T.numpy()
    line = torch.from_numpy(np.interp(np.arange(SIZE), across, down)).float()
    return sample_image(maps, (torch.stack([face.across, line + (face.down - line) / stretch], -1) + 0.5) / SIZE)


class _Brows:
    """Both brows, and the skin that would be there without them."""

    def __init__(self, painting: Painting) -> None:
        self.face, self.colour = face, colour = painting.face, painting.colour
        edges = [_edges(face, brow) for brow in BROWS]
        outlines = filled([torch.cat([upper, lower.flip(0)]) for upper, lower in edges])
        self.inside_mm = -signed_distance(outlines[0] > 0)[None] * PIXEL_MM
        self.middles = torch.cat([(upper + lower) / 2 for upper, lower in edges])
        self.drawn = stroked(torch.cat([_hairs(*pair) for pair in edges]))
        self.above_eyes = smoothstep(face.in_eyes_mm, *_ABOVE_EYES_MM)
        self.region = smoothstep(self.inside_mm, *_FADE_MM) * self.above_eyes

        around, tone = (1 - self.region) ** 2 * self.above_eyes * face.skin**8, tone_of(colour)
        skin, self.grain = masked_blur(colour, around, _SKIN_MM / PIXEL_MM), tone - blur(tone, _PORES_MM / PIXEL_MM)
        pores = self.grain.clamp(-_DEEPEST_PORE, _DEEPEST_PORE) * around
        self.bare = skin * pores.roll(round(_GRAIN_FROM_MM / PIXEL_MM), 1).exp()
        depth = (tone_of(skin) - tone).relu() * smoothstep(self.inside_mm, -_MARGIN_MM, -1) * self.above_eyes
        fullest = depth[self.inside_mm >= self.inside_mm.max().clamp_max(0)].quantile(0.9)
        self.density = (depth / fullest.clamp_min(_LEAST_DEPTH)).clamp_max(1)
        self.lacking = 1 - (fullest / _LEAST_DEPTH).clamp_max(1)
        self.new_hairs = self.drawn * (_NEW_HAIRS[0] + (_NEW_HAIRS[1] - _NEW_HAIRS[0]) * self.lacking)

    def reshape(self, painting: Painting, stretch: float) -> None:
        absorbed = ((self.bare + BLACK_LEVEL**2) / (self.colour + BLACK_LEVEL**2)).log() * self.region
        if stretch > 1:
            absorbed = absorbed * stretch**self.lacking + _BROWN * self.new_hairs
        painting.paint(self.bare, self.region)
        painting.tint(-_stretched(absorbed, self.face, self.middles, stretch) * self.above_eyes)

    def dye(self, painting: Painting, edit: Edit, stretch: float) -> None:
        own = weighted_mean(self.colour, self.density**4 + self.region / 1000)
        pencil = _PENCIL * self.lacking * smoothstep(self.inside_mm, -1, 2)
        opacity = 1 - (1 - self.density) ** 2 * (1 - self.new_hairs) * (1 - pencil)
        maps = torch.cat([opacity, self.grain + _GLINT * self.drawn - self.density / 2])
        opacity, tones = _stretched(maps, self.face, self.middles, stretch).split(1)
        painting.paint(self.bare, (4 * self.density).clamp_max(1))
        wanted = dye_for(own, edit) * (1 if edit.variant == "lighter" else _SHADED)
        painting.coat(wanted, tones, _OPACITY * opacity * self.above_eyes)


def restyle_brows(painting: Painting, edit: Edit) -> None:
    brows, stretch = _Brows(painting), _STRETCH.get(edit.kind, 1) ** edit.strength
    if edit.kind == NONE:
        painting.paint(brows.bare, brows.region)
    elif not (edit.colour or edit.variant):
        brows.reshape(painting, stretch)
    else:
        brows.dye(painting, replace(edit, strength=1) if edit.kind in _STRETCH else edit, stretch)
