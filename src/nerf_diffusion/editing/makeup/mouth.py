"""Find the teeth, and whiten them."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import FrontFace, Painting
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, smoothstep
from nerf_diffusion.imaging.shading import chroma_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit

_LEAST_GAP_MM = 1.0  # half the height of a mouth that is open
_ENAMEL = torch.tensor([0.04, -0.01, -0.055])  # the chroma of the whitest that looks real


def teeth(face: FrontFace) -> Tensor:
    """Between the lips, what is light, and less red than they are."""
    if face.in_mouth_mm.max() < _LEAST_GAP_MM:
        return torch.zeros_like(face.skin)
    red, green, _ = chroma_of(face.colour).split(1)
    lips = ((face.depth_mm(anatomy.LIPS) > 1) & (face.in_mouth_mm < -1)).float()
    redness, tone = (red - green), tone_of(face.colour)
    lip_redness, lip_tone = weighted_mean(torch.cat([redness, tone]), lips)
    pale = smoothstep(redness - 0.6 * lip_redness, 0.08, -0.04) * smoothstep(tone - lip_tone, -0.7, -0.2)
    return blur(pale * smoothstep(face.in_mouth_mm, -1.2, -0.2), 0.8)


def whiten(painting: Painting, edit: Edit) -> None:
    cover, colour = teeth(painting.face), painting.colour
    stain = (chroma_of(colour) - _ENAMEL[:, None, None]) * (1 - 0.2**edit.strength)
    lift = 0.27 * edit.strength**0.6 * smoothstep(colour.amax(0, keepdim=True), 1.05, 0.6)
    painting.tint(cover * (lift - blur(stain, 1)))
