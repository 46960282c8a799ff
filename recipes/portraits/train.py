"""Train the portrait model's UNet and captions. Then freeze them, and train its control as section 3.4 does."""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.control import IdentityControl
from nerf_diffusion.diffusion.guidance import Branch
from nerf_diffusion.diffusion.loss import denoising_loss
from nerf_diffusion.diffusion.portrait.captions import captions
from nerf_diffusion.diffusion.portrait.codec import Codec
from nerf_diffusion.diffusion.portrait.networks import Denoiser, hint, new_control, noise_schedule
from nerf_diffusion.seeds import generator
from recipes.fitting import fit
from recipes.portraits.codec import fit_codec
from recipes.portraits.examples import Examples
from recipes.workshop import Workshop

STEPS, CONTROL_STEPS, _BATCH, _RATE = 11_300, 800, 24, 3e-3
_CODEC_EXAMPLES = 600
_FOREHEAD = F.pad(torch.ones(4, 6), (5, 5, 4, 8))  # cells of the latent, which half the samples leave free


def fitted_codec(examples: Examples) -> Codec:
    codec, (hair, face, _) = Codec(), examples.maps(_CODEC_EXAMPLES, generator("codec"))
    fit_codec(codec.hair, hair[:, :-1])
    fit_codec(codec.face, face[:, :-1])
    return codec


def _losses(
    shop: Workshop, examples: Examples, codec: Codec, denoiser: Denoiser, control: IdentityControl | None
) -> Callable[[int], dict[str, Tensor]]:
    schedule = noise_schedule()

    def context(said: dict[str, Tensor]) -> Tensor:
        return denoiser.captions({name: each.to(shop.device) for name, each in said.items()})

    def losses(step: int) -> dict[str, Tensor]:
        random = generator("portraits", step)
        batch = examples.batch(codec, _BATCH, random)
        kept = 1 - _FOREHEAD * torch.randint(2, (_BATCH, 1, 1, 1), generator=random)
        noise = torch.randn(batch.latents.shape, generator=random)
        maps = (batch.latents, noise, hint(batch.outlines, kept), batch.weights)
        latents, noise, hints, weights = (each.to(shop.device, memory_format=torch.channels_last) for each in maps)
        timesteps = (999.99 * torch.rand(_BATCH, generator=random) ** 0.6).long().to(shop.device)
        with shop.autocast():
            error = denoising_loss(
                denoiser.unet,
                control,
                schedule,
                latents=latents,
                noise=noise,
                timesteps=timesteps,
                hint=hints,
                branch=Branch(context(batch.captions), context(captions([{}]))),
                weight=weights,
            )
        return {"error": error}

    return losses


def trained_denoiser(shop: Workshop, portraits: Examples, codec: Codec) -> Denoiser:
    torch.manual_seed(0)
    denoiser = Denoiser().to(shop.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    fit(denoiser, _losses(shop, portraits, codec, denoiser, None), STEPS, _RATE, shop.build / "portrait.pt", shop.dtype)
    return denoiser


def trained_control(shop: Workshop, seeds: Examples, codec: Codec, frozen: Denoiser) -> IdentityControl:
    torch.manual_seed(0)
    control = new_control(frozen.to(shop.device)).requires_grad_(True)
    checkpoint = shop.build / "portrait control.pt"
    fit(control, _losses(shop, seeds, codec, frozen, control), CONTROL_STEPS, _RATE, checkpoint, shop.dtype)
    return control
