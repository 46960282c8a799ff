"""Even out the skin at the sides of a head, where a photo from the front shows only falling light and spill."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.priors.compact.completion import Bearings

_LIFT, _HUE = 0.5, 0.8  # shares of the way to the squarely seen skin nearby


def evened(colour: Tensor, skin: Tensor, free: Tensor, bearings: Bearings) -> Tensor:
    """`skin` is where the texture `colour` is bare, and `free` where it was seen at a slant or not at all."""
    small = resize(torch.cat([colour, skin, free]), bearings.around.shape[-1])
    tone, skin, free = log_colour(small[:3]), smoothstep(small[3:4], 0.6, 0.95), small[4:]
    skin = skin * smoothstep(bearings.around, 0.35, 0.5) * smoothstep(bearings.ear[:1], 0.4, 0.15)
    usual = masked_blur(tone, skin * (1 - free) ** 2 + 1e-6, 14)
    hue, shade = usual - masked_blur(tone, skin + 1e-6, 2), (usual - masked_blur(tone, skin + 1e-6, 7)).mean(0)
    gain = _HUE * (hue - hue.mean(0)).clamp(-0.15, 0.15) + _LIFT * shade.clamp(0, 0.6)
    # Stubble is rightly darker and greyer.
    stubble = smoothstep(bearings.stubble, -3.1, -2.7) * smoothstep(bearings.face_depth, -22, -8)
    gain = gain * skin * free * smoothstep(bearings.around, 0.5, 0.8) * (1 - stubble)
    return relit(colour, resize(gain, colour.shape[-1])).clamp(0, 1)
