"""Train the volume network on random figures."""

from dataclasses import dataclass, replace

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

STEPS, BATCH = 4000, 16
_RATE, _POINTS = 4e-3, 12_000
_TWO_VIEWS_EVERY = 4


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


def train(shop: Workshop, steps: int = STEPS, batch: int = BATCH) -> None:
    figures = Figures(load_file(shop.build / "solids.safetensors", device=shop.device))
    torch.manual_seed(0)
    network = VolumeNetwork().to(shop.device)
    network.skull.copy_(figures.skull)

    def step_losses(step: int) -> dict[str, Tensor]:
        dice = Dice(batch, torch.Generator(shop.device).manual_seed(step))
        taught = lesson(figures, dice, views=1 + (step % _TWO_VIEWS_EVERY == 1))
        return losses(shop, network, taught, min(0.3, step / steps))

    fit(network, step_losses, steps, _RATE, shop.build / "volumes.pt", shop.dtype)
    tensors = {name: each.half().cpu() for name, each in network.state_dict().items()}
    write_tensors(shop.weights / "head" / "volumes.safetensors", "volumes", 1, tensors)
