"""The volume network's view of a person: where their hair and bust are, and what each place is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from scipy.ndimage import gaussian_filter
from torch import Tensor

from nerf_diffusion.geometry.voxels import SHAPE, box_coordinates, sample_volume, voxel_centres
from nerf_diffusion.head.template import Template
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.reconstruction.neck import on_neck
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import COARSE_SHAPE, MASK_SIZE, REACH_M, Silhouettes, VolumeNetwork
from nerf_diffusion.storage import read_tensors

_UNLIKELY = 10
_BACK_M = (0.02, -0.04)
_SPREAD_VOXELS, _FAR_SHARE, _FADE = (0.7, 2.5), 0.2, 0.005  # of two blurs; the wider's weight; the weight of no change


@dataclass(frozen=True)
class Volumes:
    """Over the voxels of an upright person."""

    hair_m: Tensor  # [1, z, y, x]: the signed distance to hair, beard and headwear
    bust_m: Tensor
    skull_m: Tensor  # the same to the bare head and bust
    logits: Tensor  # [material, z, y, x]

    def materials(self, points: Tensor, scalp: Tensor) -> Tensor:
        """The logits at points [3, rows, columns]. Far from the hair's volume, nothing is hair.

        Hair can be too short to have a volume, so against skin it has some chance wherever it is usual. `scalp`
        [1, rows, columns] is how often hair lies there, which is more often than it grows there.
        """
        distance, *logits = sample_volume(torch.cat([self.hair_m, self.logits]), points.permute(1, 2, 0))
        skin, beard, hair, headwear, clothes = logits
        far = _UNLIKELY * smoothstep(distance, REACH_M / 2, REACH_M)
        grown = skin + scalp[0].square().logit(1e-4)
        return torch.stack([skin, beard, (hair - far).maximum(grown), headwear - far, clothes])


def departure(template: Template, vertices: Tensor) -> Tensor:
    """How far a skin lies from the average, spread over the coarse voxels about it and fading out: [3, z, y, x]."""
    outer = (template.inner == 0) & (template.ears < 0.5)
    rest, ways = template.neutral[outer], F.pad((vertices - template.neutral)[outer], (0, 1), value=1)
    # The back of the skull is only a guess, so hair there is no flatter than on the average head.
    ways[:, 2] -= ways[:, 2].relu() * smoothstep(rest[:, 2], *_BACK_M) * (1 - on_neck(rest))
    cells = (box_coordinates(rest).flip(1) * (torch.tensor(COARSE_SHAPE) - 1)).round().long()
    sums = torch.zeros(*COARSE_SHAPE, 4).index_put_(tuple(cells.T), ways, accumulate=True)
    means = (sums / sums[..., 3:].clamp_min(1)).numpy()
    near, far = (torch.from_numpy(gaussian_filter(means, (sigma,) * 3 + (0,), truncate=3)) for sigma in _SPREAD_VOXELS)
    total = near + _FAR_SHARE * far
    return (total[..., :3] / (total[..., 3:] + _FADE)).movedim(-1, 0)


def _finer(coarse: Tensor) -> Tensor:
    return F.interpolate(coarse[None], SHAPE, mode="trilinear", align_corners=True)[0]


def _silhouettes(views: Sequence[View]) -> Silhouettes:
    return Silhouettes(
        torch.stack([resize(view.masks.layout, MASK_SIZE) for view in views])[None],
        torch.stack([view.camera.to_head for view in views])[None],
        torch.tensor([[(view.camera.focal, *view.camera.centre) for view in views]]),
    )


class VolumeModel:
    def __init__(self, folder: Path) -> None:
        self.network = VolumeNetwork().requires_grad_(False)
        self.network.load_state_dict(read_tensors(folder / "volumes.safetensors", "volumes", 1)[0])

    def body_turns(self, views: Sequence[View]) -> Tensor:
        return self.network.read(_silhouettes(views)).turns[0]

    def volumes(self, views: Sequence[View], departed: Tensor) -> Volumes:
        """The network works about the average head, and its answer is carried over by the person's `departure`."""
        network, turns = self.network, torch.stack([view.body_turn for view in views])[None]
        evidence = replace(network.read(_silhouettes(views)), turns=turns, departure=departed[None])
        joined, coarse_places = network.join(evidence), voxel_centres(COARSE_SHAPE) - departed.movedim(0, -1)
        coarse = network(evidence, joined, coarse_places.reshape(1, -1, 3))[0].unflatten(-1, COARSE_SHAPE)
        output, places = _finer(coarse), _finer(coarse_places.movedim(-1, 0)).movedim(0, -1)
        skull = sample_volume(network.skull[None], places)
        # Only the voxels about a surface need a second look.
        near = output[:2].abs().amin(0).minimum(skull[0].abs() / REACH_M * 2) < 1
        output[:, near] = network(evidence, joined, places[None, near])[0]
        hair, bust = (output[:2].clamp(-1, 1) * REACH_M).split(1)
        return Volumes(hair, bust, skull, output[2:])
