"""`--model sd15`: no training. A depth ControlNet holds the shape, and IP-Adapter's face model holds the person."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nerf_diffusion.diffusion.base import Backbone, Identity, Steering, Views
from nerf_diffusion.diffusion.downloads import Download, Fetched, fetch
from nerf_diffusion.diffusion.few_steps import lora_download
from nerf_diffusion.diffusion.guidance import Branch, Guidance
from nerf_diffusion.diffusion.hardware import Precision, pick_dtype, place
from nerf_diffusion.diffusion.quiet import opening
from nerf_diffusion.diffusion.stable import StableDiffusion, controlnet_download, load_controlnet, pipeline_download
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.storage import hash_files, hash_tensors

if TYPE_CHECKING:
    from diffusers import ControlNetModel

DEPTH_CONTROLNET = "lllyasviel/control_v11f1p_sd15_depth"
IP_ADAPTER, NO_ADAPTER = "h94/IP-Adapter", "none"
ADAPTER_FOLDER, ADAPTER_FILE, ADAPTER_SCALE = "models", "ip-adapter-plus-face_sd15.safetensors", 0.5
_ENCODER = f"{ADAPTER_FOLDER}/image_encoder"
_ADAPTER_WEIGHTS = [f"{ADAPTER_FOLDER}/{ADAPTER_FILE.removesuffix('.safetensors')}", f"{_ENCODER}/model"]
_NEAREST_M, _FARTHEST_M = -0.15, 0.2  # along the line of sight, from the middle of the head


def depth_hint(depth: Tensor, distances_m: Tensor) -> Tensor:
    """Inverse depth from 0 to 1, from z-depth [view, 1, size, size] and each camera's distance from the head.

    Its range is fixed about the head, so a point is as bright in any set of views.
    """
    nearest, farthest = (1 / (distances_m.to(depth).view(-1, 1, 1, 1) + end) for end in (_NEAREST_M, _FARTHEST_M))
    return torch.where(depth > 0, (1 / depth - farthest) / (nearest - farthest), 0).clamp(0, 1).expand(-1, 3, -1, -1)


@dataclass
class DepthControl:
    """A published ControlNet. It has no identity token, and shares the UNet's prompt as in diffusers' pipelines."""

    network: "ControlNetModel"
    name: str = ""
    fingerprint: str = ""
    revision: str | None = None
    scale: float = 0.6
    strength: float | None = 0.7

    def hint(self, views: Views, backbone: Backbone) -> Tensor:
        distances = torch.stack([camera.position.norm() for camera in views.cameras])
        return depth_hint(views.depth(backbone.picture_size), distances)

    def guidance(self, backbone: Backbone, identity: Identity, steering: Steering) -> Guidance:
        assert isinstance(backbone, StableDiffusion)
        if steering.saturated:
            raise UserError(f"{option('saturated')} needs a model with an identity token, and sd15 has none.")
        edited, negative = (
            backbone.text(steering.edit, steering.weight)[None],
            backbone.context(steering.negative)[None],
        )
        nobody, face = _face_embeds(backbone, identity)
        return Guidance(Branch(edited, edited, face), Branch(negative, negative, nobody), steering.scale)


@torch.no_grad()
def _face_embeds(backbone: StableDiffusion, identity: Identity) -> Sequence[Tensor | None]:
    """IP-Adapter's input for the unconditional branch and for the conditional one."""
    if backbone.unet.encoder_hid_proj is None:
        return None, None
    face = identity.face(backbone.picture_size).clamp(0, 1)
    pixels = (face * 255).round().byte().permute(1, 2, 0).cpu().numpy()
    return backbone.pipeline.prepare_ip_adapter_image_embeds(pixels, None, backbone.unet.device, 1, True)[0].chunk(2)


@dataclass(frozen=True)
class PublishedParts:
    """Folders or hub ids. They are fetched together, so that the whole size is announced first."""

    backbone: str
    controlnet: str
    ip_adapter: str
    device: torch.device
    precision: Precision
    lcm_lora: str | None = None

    @cached_property
    def _files(self) -> list[Fetched]:
        halves = pick_dtype(self.precision, self.device) != torch.float32
        downloads = [pipeline_download(self.backbone, halves), controlnet_download(self.controlnet, halves)]
        if self.ip_adapter != NO_ADAPTER:
            downloads.append(Download(self.ip_adapter, (f"{_ENCODER}/config.json",), lambda _: _ADAPTER_WEIGHTS, 2.6))
        if self.lcm_lora:
            downloads.append(lora_download(self.lcm_lora))
        return fetch(*downloads)

    def load_backbone(self) -> StableDiffusion:
        name, lora = pipeline_download(self.backbone).source, self._files[-1] if self.lcm_lora else None
        backbone = StableDiffusion.from_files(self._files[0], name, self.device, self.precision, lora)
        if self.ip_adapter != NO_ADAPTER:
            folder = self._files[2].folder
            with opening(self.ip_adapter, "an IP-Adapter for this backbone"):
                backbone.pipeline.load_ip_adapter(str(folder), ADAPTER_FOLDER, ADAPTER_FILE)
            backbone.pipeline.set_ip_adapter_scale(ADAPTER_SCALE)
            backbone.adapter_hash = hash_files(folder / f"{stem}.safetensors" for stem in _ADAPTER_WEIGHTS)
        return backbone

    def load_control(self, backbone: Backbone) -> DepthControl:
        network, unet = load_controlnet(self._files[1]), backbone.unet
        sizes = ("cross_attention_dim", "block_out_channels", "layers_per_block", "in_channels")
        if any(network.config[name] != unet.config[name] for name in sizes):
            raise UserError(f"The ControlNet {self.controlnet} was made for another UNet than {backbone.name}'s.")
        control = DepthControl(network, self.controlnet, hash_tensors(network.state_dict()), self._files[1].revision)
        place(network, unet.device, unet.dtype)
        return control
