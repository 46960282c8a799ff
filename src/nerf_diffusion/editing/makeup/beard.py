"""Find a person's own facial hair, which their materials count as skin."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import Sheet
from nerf_diffusion.editing.transfer import SKIN
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.regions import cheeks, face_depth_mm
from nerf_diffusion.imaging.maps import blur, enlarged, polygon, resize, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.shading import chroma_of, tone_of, weighted_mean

_PLAN_M, _PLAN_SIZE = 0.24, 240


def _beard_zone(landmarks: Tensor, points: Tensor) -> Tensor:
    """Below a line from under the nose up to each ear, but for the lips, the ears and the neck."""
    x, y, z = points.unbind(-1)
    nose, chin, ear = landmarks[anatomy.NOSE_BASE], landmarks[anatomy.CHIN], landmarks[anatomy.BEFORE_EARS].mean(0)
    line = nose[1] - 0.002 + (ear[1] - nose[1]) * smoothstep((x - nose[0]).abs(), 0.03, 0.075)
    flat = torch.tensor([1, -1]) / _PLAN_M
    lips = signed_distance(polygon(landmarks[anatomy.LIPS, :2] * flat + 0.5, _PLAN_SIZE))[None]
    off_lips = smoothstep(sample_image(lips, points[..., :2] * flat + 0.5), 0, 2)
    jaw = chin[1] + 0.35 * (chin[2] - z).clamp_min(0)
    return (
        off_lips
        * smoothstep(y - line, 0.003, -0.003)
        * smoothstep(z - ear[2], -0.005, 0.008)
        * smoothstep(y - jaw, -0.045, -0.025)
    )


def beard_share(person: Person) -> Tensor:
    """Over the skin's texture [1, height, width]: where a beard may grow, what is rough and unlike the cheeks."""
    sheet = Sheet(person.skin)
    skin = sheet.shares[SKIN, None] * sheet.shown
    bare = cheeks(sheet.points, face_depth_mm(person.landmarks, sheet.points)) * (sheet.points[..., 1] > -0.018) * skin
    tone = tone_of(sheet.colour)
    roughness = blur(resize((tone - blur(tone, 0.7 / sheet.fine_mm)).abs(), sheet.coarse), 1)
    colour = resize(sheet.colour, sheet.coarse)
    red, _, blue = chroma_of(colour).split(1)
    maps = torch.cat([tone_of(colour), red - blue, roughness])
    cheek_tone, cheek_warmth, cheek_roughness = weighted_mean(maps, bare)
    darker, greyer = cheek_tone - maps[:1], 1 - maps[1:2] / cheek_warmth.clamp_min(0.1)
    # A shadow is as dark as a beard, but it is smooth, and warmer than the cheeks.
    unlike = torch.maximum(smoothstep(greyer, 0.1, 0.55), smoothstep(darker, 0.2, 0.9) * smoothstep(greyer, -0.3, 0.1))
    rough = smoothstep(roughness / cheek_roughness.clamp_min(0.005), 0.7, 2)
    share = blur(unlike * (0.5 + 0.5 * rough), 0.7) * _beard_zone(person.landmarks, sheet.points) * sheet.shares[SKIN]
    return enlarged(share, sheet.fine)
