"""Short hairs on skin. Each either hides the skin or does not, so thin growth is a few hairs and not a wash."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import painted
from nerf_diffusion.head.parts import Part
from nerf_diffusion.head.regions import texel_mm, texture_size
from nerf_diffusion.imaging.maps import enlarged, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL
from nerf_diffusion.imaging.strands import averaged_along
from nerf_diffusion.seeds import generator

_WIDTH_MM = 0.45
_SPREAD, _SOFTNESS = 2.2, 0.8  # deviations of the noise: between bare and covered skin, and across a hair's edge
_FIRST_HAIRS, _CONTRAST = (0.02, 0.15), 0.17


def with_bristles(skin: Part, tone: Tensor, density: Tensor, flow: Tensor, length_mm: float, noise_seed: int) -> Part:
    """Log colour, the share of the skin that is hidden, and the flow are maps over the texture, of one size."""
    size = min(texture_size(skin, _WIDTH_MM), tuple(skin.texture.shape[1:]))
    tone, density, flow = enlarged(torch.cat([tone, density, flow]), size).split([3, 1, 2])
    angle, noise = torch.atan2(flow[1], flow[0]) / 2, torch.randn(1, *size, generator=generator("bristles", noise_seed))
    length = length_mm * size[1] / skin.texture.shape[2] / texel_mm(skin)
    hairs = averaged_along(noise, torch.stack([angle.cos(), angle.sin()]), length)
    hairs = hairs / hairs.std()
    hidden = smoothstep(_SPREAD * (2 * density - 1) + hairs, -_SOFTNESS, _SOFTNESS)
    opacity = (density + hidden) / 2 * smoothstep(density, *_FIRST_HAIRS)
    return painted(skin, (tone - _CONTRAST * hairs).exp() - BLACK_LEVEL, opacity.clamp_max(1))
