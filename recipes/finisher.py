"""Teach a network to finish sketches into photographs, on crops, against a critic."""

import random
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.unet import GUIDE_SHRINK, UNet
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, Guides, finish
from recipes.classifiers import Features, resnet_stages
from recipes.critic import Critic
from recipes.fitting import fit
from recipes.workshop import Workshop

CROP = 48
"""A crop's side, in cells of the guides."""
_BATCH, _RATE, _TRIES = 4, 8e-4, 20
_JUDGES = ((3, 16, 32, 48), (64, 64), (128, 96), (256, 96))

Crops = Callable[[random.Random, torch.Generator], tuple[Tensor, Tensor]]
"""Draws pictures (sketch, photo, matte, hair and frame) and their packed guides."""


def random_crop(pair: dict[str, Tensor], draw: random.Random) -> tuple[Tensor, Tensor]:
    """Mostly of the head, mirrored half the time, and tinted."""
    middle = (GUIDE_SIZE - CROP) / 2
    for _ in range(_TRIES):
        top, left = (min(max(round(draw.gauss(middle, spread)), 0), GUIDE_SIZE - CROP) for spread in (21, 13))
        rows, columns = (slice(GUIDE_SHRINK * start, GUIDE_SHRINK * (start + CROP)) for start in (top, left))
        pictures = pair["pictures"][:, rows, columns] / 255
        if (pictures[6] * pictures[8]).mean() > draw.uniform(0.2, 0.6):
            break
    guides = pair["guides"][:, top : top + CROP, left : left + CROP].float()
    if draw.random() < 0.5:
        turned = Guides.unpack(guides.flip(-1))
        pictures, guides = (
            pictures.flip(-1),
            replace(turned, flow=turned.flow * torch.tensor([1, -1])[:, None, None]).pack(),
        )
    gain = draw.uniform(0.85, 1.15) * torch.tensor([draw.uniform(0.96, 1.04) for _ in range(3)]).repeat(2)
    pictures[:6] = (pictures[:6] * gain[:, None, None]).clamp_max(1)
    return pictures, guides


def fit_finisher(
    shop: Workshop, network: UNet, crops: Crops, steps: int, checkpoint: Path, exact_face: float, sway: float
) -> dict[str, Tensor]:
    """Its weights. `exact_face` weighs matching each detail of a face, and `sway` fooling the critic."""
    network, critic = network.to(shop.device), Critic(Guides.channel_count(), sway, _JUDGES).to(shop.device)

    def batch(step: int, count: int) -> list[Tensor]:
        draw, noise = random.Random(step), torch.Generator().manual_seed(step)
        drawn = [crops(draw, noise) for _ in range(count)]
        return [torch.stack(each).to(shop.device) for each in zip(*drawn, strict=True)]

    features = Features(resnet_stages(), batch(-1, 48)[0][:, 3:6], shop.dtype)

    def losses(step: int) -> dict[str, Tensor]:
        pictures, guides = batch(step, _BATCH)
        sketch, colour, masks, framed = pictures.split([3, 3, 2, 1], dim=1)
        tone, backdrop = log_colour(sketch), 0.3 + 0.6 * torch.rand_like(sketch[:, :1, :1, :1])
        with shop.autocast():
            change, logits = finish(network, tone, guides, torch.randn_like(masks)).split([3, 2], dim=1)
            made = (tone + change).exp() - BLACK_LEVEL
            ours, theirs = (
                backdrop + (each - backdrop) * (matte * framed)
                for each, matte in ((made, logits[:, :1].sigmoid()), (colour, masks[:, :1]))
            )
            unpacked = Guides.unpack(guides)
            exact = 0.2 + exact_face * smoothstep(unpacked.face_depth, -12, 0) * smoothstep(unpacked.hair_depth, 0, -8)
            person = smoothstep(unpacked.depth, -10, 0) * F.avg_pool2d(framed, GUIDE_SHRINK)
            terms = critic.losses(features, ours, theirs, guides, exact, person)
        apart = (tone + change - log_colour(colour)) * (masks[:, :1] * framed)
        hue = apart - apart.mean(1, keepdim=True)
        return terms | {
            "broad": 1.5 * F.avg_pool2d(apart, 16).abs().mean() + 2 * F.avg_pool2d(hue, 2).abs().mean(),
            "masks": F.binary_cross_entropy_with_logits(logits, masks, framed),
        }

    fit(nn.ModuleDict({"network": network, "critic": critic}), losses, steps, _RATE, checkpoint, shop.dtype)
    return {name: value.half() for name, value in network.state_dict().items()}
