"""Lay a hairstyle that the portrait model drew on a bald head's guides, for a seed or for an edit."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.hair_decoder.locks import shaded
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.imaging.strands import combed
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, depth_mm, lumps

_SIDE_LIGHT_PX, _BRIGHTEST, _KNEE = 14, -0.08, 6
_SHADING = 1.25  # so few steps lose contrast
_AGREEMENTS = (0.8, 0.65, 0.4, 0.2)  # the length of each texture's flow, as portraits have it
_THINNEST_MM, _OVERLAP_MM, _EYES_CLEAR_MM = 2.5, 5, 5
_ABOVE_EARS_MM, _EARLOBES_MM, _CHEEKS_MM = 32, -5, 5
_TEMPLES_MM = torch.tensor([64.0, _ABOVE_EARS_MM])[:, None, None]  # across and up
_REACH_MM = 180  # from the middle of the head, upward
_LOCKS_MM, _LUMPS_PX = 1.2, 3.5


@dataclass(frozen=True)
class DrawnHair:
    """The portrait model's maps [channel, size, size], sampled over the layout of the head that wears them."""

    depth: Tensor
    flow: Tensor
    shading: Tensor
    roughness: Tensor
    curl: float  # a place among the decoder's textures
    tied_back: bool = False

    @property
    def mean_roughness(self) -> Tensor:
        return weighted_mean(self.roughness, smoothstep(self.depth, 0, 6) + 1e-4)


def _fitted(depth: Tensor, bald: Guides, eyes: Tensor) -> Tensor:
    """A hairstyle's depth, made to cover this skull, to hang behind this neck, and to leave these eyes clear."""
    half, high = depth.shape[-1] // 2, bald.place[1:] > _ABOVE_EARS_MM
    outward = torch.cat(
        [depth[..., :half].flip(-1).cummax(-1).values.flip(-1), depth[..., half:].cummax(-1).values], -1
    )
    upward = depth.where(high, depth.min()).flip(1).cummax(1).values.flip(1)
    over_skull = outward.minimum(-bald.face_depth).maximum(upward).minimum(bald.depth + _THINNEST_MM)
    between = depth.cummax(-1).values.minimum(depth.flip(-1).cummax(-1).values.flip(-1))
    added = torch.where(high, over_skull, between.minimum(_OVERLAP_MM - bald.depth))
    # Short hair at the temples is thinner than the maps' cells.
    band = (bald.place - _TEMPLES_MM).amin(0, keepdim=True)
    added = added.maximum(band.minimum(bald.depth + _THINNEST_MM).minimum(_THINNEST_MM - bald.face_depth))
    # Over a cheek it would be smeared along the side of the face.
    depth = depth.maximum(added).minimum((bald.place[1:] - _CHEEKS_MM).relu() * 2 - bald.face_depth)
    return blur(depth, 1).minimum(-eyes - _EYES_CLEAR_MM)


def with_drawn_hair(bald: Guides, marks: Tensor, hair: DrawnHair, draw: torch.Generator) -> tuple[Guides, Tensor]:
    """The guides with the hair on, and its shading, over the layout. `marks` are the head's projected landmarks."""
    eyes = depth_mm(polygon(marks[anatomy.RIGHT_EYE], LAYOUT_SIZE) | polygon(marks[anatomy.LEFT_EYE], LAYOUT_SIZE))
    drawn = smoothstep(hair.depth, -1, 3) + 1e-4
    flow, shading = masked_blur(torch.cat([hair.flow, hair.shading]), drawn, 2).split([2, 1])
    flow = _AGREEMENTS[round(hair.curl)] * F.normalize(flow, dim=0)
    # The maps are too coarse for the locks that stand out from the outline.
    locks = combed(lumps(48, draw)[None], flow[None], (3, 7))[0]
    depth = _fitted(blur(hair.depth, _LUMPS_PX) + _LOCKS_MM * (1 + hair.curl) / 2 * locks.clamp(-2, 2), bald, eyes)
    across, up = bald.place.split(1)
    depth = depth.minimum(_REACH_MM - torch.hypot(across, up.relu()))
    if hair.tied_back:  # what hangs lower in the portraits is the tail, which is a mesh here
        depth = depth.minimum(up - _EARLOBES_MM)
    hairy = smoothstep(depth, -3, 3)
    outline, depth = (depth_mm(each[0] > 0)[None].clamp(-14, 25) for each in (depth.maximum(bald.depth), depth))
    guides = replace(
        bald,
        depth=outline,
        hair_depth=depth,
        cloth=bald.cloth * (1 - hairy),
        flow=flow * smoothstep(depth, -10, -4),
        roughness=bald.roughness.lerp(hair.mean_roughness[:, None, None], hairy),
    )
    # The hair is lit as the face is, and not from the side that its portraits were.
    broad = masked_blur(shading, drawn, _SIDE_LIGHT_PX)
    return guides, shading - (broad - broad.flip(-1)) / 2


def shaded_hair(tone: Tensor, shading: Tensor, hairy: Tensor) -> Tensor:
    """Log colour whose mean over the hair is `tone`. Highlights roll off, and do not clip."""
    lit = shaded(tone[:, None, None], _SHADING * shading)
    lit = lit + (tone - weighted_mean(lit.exp(), hairy + 1e-6).log())[:, None, None]
    return lit - F.softplus(lit.amax(0) - _BRIGHTEST, _KNEE)
