"""Each material's smooth colour everywhere on a person, continued in space from where it was seen."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.voxels import box_coordinates, sample_volume
from nerf_diffusion.reconstruction.volume_network import COARSE_SHAPE, MATERIALS

_MIRRORED = 0.1
_SURE = 40  # coarse texels in one voxel
_CLOTH_TONE = -1.2  # a dark grey, for clothes that no view shows


def _blurred(volumes: Tensor) -> Tensor:
    for axis in (1, 2, 3):
        count = volumes.shape[axis]
        places = torch.arange(count)
        spread = (2 - (places - places[:, None]).abs()).clamp_min(0) / 4
        volumes = (volumes.movedim(axis, -1) @ spread).movedim(-1, axis)
    return volumes


def _continued(sums: Tensor, weights: Tensor, last: Tensor) -> Tensor:
    """Pull-push, for weighted sums [material, 3, z, y, x]. The less that is seen of a place, the smoother it is."""
    if max(sums.shape[2:]) == 1:
        wider = last[..., None, None, None]
    else:
        fewer, lighter = (F.avg_pool3d(F.pad(each, (0, 1) * 3), 2, divisor_override=2) for each in (sums, weights))
        wider = F.interpolate(_continued(fewer, lighter, last), sums.shape[2:], mode="trilinear")
    sums, weights = (_blurred(each.flatten(0, 1)).view_as(each) for each in (sums, weights))
    return (sums + wider) / (weights + 1)


class Palette:
    def __init__(self, points: Tensor, tones: Tensor, weights: Tensor, brows: Tensor) -> None:
        """Log colours [3, point] at points [point, 3], with each one's weight as each material [material, point].

        Hair that no view shows takes the log colour of the `brows`.
        """
        cells = (box_coordinates(points).clamp(0, 1).flip(1) * (torch.tensor(COARSE_SHAPE) - 1)).round().long()
        numbers = (cells[:, 0] * COARSE_SHAPE[1] + cells[:, 1]) * COARSE_SHAPE[2] + cells[:, 2]
        values = (F.pad(tones, (0, 0, 0, 1), value=1) * weights[:, None]).flatten(0, 1)
        sums = torch.zeros(len(values), *COARSE_SHAPE).flatten(1).index_add_(1, numbers, values)
        sums = sums.view(len(weights), 4, *COARSE_SHAPE)
        totals = sums.sum((2, 3, 4))
        self.amounts = totals[:, 3]
        skin = totals[0, :3] / totals[0, 3].clamp_min(1)
        cloth = torch.full_like(skin, _CLOTH_TONE)
        guesses = torch.stack([skin, brows, brows, cloth, cloth])
        sums = (sums + _MIRRORED * sums.flip(-1)) * (len(MATERIALS) / _SURE)
        self.means = (totals[:, :3] + guesses) / (totals[:, 3:] + 1)
        self._volumes = _continued(sums[:, :3], sums[:, 3:], self.means)

    def at(self, points: Tensor, materials: Tensor) -> Tensor:
        """Log colour [3, ...] at points [..., 3] that are made of `materials` [material, ...]."""
        present = materials.flatten(1).amax(1) > 0.01
        tones = sample_volume(self._volumes[present].flatten(0, 1), points).unflatten(0, (-1, 3))
        return (tones * materials[present, None]).sum(0)
