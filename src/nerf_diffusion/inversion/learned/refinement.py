"""Improve an estimate of a photo's code and camera by a few steps of gradient descent through the prior."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.inversion.learned.framing import Framing
from nerf_diffusion.priors.published.prior import PublishedPrior
from nerf_diffusion.progress import Progress

COMPARED_SIZE = 256
_COARSEST = 8
_SPILL = 0.3  # the colour error that a pixel of head over the background counts as
_TETHER = 0.004
"""The cost of moving w by one deviation, in mean colour error: far from its start, a head stops being 3D."""
_LANDMARK_ERROR_DEG, _TURN_COST = 5, 0.05
"""Their mean error on rendered seeds, and the share that such a turn from their pose adds to the colour error.

So the worse that the prior can match a photo, the more the landmarks decide its pose.
"""


@dataclass(frozen=True)
class Estimate:
    styles: Tensor
    background: Tensor
    angles_deg: Tensor
    nudge: Tensor  # from the prior's picture to the crop

    @property
    def code(self) -> dict[str, Tensor]:
        return {"styles": self.styles, "background": self.background}


def mismatch(prior: PublishedPrior, estimate: Estimate, crop: Tensor) -> Tensor:
    """The mean colour error against a premultiplied crop, over a pyramid, counting the middle most.

    The crop's fifth channel is where the photo shows background, which the head must not cover.
    """
    size = crop.shape[-1]
    picture, alpha = prior.draft(estimate.code, prior.camera_at(estimate.angles_deg))
    clipped = picture + (picture.clamp(0, 1) - picture).detach()  # as a photo is, but with gradients everywhere
    picture = F.adaptive_avg_pool2d(clipped, size)
    target, background = Framing.nudge(estimate.nudge).sample(crop, size).to(picture).split([4, 1])
    steps = torch.linspace(-0.5, 0.5, size).to(picture)
    middle = 0.2 + 0.8 * smoothstep(torch.hypot(steps, steps[:, None]), 0.5, 0.3)
    error = (picture * target[3:] - target[:3]) * middle
    levels = [F.avg_pool2d(error, 1 << level).abs().mean() for level in range(int(math.log2(size / _COARSEST)) + 1)]
    spill = (alpha * F.adaptive_avg_pool2d(background, alpha.shape[-1])).mean()
    return (torch.stack(levels).mean() / (target[3] * middle).mean().clamp_min(1e-6) + _SPILL * spill).cpu()


def refine(
    prior: PublishedPrior,
    starts: list[Estimate],
    crop: Tensor,
    read_angles_deg: Tensor,
    deviation: Tensor,
    steps: int,
    progress: Progress,
) -> Estimate:
    """The best estimate met on the way down from the best of `starts`. `deviation` is that of w among people."""
    crop = resize(crop, min(COMPARED_SIZE, prior.generator.picture_size))

    def cost(estimate: Estimate) -> Tensor:
        turned = (estimate.angles_deg - read_angles_deg) / _LANDMARK_ERROR_DEG
        return mismatch(prior, estimate, crop) * (1 + _TURN_COST * turned.square().mean())

    start = best = min(starts, key=lambda estimate: cost(estimate).item())
    shared, rows, background, angles, nudge = moves = [
        torch.zeros_like(value, requires_grad=True)
        for value in (start.styles[0], start.styles, start.background, start.angles_deg, start.nudge)
    ]
    rates = (0.15, 0.02, 0.1, 1.5, 0.1)
    optimiser = torch.optim.Adam([{"params": [move]} for move in moves], betas=(0.7, 0.95))
    least = math.inf
    for step in range(steps):
        for group, rate in zip(optimiser.param_groups, rates, strict=True):
            group["lr"] = rate * math.cos(math.pi / 2 * step / steps)
        values = (
            start.styles + (shared + rows) * deviation,
            start.background + background,
            start.angles_deg + angles,
            start.nudge + nudge,
        )
        loss = cost(Estimate(*values)) + _TETHER * (shared.square().mean() + rows.square().mean())
        if loss.item() < least:
            least, best = loss.item(), Estimate(*(value.detach() for value in values))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        progress("Fitting the photo", step + 1, steps)
    return best
