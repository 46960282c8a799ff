"""Few-step sampling: an LCM-LoRA turns Stable Diffusion into a latent consistency model."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from nerf_diffusion.diffusion.downloads import Download
from nerf_diffusion.diffusion.quiet import opening
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option

if TYPE_CHECKING:
    from diffusers import StableDiffusionPipeline

LORA_FILE = "pytorch_lora_weights.safetensors"
LCM_STEPS, LCM_GUIDANCE = 6, 1.5
"""Its model card asks for 2 to 8 steps, and guidance from 1 to 2. `sd15`'s default strength runs four of these."""


def lora_download(source: str) -> Download:
    if find_spec("peft") is None:
        raise UserError(f"{option('lcm_lora')} needs the lcm extra: run `pip install peft`.")
    return Download(source, ("*.json",), lambda _: [Path(LORA_FILE).stem], 0.1)


def fuse_lcm_lora(pipeline: "StableDiffusionPipeline", folder: Path) -> None:
    """Add it into the weights, so that a step costs no more than before, and take its scheduler."""
    from diffusers import LCMScheduler

    with opening(folder, "an LCM-LoRA for this backbone"):
        pipeline.load_lora_weights(folder, weight_name=LORA_FILE, use_safetensors=True)
        if not pipeline.get_list_adapters().get("unet"):
            raise ValueError("it has no weights for the UNet")
        pipeline.fuse_lora(safe_fusing=True)
        pipeline.unload_lora_weights()
        pipeline.scheduler = LCMScheduler.from_config(pipeline.scheduler.config)
