"""Section 3.4: the backbone's own denoising loss, with the control attached."""

from typing import TYPE_CHECKING

from torch import Tensor

from nerf_diffusion.diffusion.base import Control
from nerf_diffusion.diffusion.guidance import Branch
from nerf_diffusion.diffusion.prediction import NoiseLevel, predict

if TYPE_CHECKING:
    from diffusers import SchedulerMixin, UNet2DConditionModel


def denoising_loss(
    unet: "UNet2DConditionModel",
    control: Control | None,
    scheduler: "SchedulerMixin",
    *,
    latents: Tensor,
    noise: Tensor,
    timesteps: Tensor,
    hint: Tensor,
    branch: Branch,
    weight: Tensor | None = None,
    controlled: Tensor | None = None,
) -> Tensor:
    """The mean squared error in the scheduler's prediction type. It trains whichever parameters require gradients.

    `weight` broadcasts to the latents and multiplies their errors. Where `controlled` [sample] is False, the UNet
    works alone.
    """
    level = NoiseLevel(scheduler, timesteps)
    output = predict(unet, control, level.noisy(latents, noise), timesteps, hint, branch, controlled)
    error = (output - level.target(latents, noise)).square()
    return (error if weight is None else error * weight).mean()
