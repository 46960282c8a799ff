"""A picture as cells of 4 by 4 pixels: each cell's mean colour and its five coarsest cosines of brightness."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

CELL, CELL_CHANNELS = 4, 8
_COLOUR_GAIN, _DETAIL_GAIN = 3.0, 6.0


def _cosines(like: Tensor) -> Tensor:
    """[5, 1, 4, 4], each with a mean square of 1."""
    places = (torch.arange(CELL).to(like) + 0.5) * math.pi / CELL
    waves = [torch.ones_like(places), math.sqrt(2) * places.cos(), math.sqrt(2) * (2 * places).cos()]
    return torch.stack(
        [waves[down][:, None] * waves[across] for down, across in ((0, 1), (1, 0), (1, 1), (0, 2), (2, 0))]
    )[:, None]


def to_cells(colour: Tensor) -> Tensor:
    """[view, 3, size, size] to [view, 8, size / 4, size / 4], of about unit size."""
    detail = F.conv2d(colour.mean(1, keepdim=True), _cosines(colour), stride=CELL) / CELL**2
    return torch.cat([(F.avg_pool2d(colour, CELL) - 0.5) * _COLOUR_GAIN, detail * _DETAIL_GAIN], dim=1)


def cell_colour(cells: Tensor) -> Tensor:
    return cells[:, :3] / _COLOUR_GAIN + 0.5


def from_cells(cells: Tensor) -> Tensor:
    smooth = F.interpolate(cell_colour(cells), scale_factor=CELL, mode="bicubic")
    # Interpolation guesses the cosines that are not stored; those that are replace its guesses.
    missing = (cells[:, 3:] - to_cells(smooth)[:, 3:]) / _DETAIL_GAIN
    return smooth + F.conv_transpose2d(missing, _cosines(cells), stride=CELL)
