"""Section 3.4's data: no photos, only (c, w, image) drawn from the frozen prior."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from nerf_diffusion import seeds
from nerf_diffusion.diffusion.base import Backbone
from nerf_diffusion.geometry.records import Picture
from nerf_diffusion.priors.base import Prior
from nerf_diffusion.training.settings import StepSettings

_SEEDS = (2**32, 2**62)  # far from those that people type, which therefore stay unseen


@dataclass(frozen=True)
class Batch:
    """Each tensor's first axis is the sample."""

    features: Tensor
    style: Tensor
    latents: Tensor
    noise: Tensor
    timesteps: Tensor
    prompted: Tensor  # False where the text is dropped


class Samples:
    """A sample depends on the seed, the step and its index alone: not on which process or pass draws it."""

    def __init__(self, prior: Prior, backbone: Backbone, settings: StepSettings) -> None:
        self.prior, self.backbone, self.settings = prior, backbone, settings
        self._pooled = cache(lambda member: self._view(seeds.generator("pool", settings.seed, member)))

    @torch.no_grad()
    def batch(self, step: int | str, indices: Sequence[int]) -> Batch:
        """A step that is named, and not numbered, never draws from the pool."""
        samples = [self._sample(step, seeds.generator("train", self.settings.seed, step, i)) for i in indices]
        return Batch(*(torch.cat(column).to(self.backbone.unet.device) for column in zip(*samples, strict=True)))

    def _sample(self, step: int | str, random: torch.Generator) -> tuple[Tensor, ...]:
        settings, count = self.settings, self.backbone.scheduler.config.num_train_timesteps
        if settings.pool and isinstance(step, int):
            view = self._pooled(int(torch.randint(settings.pool, (), generator=random)))
        else:
            view = self._view(random)
        noise = torch.randn(1, *self.backbone.latent_shape, generator=random)
        timestep = torch.randint(count, (1,), generator=random)
        if settings.timesteps == "cubic":
            timestep = count - 1 - timestep**3 // count**2
        return *view, noise, timestep, torch.rand(1, generator=random) >= settings.text_dropout

    def _view(self, random: torch.Generator) -> tuple[Tensor, ...]:
        """A new person from a new camera: the features, the style and the latent, on the CPU."""
        prior, backbone = self.prior, self.backbone
        code = prior.sample(int(torch.randint(*_SEEDS, (), generator=random)), self.settings.truncation)
        yaw, pitch = (torch.rand(2, generator=random) * 2 - 1).tolist()
        reach = prior.camera_range.learned
        cameras = [prior.camera(yaw * reach.yaw_deg, pitch * reach.pitch_deg)]
        image = prior.image(code, cameras, backbone.picture_size).to(backbone.unet.device)
        features = prior.render(code, cameras, backbone.latent_shape[-1]).features
        return features.cpu(), prior.style(code)[None].cpu(), backbone.encode(Picture(image)).cpu()
