"""Faces are not Gaussian. These bring the mixture's odder draws back among real people."""

import math

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, polygon, smoothstep
from nerf_diffusion.priors.compact.warping import FRONT, PORTRAIT_SIDE_M

_NARROWEST_EYE_M = 0.0078


def at_ease(landmarks: Tensor) -> Tensor:
    """Undo a scowl or a grimace, and open eyes that the noise has nearly shut."""
    corners, middle = landmarks[anatomy.MOUTH[::10]], landmarks[anatomy.MOUTH[5]]
    lift, width = corners[:, 1].mean() - middle[1], corners[1, 0] - corners[0, 0]
    near = (-(torch.cdist(landmarks, corners).amin(1) / 0.018).square()).exp()
    landmarks[:, 1] += near * (lift.clamp(-0.0005, 0.004) - lift)
    landmarks[:, 0] += near * landmarks[:, 0].sign() * (width.clamp(0.044, 0.06) - width) / 2
    for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE):
        lids = landmarks[eye]
        lacking = (_NARROWEST_EYE_M - (lids[4, 1] - lids[12, 1])).clamp_min(0)
        landmarks[eye, 1] += lacking / 2 * (torch.arange(len(eye)) * math.tau / len(eye)).sin()
    return landmarks


def with_calm_eyes(face: Tensor, average: Tensor, skin_tone: Tensor) -> Tensor:
    """Make the two eyes match, and darken irises that glow, the more so in a dark face."""
    eye = polygon(FRONT.project(average[anatomy.LEFT_EYE]), face.shape[-1])
    rows, columns = eye.nonzero().float().T
    places = torch.arange(len(eye))
    from_pupil_mm = (
        torch.hypot(places - columns.mean(), places[:, None] - rows.mean()) * 1000 * PORTRAIT_SIDE_M / len(eye)
    )
    opening = blur(eye.float()[None], 1)
    eyes, iris = (mask + mask.flip(-1) for mask in (opening, opening * smoothstep(from_pupil_mm, 6.5, 5)))
    face = torch.lerp(face, face.flip(-1), 0.35 * eyes)
    lightest = -1.45 + 0.35 * smoothstep(skin_tone.mean(), -0.8, -0.5)
    return face - iris * ((face.mean(0) * iris).sum() / iris.sum() - lightest).relu()


def natural_skin_tone(lightness: Tensor, warmth: Tensor) -> Tensor:
    """A log colour, kept to those that skin has in even light."""
    lightness = (lightness + 0.08).clamp(-1.13, -0.36)
    usual_warmth = 0.37 + 0.28 * smoothstep(lightness, -0.3, -0.8)
    return lightness + torch.lerp(usual_warmth, warmth.clamp(0.25, 0.85), 0.4) * torch.tensor([0.56, -0.1, -0.46])
