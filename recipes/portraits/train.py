"""Train the portrait model's UNet, captions and control together."""

from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.diffusion.guidance import Branch
from nerf_diffusion.diffusion.loss import denoising_loss
from nerf_diffusion.diffusion.portrait.codec import Codec
from nerf_diffusion.diffusion.portrait.networks import Denoiser, noise_schedule
from nerf_diffusion.seeds import generator
from recipes.fitting import fit
from recipes.portraits.codec import fit_codec
from recipes.portraits.examples import Examples
from recipes.workshop import Workshop

STEPS, _BATCH, _RATE = 5500, 24, 3e-3
_CODEC_EXAMPLES = 600


def fitted_codec(examples: Examples) -> Codec:
    codec, (hair, face, _) = Codec(), examples.maps(_CODEC_EXAMPLES, generator("codec"))
    fit_codec(codec.hair, hair[:, :-1])
    fit_codec(codec.face, face[:, :-1])
    return codec


def trained(shop: Workshop, examples: Examples, codec: Codec, checkpoint: Path, steps: int = STEPS) -> Denoiser:
    torch.manual_seed(0)
    nets, schedule = Denoiser(), noise_schedule()
    nets.to(shop.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def losses(step: int) -> dict[str, Tensor]:
        random = generator("portraits", step)
        batch = examples.batch(codec, _BATCH, random)
        maps = (batch.latents, torch.randn(batch.latents.shape, generator=random), batch.hints, batch.weights)
        latents, noise, hints, weights = (each.to(shop.device, memory_format=torch.channels_last) for each in maps)
        timesteps = (999.99 * torch.rand(_BATCH, generator=random) ** 0.6).long().to(shop.device)
        context = nets.captions({name: each.to(shop.device) for name, each in batch.captions.items()})
        with shop.autocast():
            error = denoising_loss(
                nets.unet,
                nets.control,
                schedule,
                latents=latents,
                noise=noise,
                timesteps=timesteps,
                hint=hints,
                branch=Branch(context, context),
                weight=weights,
            )
        return {"error": error}

    fit(nets, losses, steps, _RATE, checkpoint, shop.dtype)
    return nets
