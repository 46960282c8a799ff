"""Continue values from some points to all of space."""

import torch
import torch.nn.functional as F
from scipy.ndimage import distance_transform_edt
from torch import Tensor

_VOXELS = 32
_HALF_SIDE_M = 0.24
_BEFORE, _AFTER = ((torch.arange(_VOXELS) + step).clamp(0, _VOXELS - 1) for step in (-1, 1))
_STRIDES = _VOXELS ** torch.arange(3.0)
_CORNERS = (torch.cartesian_prod(*[torch.arange(2.0)] * 3) @ _STRIDES).int()


class Extrapolation:
    """Each place takes the values [point, channel] of the nearest points [point, 3], smoothed over a few centimetres.

    If it `reverts`, it falls to the mean of all the values far from any, and where they have little weight [point].
    With no weight anywhere, it is zero.
    """

    def __init__(self, points: Tensor, values: Tensor, weights: Tensor, reverts: bool = False) -> None:
        x, y, z = ((points / _HALF_SIDE_M + 1) / 2 * _VOXELS).long().clamp(0, _VOXELS - 1).T
        weighted = F.pad(values, (0, 1), value=1) * weights[:, None]
        sums = weighted.new_zeros(_VOXELS**3, weighted.shape[1]).index_add_(
            0, (z * _VOXELS + y) * _VOXELS + x, weighted
        )
        sums = sums.view(_VOXELS, _VOXELS, _VOXELS, -1)
        # The sums are continued, not the means, so that a voxel which holds little counts for little in the smoothing.
        distance, nearest = distance_transform_edt(sums[..., -1] == 0, return_indices=True)
        continued = torch.from_numpy(sums.numpy()[tuple(nearest)])
        if reverts:
            usual = weighted.sum(0) / (sums[..., -1] > 0).sum().clamp_min(1)
            continued = continued * torch.from_numpy(distance).float().neg().exp()[..., None] + usual / 2
        smooth = continued
        for axis in range(3):
            smooth = smooth + smooth.index_select(axis, _BEFORE) + smooth.index_select(axis, _AFTER)
        self._table = (smooth[..., :-1] / smooth[..., -1:].clamp_min(1e-12)).flatten(0, 2)

    def __call__(self, points: Tensor) -> Tensor:
        """[point, 3] to [channel, point]. Trilinear, as `grid_sample` is, which takes far longer over each channel."""
        places = ((points.T.contiguous() / _HALF_SIDE_M + 1) / 2 * _VOXELS - 0.5).clamp(0, _VOXELS - 1)
        low = places.floor().clamp_max(_VOXELS - 2)
        x, y, z = torch.stack([1 - (places - low), places - low], dim=1)
        weights = (x[:, None, None] * y[:, None] * z).flatten(0, 2).T
        corners = (_STRIDES @ low).int()[:, None] + _CORNERS
        return F.embedding_bag(corners, self._table, per_sample_weights=weights.contiguous(), mode="sum").T.contiguous()
