"""The one sampling loop, for every backbone, control and guidance."""

import copy
import inspect
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from nerf_diffusion import seeds
from nerf_diffusion.diffusion.base import Control, Denoising
from nerf_diffusion.diffusion.guidance import Branch, Guidance
from nerf_diffusion.diffusion.prediction import NoiseLevel, predict
from nerf_diffusion.diffusion.shortcuts import deep_layers, default_reuse, remembering
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.progress import Progress, silent

TIED_SHARE = 0.8
"""Of the steps. Tying views averages them, so the last steps are left to sharpen each one."""


def first_noise(backbone: Denoising, noise_seed: int) -> Tensor:
    """The noise that every view starts from: [1, *latent_shape]."""
    return torch.randn(1, *backbone.latent_shape, generator=seeds.generator("noise", noise_seed))


@torch.no_grad()
def sample(
    backbone: Denoising,
    control: Control | None,
    hint: Tensor,
    guidance: Guidance,
    *,
    steps: int,
    noise_seed: int | Sequence[int] = 0,
    start: Tensor | None = None,
    strength: float | Tensor = 1.0,
    tie: Callable[[Tensor], Tensor] | None = None,
    reuse: int | None = 1,
    most_scale: float = 1.0,
    controlled: Tensor | None = None,
    progress: Progress = silent,
) -> Tensor:
    """Clean latents for each view's hint, all from the same noise unless each has a seed of its own.

    With `start`, those latents are noised and only the last `strength` of the schedule is run. If that is a map
    [view, 1, size, size], each place is held to `start` until its own steps begin. `tie` corrects the views' predicted
    clean latents. `reuse` steps share one pass through the deep layers: 1 is exact, None the default. `most_scale` caps
    the control's scale, and `controlled` is a map of how much it counts.
    """
    unet, views = backbone.unet, len(hint)
    scheduler = copy.deepcopy(backbone.scheduler)  # schedulers keep state
    # A consistency model knows only the steps that it was distilled at.
    most_steps = scheduler.config.get("original_inference_steps", scheduler.config.num_train_timesteps - 1)
    if steps > most_steps:
        raise UserError(f"{option('steps')} must be at most {most_steps} for this backbone.")
    scheduler.set_timesteps(steps, device=unet.device)
    noise_seeds = [noise_seed] * views if isinstance(noise_seed, int) else noise_seed
    noise = torch.cat([first_noise(backbone, seed) for seed in noise_seeds]).to(unet.device)
    if start is None:
        waits = torch.zeros(())
        timesteps, latents = scheduler.timesteps, noise * scheduler.init_noise_sigma
    else:
        waits = (steps - (steps * torch.as_tensor(strength, dtype=torch.float64)).long().clamp_min(1)) * scheduler.order
        skipped = int(waits.min())
        waits = (waits - skipped).to(unet.device)
        if hasattr(scheduler, "set_begin_index"):
            scheduler.set_begin_index(skipped)
        timesteps = scheduler.timesteps[skipped:]
        latents = scheduler.add_noise(start, noise, timesteps[:1].repeat(views))
    step_options = {}
    if "generator" in inspect.signature(scheduler.step).parameters:
        step_options["generator"] = [seeds.generator("step noise", seed) for seed in noise_seeds]

    passes = len(guidance.branches)
    branch, hint = Branch.batch(guidance.branches, views), torch.cat([hint] * passes)
    controlled = None if controlled is None else torch.cat([controlled] * passes).to(unet.device)
    reuse = reuse or default_reuse(len(timesteps))
    network = control.network if control else None
    encoders = [network.controlnet_cond_embedding] if network else []  # their input is the same at every step
    with remembering(encoders), remembering(deep_layers(unet, network)) as forget:
        for index, timestep in enumerate(timesteps):
            progress("Denoising", index, len(timesteps))
            if index % reuse == 0:
                forget()
            noisy = scheduler.scale_model_input(latents, timestep)
            predictions = predict(
                unet, control, torch.cat([noisy] * passes), timestep, hint, branch, controlled, most_scale
            )
            output = guidance.combine(predictions, backbone.unguided_channels)
            level = NoiseLevel(scheduler, timestep)
            if tie is not None and index + 1 <= TIED_SHARE * len(timesteps):
                output = level.output(noisy, tie(level.clean(noisy, output)))
            if start is not None and index < waits.max():
                output = output.where(index >= waits, level.output(noisy, start))
            latents = scheduler.step(output, timestep, latents, **step_options).prev_sample
    progress("Denoising", len(timesteps), len(timesteps))
    return finite(latents)


def finite(values: Tensor) -> Tensor:
    """Half precision overflows on some cards, which would otherwise be written as black pictures."""
    if not values.isfinite().all():
        raise UserError(
            "The diffusion model gave values that are not finite.", f"Try {option('precision', 'float32')}."
        )
    return values
