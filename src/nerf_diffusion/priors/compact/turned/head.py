"""The radius map of a turned head: its face, body, hair and ears."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.priors.compact.turned.body import with_body
from nerf_diffusion.priors.compact.turned.ears import with_ears
from nerf_diffusion.priors.compact.turned.hair import with_hair
from nerf_diffusion.priors.compact.turned.view import TurnedView

_BULGE_M, _TRIM_M = 0.0028, 0.0035


def _rounded(bare: Tensor, landmarks: Tensor) -> Tensor:
    """On a flatter face, irises and the wings of the nose would land too near its middle."""
    points = capsule.points(bare)
    eyes = [landmarks[eye].mean(0) for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)]
    wings = torch.lerp(landmarks[anatomy.NOSE_WINGS], landmarks[anatomy.NOSE_TIP], 0.25)
    apart = (points[..., None, :] - torch.stack([*eyes, *wings])).norm(dim=-1)
    # The template's cheeks are a little full, and no outline from the front will trim them.
    cheeks = smoothstep(points[..., 0].abs(), 0.045, 0.07) * smoothstep(points[..., 1], 0.07, 0.02)
    return bare + _BULGE_M * (-((apart / 0.01) ** 2)).exp().sum(-1) - _TRIM_M * cheeks


def fit_turned(plate: Plate, bare: Tensor, landmarks: Tensor, outside: Tensor) -> Tensor:
    view = TurnedView(plate, bare, landmarks)
    flesh = with_body(view, _rounded(bare, landmarks), outside)
    return with_ears(view, with_hair(view, flesh, outside), flesh)
