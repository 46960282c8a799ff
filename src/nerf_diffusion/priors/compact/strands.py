"""Let the decoder draw the hair of a front portrait, with its outline, its hairline and the shadow that it casts."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.hair_decoder.decoding import decode
from nerf_diffusion.hair_decoder.layout import features_mask, layout_of
from nerf_diffusion.imaging.maps import blur, enlarged, fill, resize, smoothstep
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.warping import LAYOUT_SIZE, PORTRAIT_SIDE_M

_HOLE_MM = (-11, -7)  # inside the hair
_OPAQUE = (0.3, 0.9)
_SURE = 3  # a logit


def with_strands(
    tone: Tensor, guides: Guides, marks: Tensor, curl: float, random: torch.Generator
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Log colour, the matte, the share of hair and what was drawn. `marks` are the projected landmarks."""
    guides, size = Guides.unpack(resize(guides.pack(), LAYOUT_SIZE)), tone.shape[1:]
    person, hair, face = smoothstep(torch.cat([guides.depth, guides.hair_depth, guides.face_depth]), -1, 1).split(1)
    features, none = blur(features_mask(marks, LAYOUT_SIZE), 1) * (1 - hair), torch.zeros_like(hair)
    masks = torch.cat([person, hair, guides.cloth * person, none, none])
    layout = layout_of(masks, face, features, 1000 * PORTRAIT_SIDE_M / LAYOUT_SIZE, curl)
    hole = smoothstep(guides.hair_depth, *_HOLE_MM) * (1 - features)
    tone, logits = decode(tone, hole, replace(layout, flow=guides.flow), random)
    matte, hair = smoothstep(logits, -_SURE, _SURE).split(1)
    # Past the outline the decoder's colours mean nothing.
    return (
        fill(tone, smoothstep(matte, *_OPAQUE)),
        matte,
        (hair / matte.clamp_min(1e-4)).clamp_max(1),
        enlarged(hole, size),
    )
