"""Bring the compact backbone's hair dye to the shade that was asked for."""

import torch
from torch import Tensor

from nerf_diffusion.diffusion.compact.tokens import nearest_dye
from nerf_diffusion.diffusion.compact.vocabulary import DYES
from nerf_diffusion.imaging.cells import CELL_CHANNELS
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import Retouch, log_colour
from nerf_diffusion.priors.compact.features import Traits
from nerf_diffusion.prompts.look import Look


def shaded(latents: Tensor, features: Tensor, look: Look) -> Tensor:
    """The backbone knows ten dyes. Any other shade is the nearest of them, moved by the difference in log colour."""
    if (dye := look.get("hair colour")) is None or dye.colour is None:
        return latents
    wanted, sampled = log_colour(latents.new_tensor([dye.colour, DYES[nearest_dye(dye.colour)]]))
    hair = Traits.unpack(features[:, CELL_CHANNELS : CELL_CHANNELS + Traits.channel_count()]).hair
    edit = Retouch.unpack(latents[:, CELL_CHANNELS:])
    edit.wash = edit.wash + (wanted - sampled)[:, None, None] * smoothstep(hair, 0.1, 0.9)
    return torch.cat([latents[:, :CELL_CHANNELS], edit.pack()], dim=1)
