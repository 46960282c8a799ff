"""Fit the portrait model's codec."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.codec import PatchCodec


@torch.no_grad()
def fit_codec(codec: PatchCodec, maps: Tensor) -> None:
    """Codes are half whitened: the broad ones stay louder, so that they are settled first."""
    codec.mean.copy_(maps.mean(0))
    patches = F.pixel_unshuffle(maps - codec.mean, codec.patch).movedim(1, -1).flatten(0, 2)
    variances, directions = (each[..., -codec.encoder.out_channels :] for each in torch.linalg.eigh(patches.T.cov()))
    basis = directions * variances**-0.25 / variances.sqrt().mean().sqrt()
    codec.encoder.weight.copy_(basis.flip(1).T.reshape(codec.encoder.weight.shape))
    around = F.unfold(codec.encode(maps), 3, padding=1).mT.flatten(0, 1)
    weights = torch.linalg.solve(around.T @ around + torch.eye(around.shape[1]), around.T @ patches)
    codec.decoder.weight.copy_(weights.T.reshape(codec.decoder.weight.shape))
