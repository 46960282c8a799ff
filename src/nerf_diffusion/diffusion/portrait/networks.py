"""The portrait model's networks: a UNet with its captions, and its control."""

from typing import Any

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler, UNet2DConditionModel
from torch import Tensor, nn

from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl
from nerf_diffusion.diffusion.portrait.captions import CaptionEncoder
from nerf_diffusion.diffusion.portrait.codec import FACE_CHANNELS, HAIR_CHANNELS, LATENT_SIZE
from nerf_diffusion.diffusion.portrait.maps import HAIR_SIZE

LATENT_SHAPE = (HAIR_CHANNELS + FACE_CHANNELS, LATENT_SIZE, LATENT_SIZE)
_PATCH = HAIR_SIZE // LATENT_SIZE
_UNET: dict[str, Any] = {
    "sample_size": LATENT_SIZE,
    "in_channels": LATENT_SHAPE[0],
    "out_channels": LATENT_SHAPE[0],
    "block_out_channels": (80, 112),
    "down_block_types": ("DownBlock2D", "DownBlock2D"),
    "up_block_types": ("UpBlock2D", "UpBlock2D"),
    "layers_per_block": 1,
    "cross_attention_dim": 64,
    "attention_head_dim": 2,
    "norm_num_groups": 4,
    "use_linear_projection": True,
    "addition_embed_type": "text",
    "addition_embed_type_num_heads": 8,
    "resnet_time_scale_shift": "scale_shift",
}


def noise_schedule() -> DDIMScheduler:
    """It ends in pure noise, since the outline of the hair is settled in the first steps."""
    return DDIMScheduler(
        beta_start=0.00085,
        beta_end=0.012,
        beta_schedule="scaled_linear",
        rescale_betas_zero_snr=True,
        prediction_type="sample",
        clip_sample=False,
        timestep_spacing="trailing",
    )


def hint(outline: Tensor, kept: Tensor) -> Tensor:
    """What the control reads: the first packed hair map, in the cells [sample, 1, 16, 16] where it is `kept`."""
    return torch.cat([kept, kept * F.pixel_unshuffle(outline, _PATCH) / 2], dim=1)


class _PlacedInput(nn.Conv2d):
    """Adds an embedding of each cell, since the maps are aligned and a convolution cannot tell where it is."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(inputs, width, 3, padding=1)
        self.places = nn.Parameter(torch.randn(1, width, LATENT_SIZE, LATENT_SIZE) / 4)

    def forward(self, maps: Tensor) -> Tensor:
        return super().forward(maps) + self.places


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet2DConditionModel(**_UNET)
        self.unet.conv_in = _PlacedInput(LATENT_SHAPE[0], _UNET["block_out_channels"][0])
        self.captions = CaptionEncoder(_UNET["cross_attention_dim"])


def new_control(denoiser: Denoiser) -> IdentityControl:
    return IdentityControl.from_unet(denoiser.unet, ControlDesign(1 + _PATCH**2, 0, 0, encoder_widths=(192,)))
