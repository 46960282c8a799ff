"""The neck and shoulders, as a stack of ellipses between the two sides of the outline."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.priors.compact import outline
from nerf_diffusion.priors.compact.outline import STEP_M, STEPS_M, smoothed
from nerf_diffusion.priors.compact.turned.view import MASK_SIZE, TurnedView

_THINNEST_M, _NECK_M, _THICKEST_M = 0.044, 0.055, 0.062  # half widths of necks
_NECK_BACK_M = 0.018  # behind the capsule's axis
_LEAST_THROAT_M = 0.024  # before the axis, which must stay inside
_STEEPEST, _FLATTEST = 0.8, 2.2  # a shoulder's width gained for each length that it falls


def _depth(wide: Tensor) -> Tensor:
    """A thick neck is deeper than it is wide, and a chest far shallower."""
    return torch.minimum(wide + 0.016 * smoothstep(wide, 0.048, 0.064), 0.078 + 0.15 * (wide - 0.06))


def _reach(view: TurnedView, around: Tensor, usual: Tensor) -> tuple[Tensor, Tensor]:
    """How far the body goes along each row's ray, hair aside, and whether the face leaves that end in view."""
    plate = view.plate
    face = blur(polygon(plate.camera.project(plate.landmarks[anatomy.OVAL]), MASK_SIZE)[None].float(), 3)
    face = torch.maximum(face, resize(plate.attire.beard, MASK_SIZE).round())
    hair, face = sample_image(torch.cat([view.hair, face]), outline.along_rays(plate, around))
    whole, seen = outline.reach(plate, around, torch.zeros_like(usual))
    bare = STEPS_M[0] + STEP_M * ((hair < 0.5) & (whole[:, None] > STEPS_M)).sum(1)
    reach = torch.minimum(whole, torch.maximum(bare, usual - 0.006))
    hidden = (face * ((whole[:, None] - STEPS_M).abs() < 0.006)).amax(1) > 0.1
    return torch.where(seen, reach, torch.maximum(reach, usual)), ~hidden


def _measured(view: TurnedView) -> tuple[Tensor, Tensor]:
    """Each row's half span in the plate, and how far its middle lies toward the near side."""
    flare = 0.0125 * F.softplus((view.chin - 0.045 - view.height) / 0.0075)
    wide = (_NECK_M + flare).clamp_max(0.19)
    usual, behind = view.span(wide, _depth(wide)), _NECK_BACK_M * view.sin
    near, (far, shown) = _reach(view, view.near, usual + behind)[0], _reach(view, view.far, usual - behind)
    span, shown = (near + far) / 2, shown & (view.height < view.chin)
    neck = span[shown].min().clamp(_THINNEST_M, _THICKEST_M) if shown.any() else _NECK_M
    # Behind the chin only the near side shows, where more than a neck is a collar.
    guess = torch.minimum(usual, neck + flare) + 0.5 * (near - neck - 0.03).relu()
    span = smoothed(torch.where(shown, span.clamp_min(_THINNEST_M), guess), 2)
    return span, smoothed(near, 3) - smoothed(span, 2.2)


def _sloping(view: TurnedView, wide: Tensor) -> Tensor:
    """A neck never narrows downward, and shoulders are neither a shelf nor a cliff, wherever the photo ends."""
    wide, drop = wide.clone(), view.chin + 0.02 - view.height
    neck, below_jaw, shoulders = drop < 0.06, drop > 0, drop > 0.05
    wide[neck] = wide[neck].flip(0).cummin(0).values.flip(0)
    wide[below_jaw] = (wide - _FLATTEST * drop)[below_jaw].cummin(0).values + _FLATTEST * drop[below_jaw]
    wide[shoulders] = (wide - _STEEPEST * drop)[shoulders].cummax(0).values + _STEEPEST * drop[shoulders]
    return smoothed(wide.clamp_max(outline.WIDEST_M), 2)


def with_body(view: TurnedView, bare: Tensor, outside: Tensor) -> Tensor:
    span, off_centre = _measured(view)
    wide = span
    for _ in range(6):
        wide = wide * span / view.span(wide, _depth(wide))
    wide = _sloping(view, wide)
    deep = _depth(wide)
    # What is off centre lies behind rather than aside, for as far as it can.
    back = smoothed((off_centre / view.sin).relu().minimum(deep - _LEAST_THROAT_M), 4)
    aside = smoothed(((off_centre - back * view.sin) / view.cos).clamp(-0.2 * wide, 0.2 * wide), 6)
    aside = aside * smoothstep(view.height, view.chin + 0.03, view.chin - 0.08)

    across, forward = view.around.sin() / wide[:, None], view.around.cos() / deep[:, None]
    x, z = (aside / wide)[:, None], (-back / deep)[:, None]
    square, half = across**2 + forward**2, across * x + forward * z
    body = (half + (half**2 + square * (1 - x**2 - z**2).clamp_min(0.05)).sqrt()) / square
    share = smoothstep(outside, 0.002, 0.022) * smoothstep(view.height, -0.015, -0.065)[:, None]
    return torch.lerp(bare, body, blur(share[None], 1)[0])
