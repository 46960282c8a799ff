"""The few fixed views from which an edit is baked, and the fields that the compact backbone gives there."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import torch
from torch import Tensor

from nerf_diffusion.diffusion.base import Identity, Steering, Views
from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.editing.shades import shaded
from nerf_diffusion.editing.tying import DepthTie
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.imaging.cells import CELL_CHANNELS
from nerf_diffusion.imaging.retouch import VISOR_CHANNELS
from nerf_diffusion.model import Model
from nerf_diffusion.priors.base import Code, Prior
from nerf_diffusion.progress import Progress
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.rendering.raster import pictures

ANCHOR_YAW_DEG = 35.0
_KEPT_SAMPLES = 16


def anchors(prior: Prior) -> list[Camera]:
    """They depend on the prior alone, so no view depends on which others were asked for."""
    yaw = min(ANCHOR_YAW_DEG, prior.camera_range.yaw_deg)
    return [prior.camera(angle, 0) for angle in (-yaw, 0, yaw)]


class FieldSampler:
    """Samples one person with the compact backbone. Each view is rendered once, and each sample is kept."""

    def __init__(self, model: Model, code: Code) -> None:
        self.model, self.code = model, code
        self.cameras, self.front = anchors(model.prior), model.prior.camera(0, 0)
        self.surface = model.prior.surface(code)
        self._hints: dict[bool, Tensor] = {}
        self._samples: dict[tuple[object, ...], Tensor] = {}

    @cached_property
    def _identity(self) -> Identity:
        surface, front = self.surface, self.front  # not `self`, or a cycle would keep the person in memory
        return Identity(self.model.prior.style(self.code), lambda size: pictures(surface, [front], size)[0])

    def _depth(self, cameras: Sequence[Camera], size: int) -> Tensor:
        return torch.stack([depth_map(self.surface.occluders, camera, size) for camera in cameras])[:, None]

    def hint(self, front_only: bool) -> Tensor:
        if front_only not in self._hints:
            cameras, backbone = [self.front] if front_only else self.cameras, self.model.backbone
            views = Views(cameras, partial(self.model.prior.render, self.code, cameras), partial(self._depth, cameras))
            self._hints[front_only] = self.model.control.hint(views, backbone).to(backbone.unet.device)
        return self._hints[front_only]

    @cached_property
    def _tie(self) -> Callable[[Tensor], Tensor]:
        """Only the fields are baked, so the person's own cells are left as they are."""
        hint, (channels, _, size) = self.hint(False), self.model.backbone.latent_shape
        no_edit = hint.new_zeros(len(hint), channels - CELL_CHANNELS, size, size)
        tie = DepthTie(self.cameras, self._depth(self.cameras, size).to(hint), no_edit, VISOR_CHANNELS)
        return lambda clean: torch.cat([clean[:, :CELL_CHANNELS], tie(clean[:, CELL_CHANNELS:])], dim=1)

    def fields(self, settings: Settings, progress: Progress, front_only: bool = False) -> Tensor:
        """Packed `Retouch` fields [view, channel, size, size] on the CPU, for `settled` settings."""
        key = (settings, front_only)
        if key not in self._samples:
            assert settings.steps is not None
            backbone, control = self.model.backbone, self.model.control
            # Guidance leaves the fields alone, so its second branch is not worked out.
            steering = Steering(settings.prompt.strip(), 1, settings.prompt_weight, settings.negative_prompt)
            latents = sample(
                backbone,
                control,
                self.hint(front_only),
                control.guidance(backbone, self._identity, steering),
                steps=settings.steps,
                noise_seed=settings.noise_seed,
                tie=None if front_only else self._tie,
                reuse=settings.reuse,
                progress=progress,
            )
            if self.model.knows_hair:
                latents = shaded(latents, self.hint(front_only), read(settings.prompt))
            if len(self._samples) >= _KEPT_SAMPLES:
                del self._samples[next(iter(self._samples))]
            self._samples[key] = latents[:, CELL_CHANNELS:].float().cpu()
        return self._samples[key]
