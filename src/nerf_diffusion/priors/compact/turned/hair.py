"""Share out what lies past the skull between its sides and its back.

One outline cannot tell a wide head from a long one. So what reaches past the near side goes behind, unless the far
side, or hair that hangs over the near one, shows it to be beside the head.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.imaging.maps import blur, resize, sample_image, smoothstep
from nerf_diffusion.priors.compact import outline
from nerf_diffusion.priors.compact.outline import STEP_M, STEPS_M, guessed, opened, smoothed
from nerf_diffusion.priors.compact.relief import beside_face, headwear
from nerf_diffusion.priors.compact.turned.view import MASK_SIZE, TurnedView

_LONGEST_M = 0.17
_SLACK_M = 0.005  # by which the template is wider than a bald head


class _Thickness(NamedTuple):
    """Of the hair in each row."""

    side: Tensor
    quiff: Tensor
    near: Tensor  # along the near outline
    tied: Tensor  # how surely what is behind is a bun or a tail


def _below_ears(view: TurnedView) -> Tensor:
    return smoothstep(view.height, -0.02, -0.06)


def _excess(view: TurnedView, flesh: Tensor, around: Tensor) -> Tensor:
    """How far each row of the outline lies past the flesh. Below the ears, only hair counts."""
    own = outline.covered(view.plate, flesh, around)
    reach, seen = outline.reach(view.plate, around, 0.5 * own)
    guess = guessed(reach - own, seen).clamp_min(-0.01)
    excess = torch.where(seen, reach - own, torch.maximum(reach - own, guess))
    between = (own[:, None] < STEPS_M) & (reach[:, None] >= STEPS_M)
    hair = STEP_M * (sample_image(view.hair, outline.along_rays(view.plate, around))[0] * between).sum(1)
    return torch.lerp(excess, hair, _below_ears(view))


def _curtain(view: TurnedView, flesh: Tensor) -> Tensor:
    """How much of the near side of each row is under hair or a hat."""
    cover = torch.maximum(view.hair, resize(view.plate.attire.hat, MASK_SIZE))
    side = (view.around - 1.3 - 0.35 * _below_ears(view)[:, None]).abs() < 0.2
    return smoothed(
        (sample_image(cover, view.plate.camera.project(capsule.points(flesh)))[0] * side).sum(1) / side.sum(1), 4
    )


def _thickness(view: TurnedView, flesh: Tensor) -> _Thickness:
    height, low, worn = view.height, _below_ears(view), headwear(view.plate)[0]
    near, far, curtain = _excess(view, flesh, view.near), _excess(view, flesh, view.far), _curtain(view, flesh)
    no_ear = torch.maximum(smoothstep(view.rows, -0.6, -0.85), smoothstep(smoothed(near, 4), 0.015, 0.03))
    near = torch.lerp(smoothed(opened(near), 4), smoothed(near, 2), no_ear)
    on_top, loose = (
        (near[:4] + far[:4]).mean() / 2,
        smoothstep(curtain[(height < 0) & (height > -0.05)].mean(), 0.3, 0.8),
    )

    usual = (0.008 + 0.5 * on_top).clamp(0.003, 0.02) * torch.maximum(loose, smoothstep(height, 0.005, 0.06))
    usual = usual + 0.018 * (loose.maximum(low) + loose * low) + 0.006 * worn
    usual = torch.lerp(_SLACK_M * (low - 1), usual, smoothstep(curtain, 0.2, 0.8))
    usual = torch.lerp(usual, on_top - 0.004, smoothstep(view.rows, -0.35, -1))
    # Hair that shows beyond the far side of the neck hangs from above, behind the cheek.
    hanging = (smoothed(far, 3) * (height < view.chin)).flip(0).cummax(0).values.flip(0).clamp_max(0.03)
    shown = torch.maximum(smoothed(opened(far), 4), hanging * smoothstep(height, 0.07, 0) - 0.001)
    # What sticks out past a turned brow is more often a quiff or a peak than the side of the head.
    trusted = smoothstep(shown, 0.002, 0.01) * (1 - 0.7 * smoothstep(height, 0.03, 0.06))
    side = torch.lerp(usual, torch.maximum(usual, 1.2 * shown), trusted).minimum(torch.maximum(near, 0.5 * near))
    side, near = (torch.lerp(each, on_top, smoothstep(view.rows, -0.85, -1)) for each in (side, near))
    quiff = (
        smoothed((far - side).clamp(0, 0.035), 3) * smoothstep(height, 0.055, 0.09) * smoothstep(view.rows, -0.85, -0.6)
    )
    tied = (1 - loose) * (1 - worn) * smoothstep(near - side, 0.01, 0.03)
    return _Thickness(smoothed(side, 3), quiff * (1 - worn), near, tied)


def _may_swell(view: TurnedView, radius: Tensor) -> Tensor:
    """0 beside the neck wherever the plate would put skin on the swelling, and the same on the far side."""
    cover = torch.maximum(view.hair, resize(view.plate.attire.cloth, MASK_SIZE))
    cover = sample_image(cover, view.plate.camera.project(capsule.points(radius)))[0]
    cover = smoothstep(blur(torch.where(view.around > 0, cover, cover.flip(1))[None], 2.5)[0], 0.3, 0.8)
    return 1 - (1 - cover) * smoothstep(view.height, 0.01, -0.02)[:, None] * smoothstep(view.around.abs(), 2.3, 1.9)


def _oval(view: TurnedView, across: Tensor, along: Tensor, power: Tensor | float = 2.0) -> Tensor:
    """A superellipse's radius in each row and column, from each row's half axes."""
    sideways, lengthways = view.around.sin().abs() / across[:, None], view.around.cos().abs() / along[:, None]
    return (sideways**power + lengthways**power) ** (-1 / power)


def _behind(view: TurnedView, wide: Tensor, long: Tensor, thickness: _Thickness) -> Tensor:
    """How much the back half grows: a skull, and a mass of hair long and square enough to meet the near outline."""
    side, _, near, tied = thickness
    tail, slender = (wide + side) * (1 - 0.25 * tied), _below_ears(view) * smoothstep(side, 0.012, 0.004)
    power = 2 + smoothed(smoothstep(near - side, 0.006, 0.025) * (1 - slender), 4)
    dual = power / (power - 1)  # a superellipse's span is a norm of its half axes with this power
    longer = ((view.span(wide, long) + near).relu() ** dual - (tail * view.cos) ** dual).relu() ** (1 / dual) / view.sin
    longer = longer.clamp(0.8 * long, (long + 1.7 * near.relu()).clamp_max(_LONGEST_M).maximum(long))
    widening, lengthening = 1 + side / wide, smoothed(longer, 4.5) / smoothed(long, 4.5)
    skull = torch.minimum(lengthening, widening.clamp_min(1) + 0.1 * (1 - _below_ears(view)))
    return torch.maximum(_oval(view, widening, skull), _oval(view, tail / wide, lengthening, power[:, None]))


def with_hair(view: TurnedView, flesh: Tensor, outside: Tensor) -> Tensor:
    thickness = _thickness(view, flesh)
    side = thickness.side
    wide = outline.radius_at(flesh, torch.full_like(side, view.sign * math.pi / 2))
    under_jaw = (_oval(view, 1 + side / wide, torch.ones_like(side)) - 1) * smoothstep(outside, 0, 0.025)
    on_body = smoothstep(view.height, view.chin + 0.005, view.chin - 0.035)[:, None]
    front = 1 + torch.lerp((side / wide)[:, None] * beside_face(flesh, outside)[1], under_jaw, on_body)
    back = _behind(view, wide, flesh[:, 0], thickness)
    radius = flesh * torch.where(view.around.abs() < math.pi / 2, front, back)
    radius = radius + thickness.quiff[:, None] * smoothstep(view.around.abs(), 1.5, 0.5) * smoothstep(outside, 0, 0.025)
    return flesh + blur(((radius - flesh) * _may_swell(view, radius))[None], 1.2)[0]
