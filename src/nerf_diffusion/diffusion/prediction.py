"""One pass through the control and the UNet, and what its output means."""

from typing import TYPE_CHECKING

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.base import Control
from nerf_diffusion.diffusion.guidance import Branch

if TYPE_CHECKING:
    from diffusers import SchedulerMixin, UNet2DConditionModel

PREDICTION_TYPES = ("epsilon", "v_prediction", "sample")


def predict(
    unet: "UNet2DConditionModel",
    control: Control | None,
    noisy: Tensor,
    timesteps: Tensor,
    hint: Tensor,
    branch: Branch,
    controlled: Tensor | None = None,
    most_scale: float = 1.0,
) -> Tensor:
    """The UNet's output, in float32. With no control, or where `controlled` is 0, it is that of the UNet alone.

    `controlled` has one value for each sample, or a map [sample, 1, size, size] over its latent.
    """
    branch = Branch.batch([branch], len(noisy))
    if control is None:
        return unet(noisy.to(unet.dtype), timesteps, branch.unet_context.to(unet.dtype)).sample.float()
    network = control.network
    down, middle = network(
        noisy.to(network.dtype),
        timesteps,
        branch.control_context.to(network.dtype),
        hint.to(network.dtype),
        min(control.scale, most_scale),
        return_dict=False,
    )
    residuals = [residual.to(unet.dtype) for residual in (*down, middle)]
    if controlled is not None:
        share = controlled.float().view(len(noisy), 1, *(controlled.shape[2:] or (1, 1)))
        residuals = [each * F.interpolate(share, each.shape[2:], mode="area").to(each) for each in residuals]
    return unet(
        noisy.to(unet.dtype),
        timesteps,
        branch.unet_context.to(unet.dtype),
        down_block_additional_residuals=residuals[:-1],
        mid_block_additional_residual=residuals[-1],
        added_cond_kwargs=None if branch.image_embeds is None else {"image_embeds": [branch.image_embeds]},
    ).sample.float()


class NoiseLevel:
    """Relates a noisy latent, its clean one and the UNet's output at some timesteps: noisy = a clean + s noise."""

    def __init__(self, scheduler: "SchedulerMixin", timesteps: Tensor) -> None:
        kept = scheduler.alphas_cumprod.cpu()[timesteps.cpu().float().round().long()]
        kept = kept.to(timesteps.device, torch.float32).reshape(-1, 1, 1, 1)
        self.signal, self.noise = kept.sqrt(), (1 - kept).sqrt()
        self.prediction_type = scheduler.config.prediction_type

    def noisy(self, clean: Tensor, noise: Tensor) -> Tensor:
        return self.signal * clean + self.noise * noise

    def target(self, clean: Tensor, noise: Tensor) -> Tensor:
        """What a perfect UNet would give."""
        if self.prediction_type == "v_prediction":
            return self.signal * noise - self.noise * clean
        return noise if self.prediction_type == "epsilon" else clean

    def clean(self, noisy: Tensor, output: Tensor) -> Tensor:
        """The clean latent that an output implies."""
        if self.prediction_type == "v_prediction":
            return self.signal * noisy - self.noise * output
        return (noisy - self.noise * output) / self.signal if self.prediction_type == "epsilon" else output

    def output(self, noisy: Tensor, clean: Tensor) -> Tensor:
        """The inverse of `clean`."""
        return self.target(clean, (noisy - self.signal * clean) / self.noise)
