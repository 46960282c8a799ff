"""Between a front portrait and the same portrait on the average face, where the portrait model works."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize, sample_image
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M

_SCALES, _SLACK, _GRID = {0.04: 1.0, 0.12: 1.0}, 0.02, 64  # lengths are portrait widths


@dataclass(frozen=True)
class MapWindow:
    """A square of the aligned portrait, as a map holds it."""

    side_m: float
    down_m: float  # from the middle of the head to its own
    size: int

    def places(self) -> Tensor:
        """Where its pixels lie in the portrait [size, size, 2]."""
        steps = ((torch.arange(self.size) + 0.5) / self.size - 0.5) * self.side_m
        return torch.stack(torch.meshgrid(steps, steps + self.down_m, indexing="xy"), dim=-1) / PORTRAIT_SIDE_M + 0.5

    def sample(self, maps: Tensor, places: Tensor) -> Tensor:
        """Its maps at places in the portrait [rows, columns, 2]."""
        within = ((places - 0.5) * PORTRAIT_SIDE_M - torch.tensor([0, self.down_m])) / self.side_m + 0.5
        return sample_image(maps, within, mode="bicubic")


class Morph:
    """Moves places in a portrait so that one set of projected landmarks [468, 2 or more] lands on another."""

    def __init__(self, source: Tensor, target: Tensor) -> None:
        sites, ends = (each[anatomy.KEYPOINTS, :2] for each in (source, target))
        grid = MapWindow(PORTRAIT_SIDE_M, 0, _GRID).places()
        self._moves = resize(interpolate(sites, ends - sites, grid, _SCALES, _SLACK).permute(2, 0, 1), 4 * _GRID)

    def __call__(self, places: Tensor) -> Tensor:
        return places[..., :2] + sample_image(self._moves, places).permute(1, 2, 0)
