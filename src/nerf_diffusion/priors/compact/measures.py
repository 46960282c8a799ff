"""What a sketch keeps of a region's detail: how strong it is, and which way it runs."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, masked_blur, resize
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE


def roughness(tone: Tensor, region: Tensor) -> Tensor:
    """The log strength of the finest band of detail and of the next, in log colour `tone`: [2, size, size]."""
    brightness = tone.mean(0, keepdim=True)
    soft = blur(brightness, 1.2)
    bands = torch.cat([brightness - soft, soft - masked_blur(brightness, region + 1e-5, 4.5)]).abs()
    sums = resize(torch.cat([bands * region**2, region**2]), GUIDE_SIZE)
    return (masked_blur(sums[:2] / sums[2:].clamp_min(1e-6), sums[2:] + 1e-6, 3.5) + 0.004).log()


def flow(tone: Tensor, region: Tensor) -> Tensor:
    """The local direction of strands as a doubled angle, as long as they agree: [2, size, size]."""
    down, across = torch.gradient(blur(tone.mean(0, keepdim=True), 0.6)[0])
    moments = torch.stack([down**2 - across**2, -2 * across * down, across**2 + down**2])
    moments = blur(resize(moments * region, GUIDE_SIZE), 1.1)
    return masked_blur(moments[:2] / (moments[2:] + 2e-6), resize(region, GUIDE_SIZE) + 1e-6, 0.6)
