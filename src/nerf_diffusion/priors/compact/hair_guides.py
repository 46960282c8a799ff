"""Lay a hairstyle that the portrait model drew on a bald head's guides, for a seed or for an edit."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.locks import Lock
from nerf_diffusion.priors.compact.sketch import Guides, combed
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, depth_mm, lumps

_SHADING, _SMOOTHER = 0.9, 0.4  # single hairs are drawn afterwards, and add their own roughness
_THINNEST_MM, _OVERLAP_MM, _EYES_CLEAR_MM = 2.5, 5, 5
_ABOVE_EARS_MM, _EARLOBES_MM = 32, -5
_REACH_MM = 180  # from the middle of the head, upward
_LOCKS_MM = 1.2


@dataclass(frozen=True)
class DrawnHair:
    """The portrait model's maps [channel, size, size], sampled over the layout of the head that wears them."""

    depth: Tensor
    flow: Tensor
    shading: Tensor
    roughness: Tensor
    lock: Lock
    tied_back: bool = False

    @property
    def mean_roughness(self) -> Tensor:
        return weighted_mean(self.roughness, smoothstep(self.depth, 0, 6) + 1e-4) - _SMOOTHER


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
    return blur(depth.maximum(added), 1).minimum(-eyes - _EYES_CLEAR_MM)


def with_drawn_hair(bald: Guides, marks: Tensor, hair: DrawnHair, draw: torch.Generator) -> tuple[Guides, Tensor]:
    """The guides with the hair on, and its shading, over the layout. `marks` are the head's projected landmarks."""
    eyes = depth_mm(polygon(marks[anatomy.RIGHT_EYE], LAYOUT_SIZE) | polygon(marks[anatomy.LEFT_EYE], LAYOUT_SIZE))
    drawn = smoothstep(hair.depth, -1, 3) + 1e-4
    flow, shading = masked_blur(torch.cat([hair.flow, hair.shading]), drawn, 3).split([2, 1])
    flow = hair.lock.agreement * F.normalize(flow, dim=0)
    # The maps are too coarse for the locks that stand out from the outline.
    locks = combed(lumps(48, draw)[None], flow[None], (3, 7))[0]
    depth = _fitted(hair.depth + _LOCKS_MM * locks.clamp(-2, 2), bald, eyes)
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
    return guides, _SHADING * shading
