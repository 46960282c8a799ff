"""The radius map of a turned head: its face, body, hair and ears."""

import torch
from torch import Tensor

from nerf_diffusion.geometry import anatomy, capsule
from nerf_diffusion.geometry.maps import blur, look_up, ramp, resize
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.priors.compact.turned.body import with_body
from nerf_diffusion.priors.compact.turned.hair import with_hair
from nerf_diffusion.priors.compact.turned.view import MASK_SIZE, TurnedView

_BULGE_M, _TRIM_M = 0.0028, 0.0035
_EAR_M, _HALF_EAR_M, _EAR_RIM_RAD, _EAR_SPAN_RAD = 0.019, 0.033, 1.65, 0.42


def _rounded(bare: Tensor, landmarks: Tensor) -> Tensor:
    """On a flatter face, irises and the wings of the nose would land too near its middle."""
    points = capsule.points(bare)
    eyes = [landmarks[eye].mean(0) for eye in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)]
    wings = torch.lerp(landmarks[anatomy.NOSE_WINGS], landmarks[anatomy.NOSE_TIP], 0.25)
    apart = (points[..., None, :] - torch.stack([*eyes, *wings])).norm(dim=-1)
    # The template's cheeks are a little full, and no outline from the front will trim them.
    cheeks = ramp(points[..., 0].abs(), 0.045, 0.07) * ramp(points[..., 1], 0.07, 0.02)
    return bare + _BULGE_M * (-((apart / 0.01) ** 2)).exp().sum(-1) - _TRIM_M * cheeks


def _ears(view: TurnedView, flesh: Tensor) -> Tensor:
    """No outline shows a turned head's ears, so they rise from the cheek to where the near one's skin ends."""
    plate = view.plate
    up = (view.height - view.landmarks[anatomy.BEFORE_EARS, 1].mean() - 0.004) / _HALF_EAR_M
    jut = (_EAR_M * (1 - up.abs() ** 2.5).relu() ** 0.6 * (0.85 + 0.3 * up))[:, None]
    others = [resize(mask, MASK_SIZE) for mask in (plate.hair, plate.attire.cloth, 1 - plate.matte * plate.framed)]
    places = plate.camera.project(capsule.points(flesh + jut)[(up - 0.1).abs() < 0.45])
    skin = 1 - look_up(torch.cat(others), places).amax(0).mean(0)
    rims = torch.linspace(1.4, 1.85, 10)
    windows = [(view.around - rims[:, None] - offset).abs() < 0.1 for offset in (-0.1, 0.1)]
    before, behind = ((skin * window).sum(1) / window.sum(1) for window in windows)
    best = (before - behind - 0.8 * (rims - _EAR_RIM_RAD).abs()).argmax()
    past_rim = view.around.abs() - rims[best]
    ridge = (1 + past_rim / _EAR_SPAN_RAD).clamp(0, 1) ** 1.3 * ramp(past_rim, 0.16, 0)
    return jut * ridge * ramp(before[best], 0.35, 0.65)


def fit_turned(plate: Plate, bare: Tensor, landmarks: Tensor, outside: Tensor) -> Tensor:
    view = TurnedView(plate, bare, landmarks)
    flesh = with_body(view, _rounded(bare, landmarks), outside)
    radius, ears = with_hair(view, flesh, outside), _ears(view, flesh)
    return radius + blur((flesh + ears - radius).clamp_min(0).minimum(ears + (ears > 0) * 0.005)[None], 0.8)[0]
