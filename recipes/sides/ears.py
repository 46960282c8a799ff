"""Find the ear in each side, by a probe of the encoder's features that teaches itself from where ears usually are."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.maps import ramp
from nerf_diffusion.inversion.network import CROP_SIZE, Encoder
from nerf_diffusion.priors.compact.completion import Bearings, ear_map

_USUAL = (1.42, 0.0)  # radians and millimetres
_FINE = 64


def _crops(maps: Tensor, slips: Tensor, size: int) -> Tensor:
    """Around the usual place. Each slips a little, or the probe would learn the place and not the ear."""
    zoom = torch.tensor([[0.42, 0], [0, 0.42]]).expand(len(maps), 2, 2)
    grid = F.affine_grid(torch.cat([zoom, slips[..., None]], dim=2), [len(maps), 1, size, size], align_corners=False)
    return F.grid_sample(maps.float(), grid, align_corners=False)


@torch.no_grad()
def find_ears(truths: Tensor, bearings: Tensor) -> Tensor:
    """For sides [side, 6, size, size] of bytes: each ear's radians, millimetres, and whether it shows."""
    slips = 0.16 * torch.rand(len(truths), 2, generator=torch.Generator().manual_seed(0)) - torch.tensor([0.05, 0.12])
    pictures, encoder = _crops(truths, slips, CROP_SIZE) / 255, Encoder()
    colour = pictures[:, :3] / pictures[:, :3].flatten(1).quantile(0.9, 1)[:, None, None, None] * 0.8
    features = torch.cat([encoder(part.clamp_max(1)) for part in colour.split(8)])
    bare = F.adaptive_avg_pool2d((1 - pictures[:, 3:4]) * (1 - pictures[:, 4:5]) * pictures[:, 5:], features.shape[-1])
    coarse, fine = (Bearings.unpack(_crops(bearings, slips, size)) for size in (features.shape[-1], _FINE))
    patches = features.permute(0, 2, 3, 1).flatten(0, 2)
    patches = patches - patches.mean(0)
    whitening = torch.linalg.inv(patches.T @ patches + 0.3 * len(patches) * torch.eye(patches.shape[1]))

    ears = torch.tensor([*_USUAL, 1]).expand(len(truths), 3)
    for _ in range(4):
        bumps = [
            ear_map(*each, *ear[:2])[:1] * ear[2] for *each, ear in zip(coarse.around, coarse.height, ears, strict=True)
        ]
        wanted = ramp(torch.stack(bumps), 0.3, 0.7) * bare
        scores = (patches @ (whitening @ (patches.T @ wanted.flatten()))).view_as(wanted)
        scores = F.avg_pool2d(F.interpolate(scores, _FINE, mode="bicubic"), (21, 11), 1, (10, 5)).flatten(1)
        best, where = scores.max(1, keepdim=True)
        places = [each.flatten(1).gather(1, where) for each in (fine.around, fine.height)]
        ears = torch.cat([*places, best > 0.45 * best.quantile(0.8)], dim=1)
    return ears
