"""Train the volume network on random figures."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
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
from recipes.head.figures import Figures
from recipes.head.shapes import Dice
from recipes.head.silhouettes import materials, photograph
from recipes.workshop import Workshop

STEPS, BATCH, RATE = 4300, 4, 2.5e-3
_USES, _BATCHES_KEPT = 6, 40  # a figure costs more to draw than to learn from, so each is used several times
_VIEWS, _POINTS, _POINTS_A_STEP = 2, 16_000, 6_000
_TWO_VIEWS_EVERY = 7
_TRUST = 0.3
_RARE_VOXELS = 6000
_KNOT_M, _UNSEEN_KNOT = 0.025, 0.1  # buns are rarer than in the figures, so one beyond the photo is not guessed
_MISSED = 1.4  # what is left out costs more than what is too much, which the photo's outline trims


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
    # Buns and beards are small, and would be lost among the shoulders.
    standing_out = (distances[:, 1:4].amin(1) < REACH_M / 2) & (distances[:, 0] > REACH_M) | (
        distances[:, 1] < REACH_M / 2
    )
    rare = standing_out / standing_out.sum((1, 2, 3), keepdim=True).clamp_min(_RARE_VOXELS / 4) * _RARE_VOXELS
    chances = (near + rare + 0.25 * (distances[:, 0] > 0) * (figures.skull < 0.08) + 0.04).flatten(1)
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
    misses = F.smooth_l1_loss(off * counted, torch.zeros_like(off), reduction="none", beta=0.15)
    shown = evidence.at(taught.points)[..., : taught.seen.masks.shape[2]].sum(-1).amax(1) > 1
    knot = (taught.distances[:, 2] < REACH_M) & (skin[:, 0] > _KNOT_M) & (taught.points[..., 1] > 0)
    weights = torch.where(off > 0, torch.where(shown, _MISSED, torch.where(knot, _UNSEEN_KNOT, 1))[:, None], 1)
    band = taught.distances.amin(1).abs().minimum(skin[:, 0].abs()) < REACH_M / 2
    confusion = F.cross_entropy(output[:, 2:], materials(taught.distances), reduction="none")
    return {
        "turn": F.smooth_l1_loss(guess.turns, taught.turns, beta=0.05),
        "shape": 3 * (misses * weights).mean(),
        "materials": 0.3 * (confusion * band).sum() / band.sum(),
    }


def _mirrored(taught: Lesson) -> Lesson:
    seen, flip = taught.seen, taught.points.new_tensor([-1, 1, 1, 1])
    lens = seen.lens * flip.new_tensor([1, -1, 1]) + flip.new_tensor([0, 1, 0])
    seen = Silhouettes(seen.masks.flip(-1), seen.to_head * flip * flip[:, None], lens)
    return Lesson(seen, -taught.turns * flip[:3], taught.points * flip[:3], taught.distances)


def _sampled(taught: Lesson, views: int, random: Random) -> Lesson:
    view, point = random.randint(0, _VIEWS - views), random.randrange(_POINTS - _POINTS_A_STEP)
    chosen, some = slice(view, view + views), slice(point, point + _POINTS_A_STEP)
    seen = Silhouettes(*(each[:, chosen] for each in vars(taught.seen).values()))
    part = Lesson(seen, taught.turns[:, chosen], taught.points[:, some], taught.distances[..., some])
    return _mirrored(part) if random.random() < 0.5 else part


def course(shop: Workshop, network: VolumeNetwork, figures: Figures, batch: int) -> Callable[[int], dict[str, Tensor]]:
    """The losses of each step."""

    @lru_cache(_BATCHES_KEPT)
    def numbered(number: int) -> Lesson:
        return lesson(figures, Dice(batch, torch.Generator(shop.device).manual_seed(number)), _VIEWS)

    def step_losses(step: int) -> dict[str, Tensor]:
        number = step // (_USES * _BATCHES_KEPT) * _BATCHES_KEPT + step % _BATCHES_KEPT
        taught = _sampled(numbered(number), 1 + (step % _TWO_VIEWS_EVERY == 1), Random(step))
        return losses(shop, network, taught, _TRUST)

    return step_losses


def train(shop: Workshop, steps: int = STEPS) -> None:
    figures = Figures(load_file(shop.build / "solids.safetensors", device=shop.device))
    torch.manual_seed(0)
    network = VolumeNetwork().to(shop.device)
    network.skull.copy_(figures.skull)
    fit(network, course(shop, network, figures, BATCH), steps, RATE, shop.build / "volumes.pt", shop.dtype)
    tensors = {name: each.half() for name, each in network.state_dict().items()}
    write_tensors(shop.weights / "head" / "volumes.safetensors", "volumes", 1, tensors)
