"""The template's expression shapes, brought in line with what ARKit's names mean."""

from functools import cache

import torch
from torch import Tensor

from nerf_diffusion.animation.expression import NAMES, shape_numbers
from nerf_diffusion.animation.mouth import TONGUE_OPENS_JAW
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.template import load_template
from nerf_diffusion.imaging.maps import smoothstep

_LOOK_DOWN = 0.75  # the template's lids drop for a steeper gaze
_PUCKER = 1.8  # the template's pushes the lips out, but hardly narrows them
_NOSE_M = (0.019, 0.005)  # its smile spreads the nose so far that relaxing a broad one would pinch it
_LIPS_TOGETHER = shape_numbers(
    "cheekSquint", "noseSneer", "mouthDimple", "mouthFrown", "mouthPucker", "mouthShrugUpper"
)
_UPPER_UP, _UPPER_LIP, _LOWER_LIP = shape_numbers("mouthUpperUp"), anatomy.MOUTH[3:8], anatomy.MOUTH[17:12:-1]
_MASK_STIFFNESS_M = 0.015


@cache
def shapes() -> Tensor:
    """[52, vertex, 3], shared by every rig."""
    template = load_template()
    offsets = template.expressions.clone()
    offsets[NAMES.index("tongueOut")] = TONGUE_OPENS_JAW * offsets[NAMES.index("jawOpen")]
    offsets[shape_numbers("eyeLookDown")] *= _LOOK_DOWN
    offsets[NAMES.index("mouthPucker"), :, 0] *= _PUCKER
    from_nose_m = torch.cdist(template.neutral, template.landmarks(template.neutral)[anatomy.NOSE]).amin(
        1, keepdim=True
    )
    offsets[shape_numbers("mouthSmile", "mouthUpperUp")] *= 1 - smoothstep(from_nose_m, *_NOSE_M) / 2
    # These part the template's lips, but a tracker reports parted lips by other shapes.
    heights = template.at_landmarks(offsets)[..., 1]
    gaps = heights[:, _UPPER_LIP] - heights[:, _LOWER_LIP]
    raised = (gaps[_LIPS_TOGETHER] @ gaps[_UPPER_UP].pinverse()).clamp_min(0)
    offsets[_LIPS_TOGETHER] -= torch.tensordot(raised, offsets[_UPPER_UP], 1)
    close, jaw = shape_numbers("mouthClose", "jawOpen")
    offsets[close] *= -gaps[jaw].mean() / gaps[close].mean()  # so that it just undoes the other
    return offsets


def under_mask(offsets: Tensor, cover: Tensor) -> Tensor:
    """Smoothed wherever a face mask covers the skin [vertex], so that it does not part with the lips."""
    under, offsets = cover > 0, offsets.clone()
    points = load_template().neutral[under]
    near = (-(torch.cdist(points, points) / _MASK_STIFFNESS_M).square()).softmax(1)
    offsets[:, under] = offsets[:, under].lerp(torch.einsum("vw,swc->svc", near, offsets[:, under]), cover[under, None])
    return offsets
