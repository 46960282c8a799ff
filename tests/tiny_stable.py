"""Tiny random folders laid out like the published Stable Diffusion, depth ControlNet, IP-Adapter and LCM-LoRA."""

import torch
from diffusers import StableDiffusionPipeline
from diffusers.pipelines.stable_diffusion import StableDiffusionSafetyChecker
from safetensors.torch import save_file
from transformers import CLIPConfig, CLIPImageProcessor, CLIPVisionConfig, CLIPVisionModelWithProjection

from benchmarks.random_weights import random_pipeline
from nerf_diffusion.diffusion.any_prompt import ADAPTER_FILE, ADAPTER_FOLDER
from nerf_diffusion.diffusion.few_steps import LORA_FILE

_VISION = {
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "image_size": 16,
    "patch_size": 8,
}


def save_stable_diffusion(folder, rejects=None, **changes):
    """With `rejects` True or False, it has a safety checker that rejects every picture or none."""
    parts = random_pipeline(tiny=True).components | changes
    del parts["controlnet"]
    if rejects is not None:
        checker = StableDiffusionSafetyChecker(CLIPConfig(vision_config=_VISION, projection_dim=8))
        checker.concept_embeds_weights.fill_(-2 if rejects else 2)  # thresholds on a cosine
        parts |= {"safety_checker": checker, "feature_extractor": CLIPImageProcessor(size=16, crop_size=16)}
    StableDiffusionPipeline(**parts, requires_safety_checker=False).save_pretrained(folder)
    return folder


def save_controlnet(folder):
    random_pipeline(tiny=True).controlnet.save_pretrained(folder)
    return folder


def save_lcm_lora(folder, rank=2):
    """In kohya's format, on attention, feed-forward and convolution layers, with an alpha that is not the rank."""
    tensors = {}
    for name, layer in random_pipeline(tiny=True).unet.named_modules():
        if name.endswith(("to_q", "to_k", "to_v", "to_out.0", "proj_in", "ff.net.2", "conv1", "time_emb_proj")):
            (outputs, inputs, *kernel), stem = layer.weight.shape, "lora_unet_" + name.replace(".", "_")
            tensors[f"{stem}.lora_down.weight"] = torch.randn(rank, inputs, *kernel) / 4
            tensors[f"{stem}.lora_up.weight"] = torch.randn(outputs, rank, *[1] * len(kernel)) / 4
            tensors[f"{stem}.alpha"] = torch.tensor(rank / 2)
    save_file(tensors, folder / LORA_FILE)
    return folder


def save_ip_adapter(folder):
    """The "plus" kind, with upstream's names: a resampler over the image encoder's hidden states."""
    unet = random_pipeline(tiny=True).unet
    shapes = {"latents": (1, 4, 16), "proj_in.weight": (16, 16), "proj_out.weight": (16, 16)}
    shapes |= dict.fromkeys(["proj_in.bias", "proj_out.bias", "norm_out.weight", "norm_out.bias"], (16,))
    layer = {"0.to_q.weight": (64, 16), "0.to_kv.weight": (128, 16), "0.to_out.weight": (16, 64)}
    layer |= {"1.1.weight": (64, 16), "1.3.weight": (16, 64)}
    layer |= {f"{norm}.{kind}": (16,) for norm in ("0.norm1", "0.norm2", "1.0") for kind in ("weight", "bias")}
    shapes |= {f"layers.{index}.{name}": shape for index in range(4) for name, shape in layer.items()}
    shapes = {f"image_proj.{name}": shape for name, shape in shapes.items()}
    crossing = [name.removesuffix(".processor") for name in unet.attn_processors if "attn2" in name]
    for index, name in enumerate(crossing):
        for matrix in "kv":
            shapes[f"ip_adapter.{2 * index + 1}.to_{matrix}_ip.weight"] = unet.get_submodule(name).to_k.weight.shape
    CLIPVisionModelWithProjection(CLIPVisionConfig(**_VISION)).save_pretrained(
        folder / ADAPTER_FOLDER / "image_encoder"
    )
    save_file({name: torch.randn(shape) / 2 for name, shape in shapes.items()}, folder / ADAPTER_FOLDER / ADAPTER_FILE)
    return folder
