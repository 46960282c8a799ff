"""All that the decoder sees of what it is to draw: the colour of each part, blurred. Maps are batched."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.hair_decoder.layout import Layout
from nerf_diffusion.imaging.maps import smoothstep

CELL_PX = 4
"""The side of a layout's cell."""
_EDGE_MM, _SHADOW_MM = 3, 9
_FAR, _FARTHER = 0.02, 4  # the weight of a blur so many times as wide, which fills gaps


def blurred(maps: Tensor, sigmas: Tensor) -> Tensor:
    """Each picture by its own Gaussian, cut off at the edges."""

    def weights(length: int) -> Tensor:
        steps = torch.arange(length, device=maps.device)
        return (-(((steps - steps[:, None]) / sigmas.view(-1, 1, 1, 1)) ** 2) / 2).softmax(-1)

    return weights(maps.shape[2]) @ maps @ weights(maps.shape[3]).mT


def _local_mean(maps: Tensor, weight: Tensor, sigmas: Tensor) -> Tensor:
    sums = torch.cat([maps, torch.ones_like(weight)], dim=1) * (weight + 1e-6)
    sums = blurred(sums, sigmas) + _FAR * blurred(sums, _FARTHER * sigmas)
    return sums[:, :-1] / sums[:, -1:]


def at_pixels(cells: Tensor) -> Tensor:
    return F.interpolate(cells, scale_factor=CELL_PX, mode="bilinear")


def sketched(tone: Tensor, layout: Layout, hair_px: Tensor, rest_px: Tensor) -> Tensor:
    """Log colour in cells, with each picture's blur for hair and for the rest. The hair's shadow is left out."""
    cells, inside = F.avg_pool2d(tone, CELL_PX), smoothstep(layout.depth, 0, _EDGE_MM)
    bare = inside * smoothstep(layout.hair_depth, 0, -_SHADOW_MM) ** 4
    on_skin = smoothstep(layout.cloth_depth, 0, -_EDGE_MM) * (1 - layout.features)
    hair = _local_mean(cells, inside * smoothstep(layout.hair_depth, 0, _EDGE_MM), hair_px / CELL_PX)
    cloth = _local_mean(cells, bare * smoothstep(layout.cloth_depth, 0, _EDGE_MM), rest_px / CELL_PX)
    skin = _local_mean(cells, bare * on_skin, rest_px / CELL_PX)
    # At the person's outline, each part goes on outward.
    depths = torch.cat([layout.cloth_depth, layout.hair_depth], dim=1) + (_EDGE_MM - layout.depth).relu()
    clothed, hairy = smoothstep(depths, -_EDGE_MM, _EDGE_MM).split(1, dim=1)
    return skin.lerp(cloth, clothed).lerp(hair, hairy)
