"""The look of an average ear. Ears are warped onto one another first, or their mean would have no folds."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head.template import Template, ear_texels
from nerf_diffusion.imaging.maps import blur, fill, luminance, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import Observation
from nerf_diffusion.reconstruction.canvas import spread_over
from nerf_diffusion.rendering.interpolation import interpolate_view

_CAMERA, _PICTURE, _TEXTURE = Camera.orbit(-55, 0, 1, 3), 512, 1024
_SIZE, _DEVIATIONS = 72, 2.5  # of an ear's picture, which reaches this far from the middle of its mask
_ROUNDS = ((2, 3.0), (3, 2.0), (5, 1.2), (8, 0.8))  # the warp's knots each way, and the blur that it is fitted at
_STEPS, _STIFFNESS, _KEPT = 40, 1.5, 0.4


def _places(size: int) -> Tensor:
    steps = (torch.arange(size) + 0.5) / size
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1)


def _frame(mask: Tensor) -> tuple[Tensor, Tensor]:
    """The middle of a mask [1, size, size], and the matrix that takes a round blob to its shape."""
    places, weights = _places(mask.shape[-1]).view(-1, 2), mask.flatten() / mask.sum()
    spreads, axes = torch.linalg.eigh(torch.cov(places.T, aweights=weights))
    return weights @ places, axes * spreads.sqrt() @ axes.T * 2 * _DEVIATIONS


def _cut(maps: Tensor, mask: Tensor) -> Tensor:
    middle, shape = _frame(mask)
    places = middle + (_places(_SIZE) - 0.5) @ shape
    return torch.cat([sample_image(maps, places), sample_image(mask, places)])


def near_ear(seen: Observation) -> Tensor:
    """The log brightness and the mask of the ear that is turned to the camera, as a right ear: [2, size, size]."""
    pieces = ndimage.label(seen.parts.ears * resize(seen.matte, seen.parts.ears.shape[-1]) > 0.5)[0]
    largest = torch.from_numpy(pieces == np.bincount(pieces.ravel())[1:].argmax() + 1).float()
    return _cut(
        *(
            each.flip(-1) if seen.camera.angles_deg[0] > 0 else each
            for each in (log_colour(luminance(seen.colour)), largest)
        )
    )


def _relief(ears: Tensor, sigma: float) -> Tensor:
    """What ears are matched by, [ear, 2, size, size]: their folds at an even contrast, and their outline."""
    brightness, mask = ears.unbind(1)
    folds = blur((brightness - blur(brightness * mask, 8) / (blur(mask, 8) + 1e-4)) * mask, sigma)
    return torch.stack([folds / folds.std((1, 2), keepdim=True), 2 * blur(mask, sigma)], dim=1)


def _warped(maps: Tensor, knots: Tensor) -> Tensor:
    shifts = F.interpolate(knots, _SIZE, mode="bicubic", align_corners=True).permute(0, 2, 3, 1)
    return F.grid_sample(maps, 2 * _places(_SIZE) - 1 + shifts, padding_mode="border", align_corners=False)


@torch.enable_grad()
def _matched(ears: Tensor, target: Tensor, knots: Tensor, sigma: float) -> tuple[Tensor, Tensor]:
    """Better knots, and how unlike the target each ear still is."""
    own, wanted, knots = _relief(ears, sigma), _relief(target[None], sigma), knots.clone().requires_grad_()
    optimiser = torch.optim.Adam([knots], 0.01)
    for _ in range(_STEPS):
        errors = (_warped(own, knots) - wanted).square().mean((1, 2, 3))
        bending = sum(knots.diff(dim=axis).square().mean((1, 2, 3)) for axis in (2, 3)) * knots.shape[-1]
        optimiser.zero_grad()
        (errors + _STIFFNESS * bending).sum().backward()
        optimiser.step()
    return knots.detach(), errors.detach()


def average_ear(ears: Tensor, template: Template) -> Tensor:
    """From `near_ear`s to log brightness about its mean, over the `ear_texels` of the skin's texture."""
    mesh = template.mesh(template.neutral)
    traits = torch.stack([template.shade.clamp_min(0.1).log(), template.ears * (template.neutral[:, 0] < 0)], dim=1)
    shade, outline = interpolate_view([mesh], [traits], _CAMERA, _PICTURE)[0].permute(2, 0, 1).split(1)
    outline = (outline > 0.5).float()
    mean = own = _cut(shade, outline)
    knots = torch.zeros(len(ears), 2, 2, 2)
    for count, sigma in _ROUNDS:
        knots, errors = _matched(ears, mean, F.interpolate(knots, count, mode="bilinear", align_corners=True), sigma)
        best = _warped(ears, knots)[errors <= errors.quantile(_KEPT)]
        mean = best.mean(0)
    mean = _warped(mean[None], _matched(mean[None], own, torch.zeros(1, 2, 4, 4), 1.5)[0])[0]
    tone, within = mean[:1], smoothstep(mean[1:], 0.5, 0.9)
    tone = fill(tone - (tone * within).sum() / within.sum(), within)

    middle, shape = _frame(outline)
    places = (_CAMERA.project(template.neutral)[:, :2] - middle) @ shape.inverse() + 0.5
    shown = template.ears * smoothstep(mesh.normals @ _CAMERA.to_head[:3, 2], -0.7, -0.2)
    maps = spread_over(mesh, torch.cat([places, shown[:, None]], dim=1), (_TEXTURE, _TEXTURE))[0]
    places, shown = maps[:, *ear_texels(_TEXTURE)].split([2, 1])
    return sample_image(tone, places.permute(1, 2, 0)) * shown
