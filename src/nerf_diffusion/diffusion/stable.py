"""Stable Diffusion 1.x as a backbone, with the scheduler, latent scale and safety checker of its own folder."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from nerf_diffusion.diffusion.downloads import Download, Fetched, fetch
from nerf_diffusion.diffusion.few_steps import LCM_GUIDANCE, LCM_STEPS, LORA_FILE, fuse_lcm_lora, lora_download
from nerf_diffusion.diffusion.guidance import emphasise
from nerf_diffusion.diffusion.hardware import Precision, pick_dtype, place
from nerf_diffusion.diffusion.quiet import opening, quietly
from nerf_diffusion.errors import RejectedError, UserError
from nerf_diffusion.geometry.records import Picture
from nerf_diffusion.options import number, option
from nerf_diffusion.storage import hash_files, hash_json, hash_tensors, read_json

if TYPE_CHECKING:
    from diffusers import ControlNetModel, StableDiffusionPipeline

STABLE_DIFFUSION_15 = "stable-diffusion-v1-5/stable-diffusion-v1-5"
CAPTION = "A photo of a person"
SAMPLING_FILE, SAMPLING_FORMAT = "sampling.json", ("sampling", 1)
"""A folder may give its own defaults."""
_CONTEXT_TOKENS = 77
_DIFFUSERS_FILE, _TRANSFORMERS_FILE = "diffusion_pytorch_model", "model"
_NETWORKS = {
    "unet": _DIFFUSERS_FILE,
    "vae": _DIFFUSERS_FILE,
    "text_encoder": _TRANSFORMERS_FILE,
    "safety_checker": _TRANSFORMERS_FILE,
}


def pipeline_download(source: str, halves: bool = False) -> Download:
    source = STABLE_DIFFUSION_15 if source == "sd15" else source

    def weights(folder: Path) -> list[str]:
        with opening(source, "a Stable Diffusion 1.x folder"):
            index, unet = (
                json.loads((folder / name).read_bytes()) for name in ("model_index.json", "unet/config.json")
            )
            if unet.get("addition_embed_type") or unet["in_channels"] != unet["out_channels"]:
                raise ValueError("it is an SDXL, inpainting or other model whose UNet needs more than a prompt")
            return [f"{part}/{file}" for part, file in _NETWORKS.items() if any(index.get(part) or ())]

    return Download(source, ("*.json", "tokenizer/*"), weights, 2.7 if halves else 5.5, halves)


def controlnet_download(source: str, halves: bool = False) -> Download:
    return Download(source, ("*.json",), lambda _: [_DIFFUSERS_FILE], 0.7 if halves else 1.4, halves)


def load_controlnet(files: Fetched) -> "ControlNetModel":
    from diffusers import ControlNetModel

    with opening(files.folder, "a ControlNet"):
        network = ControlNetModel.from_pretrained(files.folder, use_safetensors=True, variant=files.variant)
    return network.requires_grad_(False)


def _text_hash(pipeline: "StableDiffusionPipeline") -> str:
    """Of all else that decides a picture: the text encoder, its vocabulary, and the settings of the other parts."""
    configs = [
        {key: value for key, value in part.config.items() if not key.startswith("_")}
        for part in (pipeline.scheduler, pipeline.unet, pipeline.vae)
    ]
    text = [hash_tensors(pipeline.text_encoder.state_dict()), pipeline.tokenizer.get_vocab()]
    return hash_json([*text, type(pipeline.scheduler).__name__, *configs])


class StableDiffusion:
    """The pipeline only holds the parts: sampling is ours, because the control needs a context of its own."""

    licence = "The backbone's own: CreativeML OpenRAIL-M for Stable Diffusion 1.x"
    steps, guidance, edit_control_scale = 30, 5.0, 1.0

    def __init__(
        self,
        pipeline: "StableDiffusionPipeline",
        name: str,
        device: torch.device,
        precision: Precision,
        lcm_lora: Fetched | None = None,
    ) -> None:
        """`pipeline` is in float32, so that the hashes are the same whichever precision is used.

        They are taken before an LCM-LoRA is added, so that a control that was trained without it still opens.
        """
        self.pipeline, self.name = pipeline, name
        self.revision: str | None = None
        self.adapter_hash: str | None = None
        self.text_hash = _text_hash(pipeline)
        self.unet, self.vae = pipeline.unet, pipeline.vae
        self.fingerprint = hash_tensors(self.unet.state_dict(prefix="unet.") | self.vae.state_dict(prefix="vae."))
        self.lora_hash: str | None = None
        if lcm_lora:
            fuse_lcm_lora(pipeline, lcm_lora.folder)
            self.lora_hash = hash_files([lcm_lora.folder / LORA_FILE])
        self.scheduler, size = pipeline.scheduler, self.unet.config.sample_size
        self.latent_shape = (self.unet.config.in_channels, size, size)
        self.overlay_channels = self.unguided_channels = 0
        self.picture_size = size * pipeline.vae_scale_factor
        for part in pipeline.components.values():
            if isinstance(part, torch.nn.Module):
                place(part, device, pick_dtype(precision, device))
        self.vae.enable_slicing()  # one view at a time, since decoding is what needs the most memory

    @classmethod
    def load(
        cls, source: str, device: torch.device, precision: Precision = "auto", lcm_lora: str | None = None
    ) -> "StableDiffusion":
        """From "sd15", a hub id or a diffusers folder. Only safetensors are read, and no code from the folder runs."""
        download = pipeline_download(source)
        files, *lora = fetch(download, *([lora_download(lcm_lora)] if lcm_lora else []))
        return cls.from_files(files, download.source, device, precision, *lora)

    @classmethod
    def from_files(
        cls, files: Fetched, name: str, device: torch.device, precision: Precision, lcm_lora: Fetched | None = None
    ) -> "StableDiffusion":
        with opening(name, "a Stable Diffusion 1.x folder"):
            # This class also repairs older folders' sample_size, clip_sample and steps_offset.
            from diffusers import StableDiffusionPipeline

            pipeline = StableDiffusionPipeline.from_pretrained(
                files.folder, use_safetensors=True, variant=files.variant, dtype=torch.float32
            )
        backbone = cls(pipeline, name, device, precision, lcm_lora)
        backbone.revision = files.revision
        if (path := files.folder / SAMPLING_FILE).exists():
            own = read_json(path, *SAMPLING_FORMAT)
            try:
                backbone.steps = number("steps", own.get("steps"), 1, whole=True)
                backbone.guidance = number("guidance", own.get("guidance"), 0)
                backbone.edit_control_scale = number("edit_control_scale", own.get("edit_control_scale", 1.0), 0, 1)
            except UserError as error:
                raise UserError(f"{path} is damaged: its steps, guidance or scale is out of range.") from error
            backbone.text_hash = hash_json([backbone.text_hash, own])
        if lcm_lora:
            backbone.steps, backbone.guidance = LCM_STEPS, LCM_GUIDANCE
        return backbone

    @torch.no_grad()
    def encode(self, picture: Picture) -> Tensor:
        posterior = self.vae.encode((picture.colour * 2 - 1).to(self.vae.dtype)).latent_dist
        return posterior.mode().float() * self.vae.config.scaling_factor

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Picture:
        colour = self.vae.decode((latents / self.vae.config.scaling_factor).to(self.vae.dtype)).sample
        return Picture((colour.float() / 2 + 0.5).clamp(0, 1))

    def text(self, edit: str | None, weight: float = 1.0, free_slots: int = 0) -> Tensor:
        if not edit:
            return self.context("" if edit is None else CAPTION, free_slots)
        prompt = f"{CAPTION}, {edit}"
        context = self.context(prompt, free_slots)
        weights = torch.ones(len(context))
        weights[self._length(f"{CAPTION},") - 1 : self._length(prompt) - 1] = weight  # a length counts the end token
        return emphasise(context, self.context(""), weights)

    @torch.no_grad()
    def context(self, prompt: str, free_slots: int = 0) -> Tensor:
        """The text encoder's output for exactly these words: [token, width]."""
        tokenizer, encoder = self.pipeline.tokenizer, self.pipeline.text_encoder
        slots = min(tokenizer.model_max_length, _CONTEXT_TOKENS)
        if (excess := self._length(prompt) + free_slots - slots) > 0:
            raise UserError(f"The prompt is {excess} tokens (about as many words) too long for this model: shorten it.")
        tokens = tokenizer(prompt, padding="max_length", max_length=slots, return_tensors="pt").to(encoder.device)
        # Stable Diffusion was trained on CLIP's unmasked padding, which would swamp a bidirectional encoder.
        masked = getattr(encoder.config, "use_attention_mask", encoder.config.model_type != "clip_text_model")
        return encoder(tokens.input_ids, attention_mask=tokens.attention_mask if masked else None)[0][0].float()

    def _length(self, prompt: str) -> int:
        return len(self.pipeline.tokenizer(prompt, verbose=False).input_ids)

    def screen(self, pictures: Sequence[Tensor] | Tensor) -> None:
        signed = torch.stack(list(pictures)) * 2 - 1
        with quietly():
            _, flagged = self.pipeline.run_safety_checker(signed, self.unet.device, self.unet.dtype)
        if any(flagged or ()):
            raise RejectedError(
                "The backbone's safety checker rejected a picture: change the prompt.",
                f"Another {option('noise_seed')} may pass too.",
            )
