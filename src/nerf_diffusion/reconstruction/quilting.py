"""Fine detail for what no view shows, quilted from patches of the same material that one does.

It is of brightness alone, so it invents no colour. A quilt goes once round the person, so it has no seam
behind, and its columns run down from the crown, as hair does.
"""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, enlarged, luminance, masked_blur, resize
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.sight import Sight, remapped
from nerf_diffusion.reconstruction.view import WORK_SIZE, distance_m
from nerf_diffusion.seeds import generator

_SOURCE_SIZE = 2 * WORK_SIZE
_TEXEL_M = SIDE_M / _SOURCE_SIZE
_STRIDE, _CELLS = (36, 18), (22, 56)  # texels and patches, down and around
_SIZE = (_STRIDE[0] * _CELLS[0], _STRIDE[1] * _CELLS[1])
_CANDIDATES, _STRONGEST = 500, 3
_NEARBY_M, _DEEP_M, _MARGIN_M = 0.06, 0.014, 0.002
_LEAST_SOURCES = 60
_NOISE_TILES, _NOISE_SHARE = 4, 0.05  # noise counts as much as a patch of this weight squared
_STRAND_TEXELS = 14  # the deviation of the blur that combs straight hair


@dataclass(frozen=True)
class Grain:
    """How a material's detail is taken."""

    widest_m: float
    usual: float  # the mean size of its detail, for when no picture shows any
    strands: bool = False  # whether it has a direction, which is turned downward
    typical: float = 0.3  # the quantile of roughness that patches are sought at: seams and creases lie above it


GRAINS = (
    Grain(0.0018, 0.01, typical=0.25),
    Grain(0.003, 0.08),
    Grain(0.009, 0.1, strands=True, typical=0.45),
    Grain(0.002, 0.02, typical=0.2),
    Grain(0.0025, 0.02, typical=0.2),
)


def quilt_places(points: Tensor, crown_m: float) -> Tensor:
    """Points [3, ...] to their places around and down a quilt, from 0 to 1."""
    x, y, z = points
    down = (x * x + z * z + (crown_m - y).square()).sqrt() / (_SIZE[0] * _TEXEL_M)
    around = torch.from_numpy(np.arctan2(x.numpy(), z.numpy())) / math.tau + 0.5
    return torch.stack([around, down.clamp_max(1 - 1 / _SIZE[0])], dim=-1)


def _cell_centres(points: Tensor, crown_m: float) -> tuple[Tensor, Tensor]:
    """The patches that points [point, 3] need, and where on the person each is."""
    around, down = (quilt_places(points.T, crown_m) * torch.tensor(_CELLS[::-1])).long().T
    sums = torch.zeros(*_CELLS, 4).index_put_(
        (down, around % _CELLS[1]), F.pad(points, (0, 1), value=1), accumulate=True
    )
    # A patch is centred on a corner of the cells, and covers four.
    sums = F.pad(sums, (0, 0, 0, 0, 0, 1)) + F.pad(sums, (0, 0, 0, 0, 1, 0))
    sums = (sums + sums.roll(1, 1)).flatten(0, 1)
    needed = sums[:, 3].nonzero()[:, 0]
    return needed, sums[needed, :3] / sums[needed, 3:]


def _combed(quilt: Tensor, texels: float) -> Tensor:
    """Blurred downward, and as strong as before."""
    blurred = torch.from_numpy(cv2.GaussianBlur(quilt.numpy(), (1, 0), 0, sigmaY=texels))
    return blurred.mul_(quilt.abs().mean() / (blurred.abs().mean() + 1e-9))


@cache
def _noise(strands: bool) -> Tensor:
    """Of mean size 1."""
    white = torch.randn(1, *(side // _NOISE_TILES for side in _SIZE), generator=generator("quilt"))
    tile = _combed((white + 2 * blur(white, 2))[0], _STRAND_TEXELS if strands else 1)
    return (torch.cat([tile, tile.flip(0)]) / tile.abs().mean()).repeat(_NOISE_TILES // 2, _NOISE_TILES)


class Quilter:
    def __init__(self, sight: Sight, crown_m: float) -> None:
        self.sight, self.crown_m = sight, crown_m
        self.tone = log_colour(resize(luminance(sight.view.observation.colour), _SOURCE_SIZE))

    def _detail(self, region: Tensor, widest_m: float) -> Tensor:
        """What is left of the log brightness about its local mean, and the region: [2, size, size]."""
        smooth = masked_blur(F.avg_pool2d(self.tone, 2), region, widest_m * WORK_SIZE / SIDE_M)
        smooth, region = enlarged(torch.cat([smooth, region]), self.tone.shape[1:]).split(1)
        return torch.cat([(self.tone - smooth).mul_(region), region])

    def quilt(self, material: int, seen: Tensor, places: Tensor, wanted: Tensor) -> Tensor:
        """Log brightness [rows, columns] for the `wanted` points, from the `seen` ones, at `places` in the picture."""
        grain, random = GRAINS[material], generator("quilt", material)
        if len(seen) < _LEAST_SOURCES or not len(wanted):
            return grain.usual * _noise(grain.strands)
        picks = torch.randint(len(seen), (_CANDIDATES,), generator=random)
        seen, places = seen[picks], places[picks]
        inside_m = -distance_m(self.sight.view.masks.materials[material] * self.sight.person)
        depth = at(inside_m, places)[0]
        # A narrow band, such as cropped hair, shows no broad detail but its own edges.
        detail = self._detail((inside_m > _MARGIN_M).float(), float((depth.mean() / 2).clamp(_TEXEL_M, grain.widest_m)))
        down, across = torch.gradient(detail[0])
        structure = [across**2 - down**2, 2 * across * down, across**2 + down**2, detail[0].abs(), detail[1]]
        cosine, sine, slope, energy, share = at(blur(F.avg_pool2d(torch.stack(structure), 8), 2), places)
        energy = (energy / (share + 1e-4) + 1e-4).log()

        # A patch comes from nearby, from well inside its region, and from where nothing stands out, such as a button.
        typical = energy.quantile(grain.typical)
        cells, centres = _cell_centres(wanted, self.crown_m)
        cost = (
            torch.cdist(centres, seen) / _NEARBY_M - 3 * (depth / _DEEP_M).clamp_max(1) + 4 * (energy - typical).abs()
        )
        chosen = (cost + torch.empty_like(cost).exponential_(generator=random).log()).argmin(1)
        angle = (torch.atan2(sine, cosine)[chosen] / 2 * grain.strands)[:, None, None]
        y, x = ((torch.arange(2 * count) - count) / _SOURCE_SIZE for count in _STRIDE)
        turned = torch.stack(
            [x * angle.cos() - y[:, None] * angle.sin(), x * angle.sin() + y[:, None] * angle.cos()], -1
        )
        patches = remapped(detail, (places[chosen, None, None] + turned).flatten(1, 2)).unflatten(2, turned.shape[1:3])
        # A median knows weave and pattern, which are everywhere, from folds and lettering.
        usual = float(at(detail[:1], places).abs().median()) + 1e-4
        limit = _STRONGEST * usual
        patches[0] = (patches[0] / limit).tanh_() * limit
        sums, weights = _sewn(patches, cells)
        # Noise fills what the patches leave bare, and the contrast stays even.
        quilt = sums.add_(_noise(False), alpha=usual * _NOISE_SHARE**0.5) * (weights + _NOISE_SHARE).rsqrt()
        straightness = float((torch.hypot(cosine, sine) / (slope + 1e-9)).median())
        return _combed(quilt, _STRAND_TEXELS * straightness**2 + 1e-4) if grain.strands else quilt


def _sewn(patches: Tensor, cells: Tensor) -> Tensor:
    """Overlap patches and their masks [2, patch, height, width]: their sum, and that of their weights' squares."""
    (tall, wide), (rows, columns) = _STRIDE, _CELLS
    down, across = (((torch.arange(2 * count) + 0.5) / count * math.pi / 2).sin() ** 2 for count in _STRIDE)
    patches = patches * (down[:, None] * across)
    patches[1].square_()
    sums = torch.zeros(2, (rows + 2) * columns, tall, wide)
    for lower in range(2):
        for later in range(2):
            target = (cells // columns + lower) * columns + (cells + later - 1) % columns
            sums[:, target] += patches[:, :, lower * tall : (lower + 1) * tall, later * wide : (later + 1) * wide]
    return sums.view(2, rows + 2, columns, tall, wide)[:, 1:-1].transpose(2, 3).reshape(2, *_SIZE)
