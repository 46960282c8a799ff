"""`check`: try a prior and a backbone in minutes, before a job of hours."""

import itertools
import os
import time
from pathlib import Path

import torch
from torch import Tensor

from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.records import Picture
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.media.folder import check_writable
from nerf_diffusion.media.pictures import is_as_signed
from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.training.previews import arranged, sampled, save_sheet, three_views
from nerf_diffusion.training.settings import CheckSettings
from nerf_diffusion.training.trainer import Trainer, accelerated, new_control, open_parts


def check(settings: CheckSettings, progress: Progress = silent) -> list[str]:
    """Load both, take one real training step and draw a sheet. Returns what was found, or raises UserError."""
    check_writable(settings.out)
    with accelerated(settings) as accelerator:
        progress("Checking", 0, 3)
        prior, backbone = open_parts(accelerator, settings)
        trainer = Trainer(accelerator, prior, backbone, new_control(prior, backbone, settings), settings)
        progress("Checking", 1, 3)
        began = time.perf_counter()
        loss, gradient = trainer.step(1)
        seconds, device = time.perf_counter() - began, backbone.unet.device
        if gradient == 0:
            raise UserError("No gradient reaches the control, so training would learn nothing.")
        memory = f", {torch.cuda.max_memory_allocated(device) / 1e9:.1f} GB at most" if device.type == "cuda" else ""
        progress("Checking", 2, 3)
        if not accelerator.is_main_process:
            return []
        sheet = arranged(_pictures(trainer), columns=5)
        save_sheet(path := _free_name(settings.out), sheet, signed=True)
        progress("Checking", 3, 3)
    parameters = sum(parameter.numel() for parameter in trainer.control.parameters())
    return [
        f"Prior: {prior.name}, with {prior.feature_channels} feature channels and a style of {prior.style_size}. "
        f"Licence: {prior.licence}",
        f"Backbone: {backbone.name}, with {backbone.picture_size} px pictures and "
        f"{backbone.scheduler.config.prediction_type} prediction. Licence: {backbone.licence}",
        f"One step at batch size {settings.batch_size} for {parameters / 1e6:.1f} M parameters on {device}: "
        f"{seconds:.1f} s{memory}, loss {loss:.4f}.",
        f"Look at {path}. Its columns are the prior's picture, its colour and depth at the latent's size, the picture "
        "through the backbone's latent, and a sample. The first four should show one person; the sample will not yet.",
    ]


def _free_name(out: Path) -> Path:
    """check.png, unless that is the user's own or they have changed it."""
    names = (out / f"check{f'-{number}' * (number > 1)}.png" for number in itertools.count(1))
    return next(path for path in names if not os.path.lexists(path) or is_as_signed(path))


@torch.no_grad()
def _pictures(trainer: Trainer) -> list[Tensor]:
    prior, backbone = trainer.prior, trainer.backbone
    code, cameras = prior.sample(0), three_views(prior)
    image, render = (
        prior.image(code, cameras, backbone.picture_size),
        prior.render(code, cameras, backbone.latent_shape[-1]),
    )
    head = render.depth > 0
    if not head.any() or not all(maps.isfinite().all() for maps in (image, render.features)):
        raise UserError(f"The prior {prior.name} loads but shows no head: it may use an option that is not supported.")
    nearest, farthest = render.depth[head].aminmax()
    nearness = (head * (farthest - render.depth) / (farthest - nearest)).expand(-1, 3, -1, -1)
    decoded = backbone.decode(backbone.encode(Picture(image))).colour
    columns = (image, render.colour, nearness, decoded, sampled(trainer, code, cameras))
    return [resize(picture.cpu(), backbone.picture_size) for row in zip(*columns, strict=True) for picture in row]
