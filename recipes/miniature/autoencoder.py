"""The backbone's autoencoder, and the training pictures as its latents."""

import torch
from diffusers import AutoencoderKL
from safetensors.torch import save_file
from torch import Tensor

from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import atomic_file
from recipes.fitting import fit
from recipes.miniature.pictures import load_pictures
from recipes.miniature.plan import Plan

LATENT_CHANNELS = 4
_RATE = 5e-3
_WHOLE_FROM = 0.75  # of the steps. Crops teach more for their cost, but group norms must get used to whole pictures.
_LATENT_NOISE = 0.12  # so that the decoder forgives a small UNet's errors


def _network(plan: Plan) -> AutoencoderKL:
    torch.manual_seed(0)
    return AutoencoderKL(
        down_block_types=("DownEncoderBlock2D",) * 3,
        up_block_types=("UpDecoderBlock2D",) * 3,
        block_out_channels=plan.autoencoder_widths,
        latent_channels=LATENT_CHANNELS,
        norm_num_groups=4,
        sample_size=plan.size,
        scaling_factor=1.0,
        mid_block_add_attention=False,
        force_upcast=False,
    )


def _signed(pictures: Tensor, device: str) -> Tensor:
    return (pictures.to(device) / 127.5 - 1).contiguous(memory_format=torch.channels_last)


def train(plan: Plan) -> None:
    pictures, vae = load_pictures(plan)["pictures"], _network(plan).to(plan.device, memory_format=torch.channels_last)

    def losses(step: int) -> dict[str, Tensor]:
        random, whole = generator("autoencoder", step), step > _WHOLE_FROM * plan.autoencoder_steps
        count, side = (4, plan.size) if whole else (8, plan.size // 2)
        top, left = (torch.rand(2, 2, generator=random).mean(0) * (plan.size - side)).int().tolist()
        chosen = pictures[torch.randint(len(pictures), (count,), generator=random)]
        wanted = _signed(chosen[..., top : top + side, left : left + side], plan.device)
        with plan.autocast():
            posterior = vae.encode(wanted).latent_dist
            latents = posterior.mean.float()
            noise = _LATENT_NOISE * torch.randn(latents.shape, generator=random).to(latents)
            error = vae.decode(latents + noise).sample.float() - wanted
        channels = latents.transpose(0, 1).flatten(1)
        return {
            "colour": 5 * error.abs().mean(),
            "edges": 3 * (error.diff(dim=2).abs().mean() + error.diff(dim=3).abs().mean()),
            "spread": 0.1 * (channels.mean(1).square() + (channels.std(1) - 1).square()).mean(),
            "variance": 0.01 * (posterior.logvar.float() + 6).square().mean(),
        }

    fit(vae, losses, plan.autoencoder_steps, _RATE, plan.build / "autoencoder.pt", plan.dtype)


def load_autoencoder(plan: Plan) -> AutoencoderKL:
    vae = _network(plan)
    vae.load_state_dict(torch.load(plan.build / "autoencoder.pt", map_location="cpu", weights_only=True)[1])
    return vae.eval().requires_grad_(False)


@torch.no_grad()
def encode(plan: Plan) -> None:
    """Every other picture is mirrored."""
    examples, vae = load_pictures(plan), load_autoencoder(plan).to(plan.device, memory_format=torch.channels_last)
    pictures = examples.pop("pictures")
    mirrored = torch.rand(len(pictures), generator=generator("mirrored")) < 0.5
    pictures[mirrored] = pictures[mirrored].flip(-1)
    with plan.autocast():
        latents = [vae.encode(_signed(part, plan.device)).latent_dist.mean.half().cpu() for part in pictures.split(4)]
    with atomic_file(plan.build / "latents.safetensors") as partial:
        save_file(examples | {"latents": torch.cat(latents).contiguous(), "mirrored": mirrored}, partial)
