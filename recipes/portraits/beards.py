"""The parser takes any shadow on a jaw for a beard, so each portrait's is trimmed to what its caption says."""

import torch
from torch import Tensor

from nerf_diffusion.editing.growing.measuring import FACE_WINDOW
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.priors.compact.warping import place_mm

_STUBBLE_DENSITY, _BEARD_CHANNELS = 0.5, 3


def trimmed(face: Tensor, kind: str) -> Tensor:
    """Packed face maps, whose first channels are the beard and its flow."""
    side, height = place_mm(FACE_WINDOW.places().permute(2, 0, 1))
    jaw = smoothstep(side, 90, 78) * smoothstep(height, 25, 10)
    regions = {
        "none": 0 * jaw,
        "stubble": _STUBBLE_DENSITY * jaw,
        "moustache": jaw * smoothstep(side, 46, 36) * smoothstep(height + side / 4, -54, -46),
        "goatee": jaw * smoothstep(side, 44, 32),
        "beard": jaw,
    }
    return torch.cat([face[:_BEARD_CHANNELS] * regions[kind], face[_BEARD_CHANNELS:]])
