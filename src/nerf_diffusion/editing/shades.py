"""Bring the compact model's hair dye to the shade that was asked for."""

import torch
from torch import Tensor

from nerf_diffusion.diffusion.compact.reading import PromptReading
from nerf_diffusion.diffusion.compact.vocabulary import DYES, EDITS, SHADES
from nerf_diffusion.imaging.cells import CELL_CHANNELS
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import Retouch, log_colour
from nerf_diffusion.priors.compact.features import Traits


def shaded(latents: Tensor, features: Tensor, reading: PromptReading) -> Tensor:
    """The backbone knows ten dyes. Any other shade is the nearest of them, moved by the difference in log colour."""
    if reading.shade is None:
        return latents
    dye = next(DYES[name] for name in reading.edits if EDITS[name].group == "hair")
    shift = log_colour(latents.new_tensor(SHADES[reading.shade])) - log_colour(latents.new_tensor(dye))
    hair = Traits.unpack(features[:, CELL_CHANNELS : CELL_CHANNELS + Traits.channel_count()]).hair
    edit = Retouch.unpack(latents[:, CELL_CHANNELS:])
    edit.wash = edit.wash + shift[:, None, None] * smoothstep(hair, 0.1, 0.9)
    return torch.cat([latents[:, :CELL_CHANNELS], edit.pack()], dim=1)
