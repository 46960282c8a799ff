"""No outline shows a turned head's ears, so they rise from the cheek to where the near one's skin ends."""

import math

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, resize, sample_image, smoothstep
from nerf_diffusion.priors.compact import outline
from nerf_diffusion.priors.compact.outline import STEPS_M, opened, smoothed
from nerf_diffusion.priors.compact.turned.view import MASK_SIZE, TurnedView

_TIP_ASIDE_M, _TIP_BACK_M = 0.089, (0.0, 0.036)
_FARTHEST_M, _TALLEST_M, _HALF_HEIGHT_M = 0.118, 0.032, 0.038
_SPAN_RAD, _SIDEBURN_M = 0.48, 0.08


def _skin_reach(view: TurnedView) -> Tensor:
    """How far along each row's near ray skin goes, sideburns aside."""
    plate = view.plate
    others = [resize(mask, MASK_SIZE) for mask in (plate.hair, plate.attire.cloth, 1 - plate.matte * plate.framed)]
    skin = blur(1 - sample_image(torch.cat(others), outline.along_rays(plate, view.near)).amax(0, keepdim=True), 1)[0]
    unbroken = ((skin > 0.5) | (STEPS_M < _SIDEBURN_M)).cumprod(1)
    return opened((STEPS_M * (skin > 0.5) * unbroken).amax(1).clamp_max(_FARTHEST_M), 9)


def with_ears(view: TurnedView, radius: Tensor, flesh: Tensor) -> Tensor:
    up = (view.height - view.landmarks[anatomy.BEFORE_EARS, 1].mean()) / _HALF_HEIGHT_M
    reach = _skin_reach(view) + 0.002
    tip = float(reach[up.abs() < 0.5].quantile(0.7))
    back = min(max((tip - _TIP_ASIDE_M * view.cos) / view.sin, _TIP_BACK_M[0]), _TIP_BACK_M[1])
    rim = math.pi / 2 + math.atan2(back, _TIP_ASIDE_M)
    root = outline.radius_at(flesh, torch.full_like(reach, view.sign * rim))
    jut = reach / (math.sin(rim) * view.cos - math.cos(rim) * view.sin) - root
    tallest = _TALLEST_M * (1 - up.abs() ** 3).relu() ** 0.6 * (1 - 0.5 * smoothstep(up, -0.1, -0.7))  # lobes lie flat
    jut = smoothed(jut.relu().minimum(tallest), 1)[:, None]
    past_rim = view.around.abs() - rim
    ears = jut * (1 + past_rim / _SPAN_RAD).clamp(0, 1) ** 1.2 * smoothstep(past_rim, 0.18, 0.03)
    return radius + blur((flesh + ears - radius).relu().minimum(2 * ears)[None], 0.7)[0]
