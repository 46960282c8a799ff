"""Break an even flow into locks, waves and curls, which are too long for the decoder to see whole. Maps are batched."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.hair_decoder.layout import HAIR_TEXTURES, Layout
from nerf_diffusion.hair_decoder.sketch import blurred
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.strands import combed

# For each hair texture, and then a beard. The flow's length, as the portraits have it; the strength of eddies
# beside it; in log brightness, how locks differ and how their bends shine.
_LOCKS = torch.tensor(
    [
        [0.82, 0.05, 0.13, 0.09],
        [0.8, 0.33, 0.18, 0.2],
        [0.7, 1.1, 0.27, 0.24],
        [0.6, 3, 0.13, 0.05],
        [0.36, 0.35, 0.08, 0],
    ]
)
_EDDY_CELLS = torch.tensor([12, 7, 2.4, 1.25])
_DARK_HAIR, _LIGHT_HAIR = torch.tensor([[-2.7, -2.3], [-3.05, -2.65]])[..., None, None]
_DARK_TO_LIGHT = (-1.5, -0.7)
_GLINTS, _PALER = 0.4, 0.6  # dark hair shows its glints more than its gaps, and light hair has less contrast
_LOCK_CELLS, _STRIDES = torch.tensor(0.7), torch.tensor([0.2, 0.5, 1.1])  # the strides are in eddies
_DEEPER, _BRISTLY = 0.45, torch.tensor([0.45, 0])[:, None, None]
_UNSAID = HAIR_TEXTURES.index("curly")  # as a beard is
_HAIR_MM, _BEARD = (-8, -2), (0.05, 0.3)


def shaded(tone: Tensor, shade: Tensor) -> Tensor:
    """Log colour under log brightness. Light takes on more of the hair's colour, the deeper it has been."""
    return tone + shade * (1 - _DEEPER * (tone - tone.mean(-3, keepdim=True)))


def _smooth_noise(size: torch.Size, sigma: Tensor, random: torch.Generator) -> Tensor:
    return blurred(torch.randn(1, 1, *size, generator=random), sigma)


def in_locks(layout: Layout, sketch: Tensor, random: torch.Generator) -> tuple[Layout, Tensor]:
    """The layout, whose flow gave only a direction, and its sketch in those locks. That has the layout's size."""
    textures, size = layout.hair_texture[0, :, 0, 0], layout.depth.shape[2:]
    textures = textures if textures.any() else torch.eye(len(textures))[_UNSAID]
    hair = smoothstep(layout.hair_depth, *_HAIR_MM)
    beard = smoothstep(layout.beard, *_BEARD) * (1 - hair)
    traits = hair * (textures @ _LOCKS[:-1])[:, None, None] + beard * _LOCKS[-1, :, None, None]
    agreement, swirl, contrast, gloss = traits.split(1, dim=1)

    # Eddies run along the contours of noise, so their strands never meet head on.
    eddy = textures @ _EDDY_CELLS
    down, across = torch.gradient(_smooth_noise(size, eddy, random), dim=(2, 3))
    eddies = torch.complex(down, -across) / down.std()
    downward = 1j * torch.sgn(-torch.complex(*layout.flow.split(1, dim=1))).sqrt()
    doubled = torch.sgn(downward + swirl * eddies) ** 2
    flow = agreement * torch.cat([doubled.real, doubled.imag], dim=1)

    lightness = smoothstep(sketch.mean(1, keepdim=True), *_DARK_TO_LIGHT)
    hairy = smoothstep(layout.hair_depth, -3, 3).maximum(layout.beard.clamp(0, 1).sqrt())
    roughness = layout.roughness.lerp((_DARK_HAIR + _BRISTLY * layout.beard).lerp(_LIGHT_HAIR, lightness), hairy)
    locks = combed(_smooth_noise(size, _LOCK_CELLS, random), flow, tuple((eddy * _STRIDES).tolist()))
    shade = (contrast * locks / locks.std() + gloss * eddies.real.tanh()) * hairy**4
    shade = (shade + _GLINTS * shade.abs()).lerp(_PALER * shade, lightness)
    return replace(layout, flow=flow, roughness=roughness), shaded(sketch, shade)
