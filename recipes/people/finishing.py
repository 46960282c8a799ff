"""Train the network that finishes a sketch into a photograph."""

import random
from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.priors.compact.sketch import Guides, finishing_network
from nerf_diffusion.priors.compact.warping import lumps
from nerf_diffusion.storage import write_tensors
from recipes.finisher import CROP, fit_finisher, random_crop
from recipes.people import sketches
from recipes.people.blemishes import Blemishes
from recipes.people.likeness import Likeness
from recipes.workshop import Workshop

STEPS = 26_000


def _noised(pictures: Tensor, packed: Tensor, blemishes: Blemishes, draw: torch.Generator) -> tuple[Tensor, Tensor]:
    """Uneven light falls on the sketch and the portrait alike. Blemishes fall on the sketch alone."""
    guides, size = Guides.unpack(packed), pictures.shape[-1]
    tones = log_colour(pictures[:6]) + 0.04 * lumps(5, draw, size)
    tones[:3] += blemishes(guides, draw)
    roughness = guides.roughness + 0.08 * lumps(10, draw, CROP)
    colours = (tones.exp() - BLACK_LEVEL).clamp(0, 1)
    return torch.cat([colours, pictures[6:]]), replace(guides, roughness=roughness).pack()


def _appeal(pair: dict[str, Tensor]) -> float:
    """Plainly lit portraits count for more, and so do those that were large enough to be sharp."""
    guides = Guides.unpack(pair["guides"].float())
    grain, lines = guides.roughness[:, guides.depth[0] > 8].mean(1)
    return (1 + float(pair["plain"])) * (0.3 + float(smoothstep(grain - lines, -0.8, -0.35)))


def train(shop: Workshop) -> None:
    pairs = sketches.load(shop)
    appeal, blemishes = list(map(_appeal, pairs)), Blemishes(Likeness(shop))
    torch.manual_seed(0)

    def crops(draw: random.Random, noise: torch.Generator) -> tuple[Tensor, Tensor]:
        return _noised(*random_crop(draw.choices(pairs, appeal)[0], draw), blemishes, noise)

    checkpoint = shop.build / "finishing.pt"
    tensors = fit_finisher(shop, finishing_network(), crops, STEPS, checkpoint, exact_face=0.8, sway=0.12)
    write_tensors(shop.weights / "prior" / "finishing.safetensors", "finishing", 1, tensors)
