"""A stock depth ControlNet for the backbone, trained as published ones are: on captioned pictures and their depth."""

import torch
from diffusers import ControlNetModel
from diffusers.models.attention_processor import AttnProcessor
from safetensors.torch import load_file
from torch import Tensor

from nerf_diffusion.diffusion.any_prompt import DepthControl, depth_hint
from nerf_diffusion.diffusion.guidance import Branch
from nerf_diffusion.diffusion.loss import denoising_loss
from nerf_diffusion.diffusion.stable import StableDiffusion
from nerf_diffusion.seeds import generator
from recipes.fitting import fit
from recipes.miniature.backbone import BACKBONE_FOLDER, contexts, draw_batch
from recipes.miniature.plan import Plan
from recipes.miniature.views import load_views

_RATE = 2e-3
_ENCODER_WIDTHS = (8, 16, 32)


def train(plan: Plan) -> None:
    examples, views = load_file(plan.build / "latents.safetensors"), load_views(plan)
    backbone = StableDiffusion.load(str(plan.out / BACKBONE_FOLDER), torch.device(plan.device), "float32")
    torch.manual_seed(0)
    network = ControlNetModel.from_unet(backbone.unet, conditioning_embedding_out_channels=_ENCODER_WIDTHS)
    network.to(plan.device, memory_format=torch.channels_last)
    for each in (network, backbone.unet):
        each.set_attn_processor(AttnProcessor())

    def hint(example: int) -> Tensor:
        """The depth is the bare head's, so that a prompt can still add a hat."""
        own, view = views[examples["person"][example]], int(examples["view"][example])
        nearness = depth_hint(own["depth"][view, None].float(), own["distance"][view])
        return nearness.flip(-1) if examples["mirrored"][example] else nearness

    def losses(step: int) -> dict[str, Tensor]:
        batch = draw_batch(plan, examples, generator("depth", step))
        text = contexts(backbone.pipeline.tokenizer, backbone.pipeline.text_encoder, batch.captions)
        hints = torch.cat(list(map(hint, batch.chosen.tolist()))).to(plan.device, memory_format=torch.channels_last)
        with plan.autocast():
            loss = denoising_loss(
                backbone.unet,
                DepthControl(network, scale=1.0),
                backbone.scheduler,
                latents=batch.latents,
                noise=batch.noise,
                timesteps=batch.timesteps,
                hint=hints,
                branch=Branch(text, text),
            )
        return {"denoising": loss}

    fit(network, losses, plan.depth_steps, _RATE, plan.build / "depth.pt", plan.dtype)
    network.half().save_pretrained(plan.out / "depth")
