"""The folds that a smile draws from the nose past the mouth. The light is in the texture, so shape alone shows none."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.closeup import Closeup
from nerf_diffusion.animation.expression import shape_numbers
from nerf_diffusion.animation.piece import MM, Piece, shadow
from nerf_diffusion.imaging.maps import smoothstep

_PATHS = ([129, 203, 206, 216, 212, 202], [358, 423, 426, 436, 432, 422])
_ACROSS_M, _WIDTHS, _ROWS = torch.linspace(-5, 15, 5) * MM, (0.5, 1.1), 10
_STARTS, _RISE_M = (0.14, 0.27, 0.4), torch.tensor([0, 0, 4]) * MM
_OPACITY, _SHADE_OF_SKIN = 0.15, torch.tensor([0.5, 0.38, 0.35])
_DEEPEST, _ENDS = 0.25, (0.15, 0.45)  # shares of the way across, and along


def smile_fold(closeup: Closeup, landmarks: Tensor, own: Tensor, side: int) -> list[Piece]:
    """Faint ribbons that lie under the skin. As the smile grows past the photo's, they rise in turn and widen."""
    smile = shape_numbers("mouthSmile")[side]
    path = F.avg_pool1d(F.interpolate(landmarks[_PATHS[side], :2].T[None], _ROWS + 2, mode="linear"), 3, 1)[0].T
    outward = F.normalize(torch.gradient(path, dim=0)[0].flip(1) * torch.tensor([-1, 1]), dim=1) * (2 * side - 1)
    widths = _ACROSS_M[:, None] * torch.tensor(_WIDTHS)[:, None, None, None]
    points, offsets = closeup.skin_at((path[:, None] + outward[:, None] * widths).flatten(0, 1))
    narrow, wide = (points - torch.tensordot(own, offsets, 1)).chunk(2)
    offsets, wide_offsets = offsets.chunk(2, dim=1)
    offsets[smile] = wide + wide_offsets[smile] - narrow + _RISE_M

    along, across = torch.linspace(0, 1, 32)[:, None], torch.linspace(0, 1, 32)
    alpha = (smoothstep(across, 0, _DEEPEST) * smoothstep(across, 1, _DEEPEST)) ** 2
    alpha = _OPACITY * alpha * smoothstep(along, 0, _ENDS[0]) * smoothstep(along, 1, _ENDS[1])
    texture = shadow(_SHADE_OF_SKIN * closeup.skin_colour(points), alpha)
    return [Piece.grid(narrow - (own[smile] + start) * _RISE_M, offsets, texture) for start in _STARTS]
