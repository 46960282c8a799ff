"""The network that gives hair, headwear and the bust their shape, from masks that look alike in renders and photos."""

from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from nerf_diffusion.geometry.voxels import SHAPE, sample_volume, sample_volumes, voxel_centres
from nerf_diffusion.head.rig import posed

MASK_SIZE, COARSE_SHAPE = 96, (28, 32, 32)
MATERIALS = ("skin", "beard", "hair", "headwear", "clothes")
REACH_M = 0.016
"""The unit of its signed distances, which mean nothing past it."""
_PLACE_UNIT_M = 0.1


@dataclass(frozen=True)
class Silhouettes:
    """Some views of each person: every tensor starts [person, view]."""

    masks: Tensor  # [6, size, size]: each material and then the background, all 0 where nothing is known
    to_head: Tensor  # [4, 4]
    lens: Tensor  # [3]: the focal length and the centre

    def project(self, points: Tensor) -> Tensor:
        """Points [person, view, point, 3] to across, down, and depth past the middle of the head."""
        axes, position = self.to_head[..., :3, :3], self.to_head[..., None, :3, 3]
        x, y, z = ((points - position) @ axes).unbind(-1)
        focal, across, down = self.lens[..., None].unbind(-2)
        return torch.stack([across - focal * x / z, down + focal * y / z, -z - position.norm(dim=-1)], dim=-1)


class _Block(nn.Module):
    def __init__(self, convolution: type[nn.Conv2d] | type[nn.Conv3d], width: int) -> None:
        super().__init__()
        self.first, self.second = convolution(width, width, 3, padding=1), convolution(width, width, 3, padding=1)

    def forward(self, maps: Tensor) -> Tensor:
        return maps + self.second(F.silu(self.first(F.silu(maps))))


class _UNet(nn.Module):
    """Returns features at its input's size, and at the smallest."""

    def __init__(self, convolution: type[nn.Conv2d] | type[nn.Conv3d], widths: tuple[int, ...]) -> None:
        super().__init__()
        self.shrink = nn.ModuleList(convolution(fine, coarse, 2, 2) for fine, coarse in pairwise(widths))
        self.down = nn.ModuleList(_Block(convolution, width) for width in widths[1:])
        self.grow = nn.ModuleList(convolution(coarse, fine, 1) for fine, coarse in pairwise(widths))
        self.up = nn.ModuleList(_Block(convolution, width) for width in widths[:-1])

    def forward(self, maps: Tensor) -> tuple[Tensor, Tensor]:
        levels = [maps]
        for shrink, block in zip(self.shrink, self.down, strict=True):
            levels.append(maps := block(shrink(maps)))
        smallest = levels.pop()
        for grow, block in zip(reversed(self.grow), reversed(self.up), strict=True):
            maps = block(levels.pop() + F.interpolate(grow(maps), scale_factor=2).to(smallest.dtype))
        return maps, smallest


@dataclass(frozen=True)
class Evidence:
    """What the network has read from some views, and how the body is taken to stand in each."""

    seen: Silhouettes
    features: Tensor  # [person * view, channel, size, size]
    turns: Tensor  # [person, view, 3]
    departure: Tensor | None = None  # [person, 3, z, y, x]: the way from each place on the average head to theirs

    def at(self, points: Tensor) -> Tensor:
        """For points about the upright average head [person, point, 3]: [person, view, point, channel]."""
        if self.departure is not None:
            points = points + sample_volumes(self.departure, points).mT
        with torch.autocast(points.device.type, enabled=False):
            where = self.seen.project(posed(points[:, None], self.turns[:, :, None])).flatten(0, 1)
            found = F.grid_sample(self.features, 2 * where[:, None, :, :2] - 1, align_corners=False)[:, :, 0].mT
        toward = self.seen.to_head.flatten(0, 1)[:, None, :3, 2].expand_as(where)
        return torch.cat([found, where[..., 2:] / _PLACE_UNIT_M, toward], dim=-1).unflatten(0, self.turns.shape[:2])


class VolumeNetwork(nn.Module):
    """Pixel-aligned features (Saito et al. 2019) are carried into the upright person's voxels, and joined there."""

    skull: Tensor  # [z, y, x]: the signed distance to the average bare head and bust

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("skull", torch.zeros(SHAPE))
        self.stem, self.reader = nn.Conv2d(6 + 3, 24, 4, 2, 1), _UNet(nn.Conv2d, (24, 32, 48, 64))
        self.turner = nn.Sequential(
            nn.Flatten(), nn.Linear(64 * (MASK_SIZE // 16) ** 2, 64), nn.LayerNorm(64), nn.SiLU(), nn.Linear(64, 3)
        )
        self.narrow = nn.Conv2d(24, 14, 1)
        self.lifter = nn.Sequential(nn.Linear(6 + 14 + 4, 32), nn.SiLU())
        self.gather, self.joiner = nn.Linear(2 * 32 + 4, 24), _UNet(nn.Conv3d, (24, 48, 80))
        self.out = nn.Sequential(
            nn.Linear(24 + 32 + 4, 48), nn.SiLU(), nn.Linear(48, 48), nn.SiLU(), nn.Linear(48, 2 + len(MATERIALS))
        )
        self.joiner.to(memory_format=torch.channels_last_3d)  # type: ignore[call-overload]

    def read(self, seen: Silhouettes) -> Evidence:
        masks = seen.masks.flatten(0, 1)
        toward = seen.to_head.flatten(0, 1)[:, :3, 2, None, None].expand(-1, -1, *masks.shape[2:])
        features, smallest = self.reader(
            self.stem(torch.cat([2 * masks, 2 * toward], dim=1).contiguous(memory_format=torch.channels_last))
        )
        finer = F.interpolate(self.narrow(features).float(), masks.shape[2:], mode="bilinear")
        return Evidence(
            seen, torch.cat([2 * masks, finer], dim=1), self.turner(smallest).float().view_as(seen.lens) / 4
        )

    def _local(self, evidence: Evidence, points: Tensor) -> Tensor:
        height = (sample_volume(self.skull[None], points)[0, ..., None] / (2 * REACH_M)).tanh() * 2
        lifted = reduce(torch.maximum, self.lifter(evidence.at(points)).unbind(1))
        return torch.cat([lifted, torch.cat([points / _PLACE_UNIT_M, height], dim=-1).to(lifted.dtype)], dim=-1)

    def join(self, evidence: Evidence) -> Tensor:
        """Features of the whole person: [person, channel, z, y, x]."""
        points = voxel_centres(COARSE_SHAPE).to(self.skull.device).view(1, -1, 3).expand(len(evidence.turns), -1, -1)
        local = self._local(evidence, points).unflatten(1, COARSE_SHAPE)
        # What one side shows is the best guess at the other.
        return self.joiner(self.gather(torch.cat([local, local[..., :-4].flip(-2)], dim=-1)).movedim(-1, 1))[0].float()

    def forward(self, evidence: Evidence, joined: Tensor, points: Tensor) -> Tensor:
        """The distances to the hair and to the bust, then the materials' logits: [person, 7, point]."""
        return self.out(
            torch.cat([sample_volumes(joined, points).mT, self._local(evidence, points)], dim=-1)
        ).mT.float()
