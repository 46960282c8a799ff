"""Find the teeth, and whiten them."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import FrontFace, Painting
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.shading import chroma_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit

_LEAST_GAP_MM = 1.0  # half the height of a mouth that is open
_ENAMEL = torch.tensor([0.04, -0.01, -0.055])  # the chroma of the whitest that looks real
_STAIN_LEFT, _MOST_LIFT = 0.25, 0.3  # a share, and a tone


def teeth(face: FrontFace) -> Tensor:
    """Between the lips, what is light, and less red than they are."""
    if face.in_mouth_mm.max() < _LEAST_GAP_MM:
        return torch.zeros_like(face.skin)
    red, green, _ = chroma_of(face.colour).split(1)
    lips = ((face.depth_mm(anatomy.LIPS) > 1) & (face.in_mouth_mm < -1)).float()
    redness, tone = (red - green), tone_of(face.colour)
    lip_redness, lip_tone = weighted_mean(torch.cat([redness, tone]), lips)
    pale = smoothstep(redness / lip_redness.clamp_min(1e-6), 0.8, 0.5) * smoothstep(tone - lip_tone, -1, 0)
    return blur(pale * smoothstep(face.in_mouth_mm, -1, 0), 1)


def whiten(painting: Painting, edit: Edit) -> None:
    """Stain and dullness are taken away by the same share, and the gaps between the teeth stay."""
    cover, colour = teeth(painting.face), painting.colour
    stain = blur(chroma_of(colour) - _ENAMEL[:, None, None], 1)
    room = -log_colour(colour.amax(0, keepdim=True)).clamp(-_MOST_LIFT, 0)
    painting.tint(cover * (room - stain) * (1 - _STAIN_LEFT**edit.strength))
