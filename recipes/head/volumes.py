"""Train the volume network on random figures."""

from dataclasses import dataclass, replace
from functools import cache
from random import Random

import torch
import torch.nn.functional as F
from safetensors.torch import load_file
from torch import Tensor

from nerf_diffusion.geometry.voxels import VOXEL_M, sample_volumes
from nerf_diffusion.head.rig import NECK_BASE_M, neck_height
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.reconstruction.volume_network import REACH_M, Silhouettes, VolumeNetwork
from nerf_diffusion.storage import write_tensors
from recipes.fitting import fit
from recipes.head.figures import Dice, Figures
from recipes.head.silhouettes import materials, photograph
from recipes.workshop import Workshop

STEPS, _BATCH, _STEPS_A_FIGURE = 2600, 3, 3
_RATE = 4e-3
_VIEWS, _POINTS, _POINTS_A_STEP = 2, 16_000, 6_000
_TWO_VIEWS_EVERY = 6


@dataclass(frozen=True)
class Lesson:
    """Some figures, and the truth at points about their surfaces."""

    seen: Silhouettes
    turns: Tensor
    points: Tensor  # [person, point, 3]
    distances: Tensor  # [person, 5, point]


def lesson(figures: Figures, dice: Dice, views: int) -> Lesson:
    distances = figures.draw(dice)
    each, turns = zip(*(photograph(distances, dice) for _ in range(views)), strict=True)
    seen = Silhouettes(
        *(torch.cat(field, dim=1) for field in zip(*(vars(view).values() for view in each), strict=True))
    )
    near = distances.amin(1).abs().minimum(distances[:, 0].abs()) < REACH_M * 0.8
    chances = (near + 0.25 * (distances[:, 0] > 0) * (figures.skull < 0.08) + 0.04).flatten(1)
    points = figures.points.view(-1, 3)[torch.multinomial(chances, _POINTS, True, generator=dice.random)]
    points = points + VOXEL_M / 3 * dice.normal(_POINTS, 3)
    return Lesson(seen, torch.cat(turns, dim=1), points, sample_volumes(distances, points))


def _wanted(taught: Lesson) -> Tensor:
    """The distances to the hair and to the bust. The bust's neck sinks out of sight, since the skin has one."""
    (skin, beard, hair, headwear, clothes), up = taught.distances.unbind(1), neck_height(taught.points) - NECK_BASE_M
    chest = (skin + 0.012 * smoothstep(up, 0, 0.025)).maximum(up - 0.04)
    return (torch.stack([beard.minimum(hair).minimum(headwear), chest.minimum(clothes)], dim=1) / REACH_M).clamp(-1, 1)


def losses(shop: Workshop, network: VolumeNetwork, taught: Lesson, trust: float) -> dict[str, Tensor]:
    """The volumes are made in a pose that is `trust` of the way to the network's guess, which is never exact."""
    with shop.autocast():
        guess = network.read(taught.seen)
        evidence = replace(guess, turns=taught.turns.lerp(guess.turns.detach(), trust))
        output = network(evidence, network.join(evidence), taught.points)
    wanted, skin = _wanted(taught), taught.distances[:, :1]
    off = output[:, :2] - wanted
    counted = (wanted.abs() < 1) | (off * wanted < 0)
    counted[:, :1] &= skin > -REACH_M / 2
    band = taught.distances.amin(1).abs().minimum(skin[:, 0].abs()) < REACH_M / 2
    confusion = F.cross_entropy(output[:, 2:], materials(taught.distances), reduction="none")
    return {
        "turn": F.smooth_l1_loss(guess.turns, taught.turns, beta=0.05),
        "shape": 3 * F.smooth_l1_loss(off * counted, torch.zeros_like(off), beta=0.15),
        "materials": 0.3 * (confusion * band).sum() / band.sum(),
    }


def _mirrored(taught: Lesson) -> Lesson:
    seen, flip = taught.seen, taught.points.new_tensor([-1, 1, 1, 1])
    lens = seen.lens * flip[[1, 0, 1]] + (1 - flip[[1, 0, 1]]) / 2
    seen = Silhouettes(seen.masks.flip(-1), seen.to_head * flip * flip[:, None], lens)
    return Lesson(seen, -taught.turns * flip[:3], taught.points * flip[:3], taught.distances)


def _sampled(taught: Lesson, views: int, random: Random) -> Lesson:
    chosen, first = random.sample(range(_VIEWS), views), random.randrange(_POINTS - _POINTS_A_STEP)
    seen, some = (
        Silhouettes(*(each[:, chosen] for each in vars(taught.seen).values())),
        slice(first, first + _POINTS_A_STEP),
    )
    part = Lesson(seen, taught.turns[:, chosen], taught.points[:, some], taught.distances[..., some])
    return _mirrored(part) if random.random() < 0.5 else part


def _joined(lessons: list[Lesson]) -> Lesson:
    seen, *rest = zip(*(vars(each).values() for each in lessons), strict=True)
    return Lesson(
        Silhouettes(*map(torch.cat, zip(*(vars(each).values() for each in seen), strict=True))), *map(torch.cat, rest)
    )


def train(shop: Workshop, steps: int = STEPS) -> None:
    figures = Figures(load_file(shop.build / "solids.safetensors", device=shop.device))
    torch.manual_seed(0)
    network = VolumeNetwork().to(shop.device)
    network.skull.copy_(figures.skull)

    @cache
    def numbered(number: int) -> Lesson:
        return lesson(figures, Dice(1, torch.Generator(shop.device).manual_seed(number)), _VIEWS)

    def step_losses(step: int) -> dict[str, Tensor]:
        # A figure costs more to draw than to learn from, so each is used several times.
        random, views = Random(step), 1 + (step % _TWO_VIEWS_EVERY == 1)
        drawn = _BATCH + step // _STEPS_A_FIGURE
        numbers = [int(drawn * random.random() ** 0.5) for _ in range(_BATCH)]
        taught = _joined([_sampled(numbered(number), views, random) for number in numbers])
        return losses(shop, network, taught, min(0.3, step / steps))

    fit(network, step_losses, steps, _RATE, shop.build / "volumes.pt", shop.dtype)
    tensors = {name: each.half().cpu().contiguous() for name, each in network.state_dict().items()}
    write_tensors(shop.weights / "head" / "volumes.safetensors", "volumes", 1, tensors)
