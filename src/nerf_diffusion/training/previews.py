"""Sheets that show how far a control has come."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.diffusion.base import Backbone, Identity, Steering
from nerf_diffusion.diffusion.sampler import sample
from nerf_diffusion.errors import RejectedError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.media.pictures import save_picture, sheet
from nerf_diffusion.priors.base import Code, Prior
from nerf_diffusion.storage import atomic_file
from nerf_diffusion.training.trainer import Trainer

_PEOPLE = 2


def three_views(prior: Prior) -> list[Camera]:
    return [prior.camera(share * prior.camera_range.learned.yaw_deg, 0) for share in (-0.6, 0, 0.6)]


@torch.no_grad()
def sampled(trainer: Trainer, code: Code, cameras: list[Camera]) -> Tensor:
    """Views from pure noise with no prompt, as `generate --consistency paper` would give them."""
    prior, backbone, control = trainer.prior, trainer.backbone, trainer.control
    identity = Identity(prior.style(code), lambda size: prior.image(code, [prior.camera(0, 0)], size)[0])
    guidance = control.guidance(backbone, identity, Steering(scale=backbone.guidance))
    hint = prior.render(code, cameras, backbone.latent_shape[-1]).features
    colour = backbone.decode(sample(backbone, control, hint, guidance, steps=backbone.steps, reuse=None)).colour
    return torch.stack([_screened(backbone, picture) for picture in colour])


def _screened(backbone: Backbone, picture: Tensor) -> Tensor:
    """Black if the safety checker rejects it, which must not end a long run."""
    try:
        backbone.screen([picture])
    except RejectedError:
        return torch.zeros_like(picture)
    return picture


@torch.no_grad()
def preview(trainer: Trainer) -> np.ndarray:
    """A row for each of the first seeds: the prior's three views, then the sampled ones."""
    prior, cameras, pictures = trainer.prior, three_views(trainer.prior), []
    for code in map(prior.sample, range(_PEOPLE)):
        pictures += [*prior.image(code, cameras, trainer.backbone.picture_size), *sampled(trainer, code, cameras)]
    return arranged(pictures, 2 * len(cameras))


def arranged(pictures: list[Tensor], columns: int) -> np.ndarray:
    return sheet([(p.clamp(0, 1) * 255).round().byte().permute(1, 2, 0).cpu().numpy() for p in pictures], columns)


def save_sheet(path: Path, picture: np.ndarray, signed: bool = False) -> None:
    with atomic_file(path) as partial:
        save_picture(partial, picture, signed=signed)
