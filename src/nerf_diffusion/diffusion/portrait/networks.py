"""The portrait model's denoiser: a UNet, its captions and its control."""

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
_HINT_CHANNELS = 2 * LATENT_SIZE + 2 + _PATCH**2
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


def hint(outline: Tensor, kept: Tensor, framed: Tensor) -> Tensor:
    """What the control reads: each cell's row and column, and the hair's `outline` in the cells where it is `kept`.

    `outline` is the first of the packed hair maps. `framed` [sample, 1, 16, 16] is 0 past the edge of a photo.
    """
    rows = torch.eye(LATENT_SIZE, device=kept.device)[:, :, None].expand(len(kept), -1, -1, LATENT_SIZE)
    return torch.cat([rows, rows.mT, framed, kept, kept * F.pixel_unshuffle(outline, _PATCH) / 2], dim=1)


class Denoiser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.unet = UNet2DConditionModel(**_UNET)
        self.captions = CaptionEncoder(_UNET["cross_attention_dim"])
        design = ControlDesign(_HINT_CHANNELS, 0, token_slots=0, encoder_widths=(192,))
        self.control = IdentityControl.from_unet(self.unet, design, silent=False)
