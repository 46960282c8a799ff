"""Train the network that completes the sides."""

import random
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.unet import GUIDE_SHRINK
from nerf_diffusion.priors.compact.completion import Bearings, Draft, advice, completing_network, ear_map, follow
from nerf_diffusion.storage import write_tensors
from recipes.critic import Critic, Features
from recipes.fitting import fit
from recipes.sides import examples
from recipes.sides.ears import find_ears, line_up
from recipes.workshop import Workshop

# More steps overfit so few portraits, and give stripes on necks.
STEPS, _BATCH, _CROP = 4000, 4, (48, 40)  # the crop's sides are in cells of the bearings
_RATE = 8e-4


def _recoloured(colours: Tensor, draw: random.Random) -> Tensor:
    """The same change of exposure and tint for several colour maps [map, 3, rows, columns]. Most portraits are dim."""
    tint = torch.tensor([draw.uniform(0.93, 1.07) for _ in range(3)])[:, None, None]
    brightest = float(colours[0].mean(0)[::4, ::4].quantile(0.9))
    gain = min(max(draw.uniform(0.4, 0.85) / brightest, 0.85), 2.2)
    return (colours * tint * gain).clamp_max(1) ** draw.uniform(0.8, 1.05)


def _crop(example: dict[str, Tensor], ear: Tensor, draw: random.Random) -> tuple[Tensor, Tensor, Tensor]:
    top, left = min(max(round(draw.gauss(22, 13)), 0), 48), min(max(round(draw.gauss(27, 7)), 0), 56)
    cells = (slice(None), slice(top, top + _CROP[0]), slice(left, left + _CROP[1]))
    texels = (slice(None), *(slice(GUIDE_SHRINK * each.start, GUIDE_SHRINK * each.stop) for each in cells[1:]))
    retake = draw.randrange(len(example["drafts"]))
    draft, truth = Draft.unpack(example["drafts"][retake][texels] / 255), example["truths"][retake][texels] / 255
    truth[:3], seen, skin, clothes, locks = _recoloured(
        torch.stack([truth[:3], draft.seen, draft.skin, draft.clothes, draft.locks]), draw
    )
    bearings = Bearings.unpack(example["bearings"][cells])
    bump = ear_map(bearings.around, bearings.height, *ear[:2].tolist()) * ear[2]
    kept = 1 - smoothstep(F.interpolate(bump[None, :1], truth.shape[1:], mode="bilinear")[0], 0.1, 0.25) * (
        1 - draft.seen_hair
    )
    draft = replace(draft, seen=seen, skin=skin, clothes=clothes, locks=locks)
    draft = replace(draft, known=draft.known * kept, free=1 - (1 - draft.free) * kept)
    return draft.pack(), replace(bearings, ear=bump).pack(), truth


def train(shop: Workshop) -> None:
    sides = examples.load(shop)
    truths, bearings = (
        torch.stack(each) for each in zip(*((s["truths"][0], s["bearings"]) for s in sides), strict=True)
    )
    ears = find_ears(truths, bearings)
    whole = line_up(sides, ears)
    # A side counts for as much as it shows of what the front does not.
    lessons = [float((Draft.unpack(each["drafts"][0] / 255).free * each["truths"][0, 5]).sum()) for each in sides]
    lessons = (torch.tensor(lessons) ** 0.7 * (1 + whole)).tolist()
    torch.manual_seed(0)
    network, critic = completing_network().to(shop.device), Critic(Bearings.channel_count(), 0.05).to(shop.device)

    def batch(step: int, count: int) -> list[Tensor]:
        draw = random.Random(step)
        crops = [_crop(sides[i], ears[i], draw) for i in draw.choices(range(len(sides)), lessons, k=count)]
        return [torch.stack(each).to(shop.device) for each in zip(*crops, strict=True)]

    features = Features(batch(-1, 48)[2][:, :3], shop.dtype)

    def losses(step: int) -> dict[str, Tensor]:
        packed, bearings, truth = batch(step, _BATCH)
        draft, (colour, masks, valid) = Draft.unpack(packed), truth.split([3, 2, 1], dim=1)
        taught = valid * smoothstep(draft.free, 0, 0.3)
        with shop.autocast():
            advised = advice(network, draft, bearings, torch.randn_like(masks))
            gain, logits = follow(draft, advised)
            made = draft.colour(*logits.sigmoid().split(1, dim=1), gain)
            exact = 0.3 + 3 * Bearings.unpack(bearings).ear[:, :1]
            weight = F.max_pool2d(F.avg_pool2d(taught, GUIDE_SHRINK), 3, 1, 1)
            terms = critic.losses(features, torch.lerp(colour, made, taught), colour, bearings, exact, weight)
        apart = (log_colour(made.clamp_min(0)) - log_colour(colour)) * taught
        hue = apart - apart.mean(1, keepdim=True)
        return terms | {
            "broad": 1.5 * F.avg_pool2d(apart, 8).abs().mean() + 3 * F.avg_pool2d(hue, 2).abs().mean(),
            "masks": 0.3 * F.binary_cross_entropy_with_logits(logits, masks, valid * (1 - draft.known)),
            # Where no portrait says otherwise, the draft stands.
            "modest": 0.06 * (F.avg_pool2d(advised, 4).square() * F.avg_pool2d(1 - taught, 4)).mean()
            + 0.1 * ((advised[:, :3] - advised[:, :3].mean(1, keepdim=True)).abs() * (1 - taught)).mean(),
        }

    both = nn.ModuleDict({"network": network, "critic": critic})
    fit(both, losses, STEPS, _RATE, shop.build / "completion.pt", shop.dtype)
    tensors = {name: value.half() for name, value in network.state_dict().items()}
    write_tensors(shop.weights / "completion.safetensors", "completion", 1, tensors)
