"""A text-to-image latent diffusion model in Stable Diffusion's layout. It never sees a control or the prior."""

import string
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from diffusers import DDIMScheduler, StableDiffusionPipeline, UNet2DConditionModel
from diffusers.models.attention_processor import AttnProcessor
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import CLIPTextConfig, CLIPTextModel, CLIPTokenizer

from nerf_diffusion.diffusion.prediction import NoiseLevel
from nerf_diffusion.diffusion.stable import SAMPLING_FILE, SAMPLING_FORMAT
from nerf_diffusion.seeds import generator
from nerf_diffusion.storage import write_json
from recipes.fitting import fit
from recipes.miniature.autoencoder import LATENT_CHANNELS, load_autoencoder
from recipes.miniature.pictures import EDITS, caption
from recipes.miniature.plan import DOWNSCALE, Plan

BACKBONE_FOLDER = "backbone"
_BATCH, _RATE = 16, 4e-3
_TEXT_WIDTH, _TOKENS = 64, 32
_EMPTY_PROMPT = 0.12
_SAMPLING = {"steps": 12, "guidance": 2.0, "edit_control_scale": 0.5}
_SKEW, _SKEW_FROM = 0.55, 0.3  # once detail is learned, favour high noise, where the layout and the edit are settled


@dataclass(frozen=True)
class Batch:
    chosen: Tensor  # each sample's number among the examples
    latents: Tensor
    noise: Tensor
    timesteps: Tensor
    captions: list[str]


def draw_batch(plan: Plan, examples: dict[str, Tensor], random: torch.Generator, skew: float = _SKEW) -> Batch:
    chosen = torch.randint(len(examples["latents"]), (_BATCH,), generator=random)
    latents, dropped = examples["latents"][chosen].float(), torch.rand(_BATCH, generator=random) < _EMPTY_PROMPT
    # One from each stretch of the schedule, which steadies the gradient.
    shares = (torch.arange(_BATCH) + torch.rand(_BATCH, generator=random)) / _BATCH
    timesteps = (shares**skew * 999.99).long()
    maps = (latents, torch.randn(latents.shape, generator=random))
    latents, noise = (each.to(plan.device, memory_format=torch.channels_last) for each in maps)
    return Batch(
        chosen,
        latents,
        noise,
        timesteps.to(plan.device),
        ["" if drop else caption(places) for drop, places in zip(dropped, examples["places"][chosen], strict=True)],
    )


def _schedule() -> DDIMScheduler:
    """It ends in pure noise, so that no trace of a picture's mean colour is left to learn from."""
    return DDIMScheduler(
        beta_schedule="squaredcos_cap_v2",
        prediction_type="v_prediction",
        timestep_spacing="trailing",
        clip_sample=False,
        steps_offset=1,
    )


def _tokenizer(plan: Plan) -> CLIPTokenizer:
    folder = plan.build / "tokenizer"
    if not folder.exists():
        words = [caption(torch.ones(len(EDITS))), " ".join(string.printable)]
        CLIPTokenizer(model_max_length=_TOKENS).train_new_from_iterator(words, 1000).save_pretrained(folder)
    return CLIPTokenizer.from_pretrained(folder)


def _networks(plan: Plan, tokenizer: CLIPTokenizer) -> nn.ModuleDict:
    torch.manual_seed(0)
    deeper = len(plan.unet_widths) - 1
    unet = UNet2DConditionModel(
        sample_size=plan.size // DOWNSCALE,
        in_channels=LATENT_CHANNELS,
        out_channels=LATENT_CHANNELS,
        block_out_channels=plan.unet_widths,
        down_block_types=("DownBlock2D", *("CrossAttnDownBlock2D",) * deeper),
        up_block_types=(*("CrossAttnUpBlock2D",) * deeper, "UpBlock2D"),
        only_cross_attention=(True,) * deeper + (False,),
        layers_per_block=1,
        cross_attention_dim=_TEXT_WIDTH,
        attention_head_dim=2,
        norm_num_groups=8,
        use_linear_projection=True,
        resnet_time_scale_shift="scale_shift",
    )
    config = CLIPTextConfig(
        vocab_size=len(tokenizer),
        hidden_size=_TEXT_WIDTH,
        intermediate_size=2 * _TEXT_WIDTH,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=_TOKENS,
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    return nn.ModuleDict({"unet": unet, "text": CLIPTextModel(config)})


def contexts(tokenizer: CLIPTokenizer, encoder: CLIPTextModel, captions: list[str]) -> Tensor:
    return encoder(tokenizer(captions, padding="max_length", return_tensors="pt").input_ids.to(encoder.device))[0]


def train(plan: Plan) -> None:
    examples, tokenizer, schedule = load_file(plan.build / "latents.safetensors"), _tokenizer(plan), _schedule()
    nets = _networks(plan, tokenizer).to(plan.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    nets.unet.set_attn_processor(AttnProcessor())  # with so few tokens, the fused kernel's backward pass is slower
    unet = torch.compile(nets.unet, disable=not plan.compile)

    def losses(step: int) -> dict[str, Tensor]:
        batch = draw_batch(
            plan, examples, generator("backbone", step), _SKEW if step >= _SKEW_FROM * plan.backbone_steps else 1
        )
        level = NoiseLevel(schedule, batch.timesteps)
        with plan.autocast():
            text = contexts(tokenizer, nets.text, batch.captions)
            output = unet(level.noisy(batch.latents, batch.noise), batch.timesteps, text, return_dict=False)[0]
        return {"denoising": F.mse_loss(output.float(), level.target(batch.latents, batch.noise))}

    fit(nets, losses, plan.backbone_steps, _RATE, plan.build / "backbone.pt", plan.dtype)


def publish(plan: Plan) -> None:
    tokenizer = _tokenizer(plan)
    nets = _networks(plan, tokenizer)
    nets.load_state_dict(torch.load(plan.build / "backbone.pt", map_location="cpu", weights_only=True)[1])
    parts = (load_autoencoder(plan).half(), nets.text.half(), tokenizer, nets.unet.half(), _schedule())
    pipeline = StableDiffusionPipeline(*parts, None, None, requires_safety_checker=False)
    pipeline.save_pretrained(plan.out / BACKBONE_FOLDER)
    write_json(plan.out / BACKBONE_FOLDER / SAMPLING_FILE, *SAMPLING_FORMAT, _SAMPLING)
