"""The built-in backbone: a small UNet over a latent that keeps the person and the edit apart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler, UNet2DConditionModel
from torch import Tensor, nn

from nerf_diffusion.diffusion.compact.text import FREE_SLOTS, Words
from nerf_diffusion.diffusion.compact.tokens import tokens
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.records import BACKDROP, Picture
from nerf_diffusion.imaging.cells import CELL, CELL_CHANNELS, from_cells, to_cells
from nerf_diffusion.imaging.maps import fill
from nerf_diffusion.imaging.retouch import CHANNELS, VISOR_CHANNELS, Retouch, develop, overlay
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.storage import hash_tensors, read_tensors, write_tensors

_WEIGHTS = Path(__file__).parents[2] / "weights"
BUILT_IN, BUILT_IN_CONTROL = _WEIGHTS / "backbone", _WEIGHTS / "control"
LATENT_SIZE = 64
_FILE = "backbone.safetensors"
_PIXEL_MM = 1.25  # of a decoded picture, at the face


def noise_schedule() -> DDIMScheduler:
    return DDIMScheduler(
        beta_start=1e-3, beta_end=0.02, prediction_type="sample", clip_sample=False, timestep_spacing="trailing"
    )


def save_backbone(folder: Path, unet: UNet2DConditionModel, words: Words) -> None:
    weights = {name: value.half() for name, value in nn.ModuleDict({"unet": unet, "words": words}).state_dict().items()}
    config: dict[str, Any] = {name: value for name, value in unet.config.items() if not name.startswith("_")}
    write_tensors(
        folder / _FILE, "backbone", 1, weights, {"unet": config, "names": words.names, "groups": words.groups}
    )


def _on_the_head(colour: Tensor, edit: Retouch) -> Tensor:
    """An edit's fields run on past the outline, so that they can be lifted. The plain grey there is left alone."""
    _, pieces = cv2.connectedComponents(((colour - BACKDROP).abs().amax(0) < 0.06).byte().numpy())
    around = torch.from_numpy(np.isin(pieces, pieces[0]) & (pieces > 0)).float()[None]
    own = fill(colour, 1 - F.max_pool2d(around, 9, stride=1, padding=4))
    cover = (colour - BACKDROP).norm(dim=0) / (own - BACKDROP).norm(dim=0).clamp_min(1e-6)
    change = develop(own, edit, _PIXEL_MM) - own
    return (colour + change * cover.clamp_max(1) * (1 - around)).clamp(0, 1)


class CompactBackbone:
    name = "compact"
    licence = "Apache-2.0"
    latent_shape = (CELL_CHANNELS + CHANNELS, LATENT_SIZE, LATENT_SIZE)
    overlay_channels = VISOR_CHANNELS
    unguided_channels = CHANNELS
    picture_size = CELL * LATENT_SIZE
    steps = 4
    guidance = 1.0
    edit_control_scale = 1.0

    def __init__(self, folder: Path = BUILT_IN, device: str | torch.device = "cpu") -> None:
        weights, content = read_tensors(folder / _FILE, "backbone", 1)
        self.fingerprint = hash_tensors(weights)
        self.unet = UNet2DConditionModel(**content["unet"])
        self.words = Words(self.unet.config.cross_attention_dim, content["names"], content["groups"])
        both = nn.ModuleDict({"unet": self.unet, "words": self.words})
        both.load_state_dict(weights)
        both.requires_grad_(False).eval().to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.scheduler = noise_schedule()

    def encode(self, picture: Picture) -> Tensor:
        """`picture.colour` is the person without whatever `picture.retouch` holds."""
        cells = to_cells(picture.colour)
        if picture.retouch is None:
            return F.pad(cells, (0, 0, 0, 0, 0, CHANNELS))
        return torch.cat([cells, picture.retouch], dim=1)

    def decode(self, latents: Tensor) -> Picture:
        cells, retouch = latents.float().cpu().split([CELL_CHANNELS, CHANNELS], dim=1)
        edits = [Retouch.unpack(view) for view in F.interpolate(retouch, scale_factor=CELL, mode="bicubic")]
        people = from_cells(cells).clamp(0, 1)
        colour = torch.stack([_on_the_head(person, edit) for person, edit in zip(people, edits, strict=True)])
        overlays = torch.stack([overlay(edit, _PIXEL_MM) for edit in edits])
        return Picture(*(maps.to(latents.device) for maps in (colour, retouch, overlays)))

    def text(self, edit: str | None, weight: float = 1.0, free_slots: int = 0) -> Tensor:
        if free_slots > FREE_SLOTS:
            raise UserError(f"The compact backbone has room for {FREE_SLOTS} identity tokens at most.")
        return self.words(None if edit is None else tokens(read(edit)), weight)

    def screen(self, pictures: Sequence[Tensor] | Tensor) -> None:
        """It can draw nothing but its listed edits, so it has no safety checker."""
