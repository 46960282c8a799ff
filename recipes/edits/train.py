"""Train the UNet, its words and its control together. Some samples go without the control, so the UNet works alone."""

import random
from typing import Any

import torch
from diffusers import UNet2DConditionModel
from diffusers.models.attention_processor import AttnProcessor
from torch import Tensor, nn

from nerf_diffusion.diffusion.compact.backbone import LATENT_SIZE, CompactBackbone, noise_schedule, save_backbone
from nerf_diffusion.diffusion.compact.text import Words
from nerf_diffusion.diffusion.control import ControlDesign, IdentityControl
from nerf_diffusion.diffusion.prediction import NoiseLevel, predict
from nerf_diffusion.imaging.cells import CELL_CHANNELS
from nerf_diffusion.priors.compact.features import FEATURE_CHANNELS
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.seeds import generator
from recipes.edits.examples import draw_batch
from recipes.edits.views import STYLE_SIZE, load_views, style_basis
from recipes.fitting import fit
from recipes.workshop import Workshop

STEPS, RATE = 11000, 4e-3
UNET: dict[str, Any] = {
    "sample_size": LATENT_SIZE,
    "in_channels": CompactBackbone.latent_shape[0],
    "out_channels": CompactBackbone.latent_shape[0],
    "block_out_channels": (64, 64, 64),
    "down_block_types": ("DownBlock2D", "DownBlock2D", "DownBlock2D"),
    "up_block_types": ("UpBlock2D", "UpBlock2D", "CrossAttnUpBlock2D"),
    "only_cross_attention": (True, False, False),
    "layers_per_block": 1,
    "cross_attention_dim": 64,
    "attention_head_dim": 4,
    "norm_num_groups": 4,
    "use_linear_projection": True,
    "conv_out_kernel": 1,
    "addition_embed_type": "text",
    "addition_embed_type_num_heads": 16,
    "resnet_time_scale_shift": "scale_shift",
}
_ALONE = 0.13
_BATCH_AT_STRIDE = {4: 24, 2: 10, 1: 4}


class Networks(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        torch.manual_seed(0)
        unet = UNet2DConditionModel(**UNET)
        design = ControlDesign(FEATURE_CHANNELS, STYLE_SIZE, encoder_widths=(128, 128))
        control = IdentityControl.from_unet(unet, design, silent=False)
        for network in (unet, control.network):
            # At first the noisy latent only drowns the control's features.
            network.conv_in.weight.data *= 0.1
        self.unet, self.control, self.words = unet, control, Words(UNET["cross_attention_dim"])


def _stride(draw: random.Random, done: float) -> int:
    """Thinned views teach the most for their cost; whole ones take over toward the end."""
    return draw.choices([4, 2, 1], [max(0, 1.25 - 1.5 * done), 0.15 + 0.5 * done, 0.02 + 0.9 * done**4])[0]


def _timestep(draw: random.Random, controlled: bool) -> int:
    """Sampling takes few steps, and most is settled in the first."""
    return int(999.99 * draw.random() ** (0.45 if controlled else 1.3))


def train(shop: Workshop) -> None:
    views, schedule = load_views(shop), noise_schedule()
    mean, basis = style_basis(views["outline"])
    styles = ((views["outline"] - mean) @ basis.float().T).to(shop.device)
    nets = Networks()
    nets.to(shop.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    nets.unet.set_attn_processor(AttnProcessor())  # with so few tokens, the fused kernel's backward pass is slower

    def losses(step: int) -> dict[str, Tensor]:
        draw = random.Random(f"edits {step}")
        stride = _stride(draw, step / STEPS)
        batch = draw_batch(views, draw, _BATCH_AT_STRIDE[stride], stride)
        noise = torch.randn(batch.latents.shape, generator=generator("edits", step))
        latents, noise, hint, importance = (
            maps.to(shop.device, memory_format=torch.channels_last)
            for maps in (batch.latents, noise, batch.hint, batch.importance)
        )
        controlled = torch.tensor([draw.random() > _ALONE for _ in batch.people], device=shop.device)
        timesteps = torch.tensor([_timestep(draw, each) for each in controlled.tolist()], device=shop.device)
        unet_text = torch.stack([nets.words(*prompt) for prompt in batch.prompts])
        control_text = torch.stack([nets.words(None if edits is None else ()) for edits, _ in batch.prompts])
        noisy = NoiseLevel(schedule, timesteps).noisy(latents, noise)
        with shop.autocast():
            branch = nets.control.branch(unet_text, control_text, styles[batch.people])
            output = predict(nets.unet, nets.control, noisy, timesteps, hint, branch, controlled)
        importance[~controlled, :CELL_CHANNELS] *= 8  # alone, the UNet's first job is to draw the person
        # Nearly absolute error, which leaves untouched regions at zero where squared error would leave a haze.
        errors = ((((output.float() - latents).square() + 1e-3).sqrt() - 1e-3**0.5) * importance).mean((1, 2, 3))
        return {"controlled": 10 * (errors * controlled).mean(), "alone": 3 * (errors * ~controlled).mean()}

    fit(nets, losses, STEPS, RATE, shop.build / "edits.pt", shop.dtype, cooldown=0.7)


def publish(shop: Workshop) -> None:
    nets = Networks()
    nets.load_state_dict(torch.load(shop.build / "edits.pt", map_location="cpu", weights_only=True)[1])
    save_backbone(shop.weights / "backbone", nets.unet, nets.words)
    prior, backbone = CompactPrior(shop.weights / "prior"), CompactBackbone(shop.weights / "backbone")
    nets.control.save(shop.weights / "control", prior.fingerprint, backbone.fingerprint, torch.float16)
