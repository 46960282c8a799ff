"""Detail for unseen hair, cloth and skin, quilted from what shows."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, resize, sample_image, signed_distance
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.plate import PLATE_SIDE_M
from nerf_diffusion.seeds import generator

_SIZE = 640
_PATCH = (96, 32)  # texels down and across
_TEXEL_M = (0.0005, 0.0009)  # at the side of the head


def borrowed_detail(colour: Tensor, regions: Tensor, size: int) -> Tensor:
    """Each region's log brightness about its local mean, its grain turned downward: [region, size, size]."""
    brightness = log_colour(luminance(resize(colour, _SIZE)))
    half = torch.cat([_quilt(brightness, region > 0.7, size) for region in resize(regions, _SIZE)])
    return torch.cat([half, half.flip(-1)], dim=-1)  # no view shows much of both sides


def _quilt(brightness: Tensor, region: Tensor, size: int) -> Tensor:
    depth = -signed_distance(region)
    if depth.max() < 5:
        return torch.zeros(1, size, size // 2)
    inside = (depth > 1).float()[None]
    detail = ((brightness - masked_blur(brightness, inside, 9)) * inside).clamp(-0.8, 0.8)
    down, across = torch.gradient(detail[0])
    double = blur(resize(torch.stack([across**2 - down**2, 2 * across * down]), _SIZE // 4), 3)
    crosswise = resize(double, _SIZE).flatten(1)

    rows, columns = 2 * size // _PATCH[0] + 1, size // _PATCH[1] + 1
    deep = (depth.flatten() >= min(14, 0.6 * float(depth.max()))).nonzero()[:, 0]
    picks = deep[torch.randint(len(deep), (rows * columns,), generator=generator("locks"))]
    angle = torch.atan2(crosswise[1, picks], crosswise[0, picks])[:, None, None] / 2
    y, x = ((torch.arange(n) - n / 2) * texel / PLATE_SIDE_M for n, texel in zip(_PATCH, _TEXEL_M, strict=True))
    centres = (torch.stack([picks % _SIZE, picks // _SIZE], dim=-1) + 0.5) / _SIZE
    turned = torch.stack([x * angle.cos() - y[:, None] * angle.sin(), x * angle.sin() + y[:, None] * angle.cos()], -1)
    patches = sample_image(detail, (centres[:, None, None] + turned).flatten(0, 1)).view(-1, *_PATCH)
    # Sine windows that overlap by half keep the contrast even.
    tall, wide = (((torch.arange(n) + 0.5) / n * math.pi).sin() for n in _PATCH)
    half = (_PATCH[0] // 2, _PATCH[1] // 2)
    return F.fold((patches * tall[:, None] * wide).flatten(1).T, (size, size // 2), _PATCH, padding=half, stride=half)
