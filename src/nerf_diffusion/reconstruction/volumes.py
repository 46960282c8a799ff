"""The volume network's view of a person: where their hair and bust are, and what each place is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import SHAPE, sample_volume, voxel_centres
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import COARSE_SHAPE, MASK_SIZE, REACH_M, Silhouettes, VolumeNetwork
from nerf_diffusion.storage import read_tensors

_UNLIKELY = 10


@dataclass(frozen=True)
class Volumes:
    """Over the voxels of an upright person."""

    hair_m: Tensor  # [1, z, y, x]: the signed distance to hair, beard and headwear
    bust_m: Tensor
    skull_m: Tensor  # the same to the average bare head and bust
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

    def volumes(self, views: Sequence[View]) -> Volumes:
        network = self.network
        evidence = replace(
            network.read(_silhouettes(views)), turns=torch.stack([view.body_turn for view in views])[None]
        )
        joined = network.join(evidence)
        coarse = network(evidence, joined, voxel_centres(COARSE_SHAPE).view(1, -1, 3)).unflatten(-1, COARSE_SHAPE)
        output = F.interpolate(coarse, SHAPE, mode="trilinear", align_corners=True)[0]
        # Only the voxels about a surface need a second look.
        near = output[:2].abs().amin(0).minimum(network.skull.abs() / REACH_M * 2) < 1
        output[:, near] = network(evidence, joined, voxel_centres()[None, near])[0]
        hair, bust = (output[:2].clamp(-1, 1) * REACH_M).split(1)
        return Volumes(hair, bust, network.skull[None], output[2:])
