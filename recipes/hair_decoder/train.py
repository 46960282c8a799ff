"""Train the hair decoder against a critic."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.hair_decoder.layout import Layout
from nerf_diffusion.hair_decoder.network import HairDecoder, to_bytes
from nerf_diffusion.hair_decoder.sketch import CELL_PX
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.storage import write_tensors
from recipes.classifiers import Features, vgg_stages
from recipes.critic import Critic
from recipes.fitting import fit
from recipes.hair_decoder.crops import Batch, Crops
from recipes.hair_decoder.examples import example
from recipes.portraits.measured import captioned
from recipes.workshop import Workshop

STEPS, BATCH, CROP = 6700, 4, 128
_RATE, _DECAY = 5e-4, 0.1
_SWAY, _EXACT = 0.3, 0.35
_JUDGES = ((3, 32, 64, 128, 192), (128, 96, 128), (256, 128), (512, 192, 256))
_BROAD_PX, _HUE_PX = 16, 4
_SCALING_CROPS = 32


def losses(shop: Workshop, network: HairDecoder, critic: Critic, features: Features, batch: Batch) -> dict[str, Tensor]:
    matte, drawn = batch.masks[:, :1], smoothstep(batch.hole, 0, 0.5)
    backdrop = 0.2 + 0.7 * torch.special.ndtr(batch.noise[:, :1, :1, :1])
    near = smoothstep(batch.layout.depth, -10, 0)
    judged = F.max_pool2d(F.avg_pool2d(drawn * batch.framed, CELL_PX) * near, 3, 1, 1)
    told = torch.cat([batch.layout.pack(), F.avg_pool2d(torch.cat([batch.tone + 1, batch.hole], 1), CELL_PX)], dim=1)
    with shop.autocast():
        tone, logits = network(batch.tone, batch.hole, batch.layout, batch.noise)
        ours, theirs = (
            backdrop + (colour - backdrop) * (alpha * batch.framed)
            for colour, alpha in (
                (tone.exp() - BLACK_LEVEL, matte.lerp(logits[:, :1].sigmoid(), drawn)),
                (batch.colour, matte),
            )
        )
        terms = critic.losses(
            features, ours, theirs, told, torch.full_like(judged, _EXACT), judged / judged.mean().clamp_min(0.1) / 2
        )
    apart = (tone - log_colour(batch.colour)) * (matte.maximum(logits[:, :1].detach().sigmoid()) * batch.framed)
    hue = apart - apart.mean(1, keepdim=True)
    return terms | {
        "broad": 1.5 * F.avg_pool2d(apart, _BROAD_PX).abs().mean() + 3 * F.avg_pool2d(hue, _HUE_PX).abs().mean(),
        "masks": F.binary_cross_entropy_with_logits(logits, batch.masks, batch.framed),
    }


def fit_decoder(shop: Workshop, examples: list[dict[str, Tensor]]) -> None:
    crops = Crops({name: torch.stack([each[name] for each in examples]).to(shop.device) for name in examples[0]}, CROP)

    def batch(step: int, count: int) -> Batch:
        return crops.batch(count, torch.Generator(shop.device).manual_seed(step))

    torch.manual_seed(0)
    network, critic = HairDecoder(), Critic(Layout.channel_count() + 4, _SWAY, _JUDGES)
    both = nn.ModuleDict({"network": network, "critic": critic}).to(shop.device)
    features = Features(vgg_stages(), batch(STEPS, _SCALING_CROPS).colour, shop.dtype)

    def step_losses(step: int) -> dict[str, Tensor]:
        return losses(shop, network, critic, features, batch(step, BATCH))

    fit(both, step_losses, STEPS, _RATE, shop.build / "decoder.pt", shop.dtype, decay=_DECAY)
    write_tensors(
        shop.weights / "portrait" / "hair_decoder.safetensors", "hair decoder", 1, to_bytes(network.state_dict())
    )


def train(shop: Workshop) -> None:
    with torch.no_grad():
        examples = [example(seen, caption) for seen, caption in captioned(shop)]
    fit_decoder(shop, examples)
