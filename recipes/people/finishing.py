"""Train the network that finishes a sketch into a photograph."""

import random
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.unet import GUIDE_SHRINK
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, Guides, finish, finishing_network
from nerf_diffusion.priors.compact.warping import lumps
from nerf_diffusion.storage import write_tensors
from recipes.critic import Critic, Features
from recipes.fitting import fit
from recipes.people import sketches
from recipes.people.blemishes import Blemishes
from recipes.people.likeness import Likeness
from recipes.workshop import Workshop

STEPS, _BATCH, _CROP = 26_000, 4, 48  # the crop's side is in cells of the guides
_RATE = 8e-4


def _crop(pair: dict[str, Tensor], draw: random.Random) -> tuple[Tensor, Tensor]:
    """Mostly of the head, mirrored half the time, and tinted."""
    middle = (GUIDE_SIZE - _CROP) / 2
    while True:
        top, left = (min(max(round(draw.gauss(middle, spread)), 0), GUIDE_SIZE - _CROP) for spread in (21, 13))
        rows, columns = (slice(GUIDE_SHRINK * start, GUIDE_SHRINK * (start + _CROP)) for start in (top, left))
        pictures = pair["pictures"][:, rows, columns] / 255
        if (pictures[6] * pictures[8]).mean() > draw.uniform(0.2, 0.6):
            break
    guides = pair["guides"][:, top : top + _CROP, left : left + _CROP].float()
    if draw.random() < 0.5:
        turned = Guides.unpack(guides.flip(-1))
        pictures, guides = (
            pictures.flip(-1),
            replace(turned, flow=turned.flow * torch.tensor([1, -1])[:, None, None]).pack(),
        )
    gain = draw.uniform(0.85, 1.15) * torch.tensor([draw.uniform(0.96, 1.04) for _ in range(3)]).repeat(2)
    pictures[:6] = (pictures[:6] * gain[:, None, None]).clamp_max(1)
    return pictures, guides


def _noised(pictures: Tensor, packed: Tensor, blemishes: Blemishes, draw: torch.Generator) -> tuple[Tensor, Tensor]:
    """Uneven light falls on the sketch and the portrait alike. Blemishes fall on the sketch alone."""
    guides, size = Guides.unpack(packed), pictures.shape[-1]
    tones = log_colour(pictures[:6]) + 0.04 * lumps(5, draw, size)
    tones[:3] += blemishes(guides, draw)
    roughness = guides.roughness + 0.08 * lumps(10, draw, _CROP)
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
    network, critic = finishing_network().to(shop.device), Critic(Guides.channel_count(), 0.12).to(shop.device)

    def batch(step: int, count: int) -> list[Tensor]:
        draw, noise = random.Random(step), torch.Generator().manual_seed(step)
        crops = [_noised(*_crop(pair, draw), blemishes, noise) for pair in draw.choices(pairs, appeal, k=count)]
        return [torch.stack(each).to(shop.device) for each in zip(*crops, strict=True)]

    features = Features(batch(-1, 48)[0][:, 3:6], shop.dtype)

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
            exact = 0.2 + 0.8 * smoothstep(unpacked.face_depth, -12, 0) * smoothstep(unpacked.hair_depth, 0, -8)
            person = smoothstep(unpacked.depth, -10, 0) * F.avg_pool2d(framed, GUIDE_SHRINK)
            terms = critic.losses(features, ours, theirs, guides, exact, person)
        apart = (tone + change - log_colour(colour)) * (masks[:, :1] * framed)
        hue = apart - apart.mean(1, keepdim=True)
        return terms | {
            "broad": 1.5 * F.avg_pool2d(apart, 16).abs().mean() + 2 * F.avg_pool2d(hue, 2).abs().mean(),
            "masks": F.binary_cross_entropy_with_logits(logits, masks, framed),
        }

    fit(
        nn.ModuleDict({"network": network, "critic": critic}),
        losses,
        STEPS,
        _RATE,
        shop.build / "finishing.pt",
        shop.dtype,
    )
    tensors = {name: value.half() for name, value in network.state_dict().items()}
    write_tensors(shop.weights / "prior" / "finishing.safetensors", "finishing", 1, tensors)
