"""Fine detail for what no view shows, quilted from patches of the same material that one does.

A quilt goes once round the person, so it has no seam behind, and its columns run down from the crown, as hair does.
"""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, resize, sample_image
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.canvas import enlarged
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.sight import Sight
from nerf_diffusion.reconstruction.view import WORK_SIZE, distance_m
from nerf_diffusion.seeds import generator

_SOURCE_SIZE = 2 * WORK_SIZE
_TEXEL_M = SIDE_M / _SOURCE_SIZE
_STRIDE, _CELLS = (36, 18), (22, 56)  # texels and patches, down and around
_SIZE = (_STRIDE[0] * _CELLS[0], _STRIDE[1] * _CELLS[1])
_CANDIDATES, _STRONGEST = 500, 3
_NEARBY_M, _DEEP_M = 0.06, 0.014


@dataclass(frozen=True)
class Grain:
    """How a material's detail is taken."""

    widest_m: float
    strands: bool = False  # whether it has a direction, which is turned downward
    typical: float = 0.3  # the quantile of roughness that patches are sought at: seams and creases lie above it


GRAINS = (
    Grain(0.0018, typical=0.4),
    Grain(0.003),
    Grain(0.011, strands=True, typical=0.55),
    Grain(0.005),
    Grain(0.004),
)


def quilt_places(points: Tensor, crown_m: float) -> Tensor:
    """Points [3, ...] to their places around and down a quilt, from 0 to 1."""
    x, y, z = points
    down = (x * x + z * z + (crown_m - y).square()).sqrt() / (_SIZE[0] * _TEXEL_M)
    return torch.stack([torch.atan2(x, z) / math.tau + 0.5, down.clamp_max(0.999)], dim=-1)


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


class Quilter:
    def __init__(self, sight: Sight, crown_m: float) -> None:
        self.sight, self.crown_m = sight, crown_m
        self.tone = log_colour(resize(sight.view.observation.colour, _SOURCE_SIZE))

    def _detail(self, region: Tensor, grain: Grain) -> Tensor:
        """What is left of the log colour about its local mean, and the region: [4, size, size]."""
        smooth = masked_blur(self.sight.tone, region, grain.widest_m * WORK_SIZE / SIDE_M)
        smooth, region = enlarged(torch.cat([smooth, region]), self.tone.shape[1:]).split([3, 1])
        return torch.cat([(self.tone - smooth).tanh_().mul_(region), region])

    def quilt(self, material: int, seen: Tensor, places: Tensor, wanted: Tensor) -> Tensor:
        """Log colour [3, rows, columns] for the `wanted` points, from the `seen` ones, at `places` in the picture."""
        grain, random = GRAINS[material], generator("quilt", material)
        region = ((self.sight.view.masks.materials[material] * self.sight.person) > 0.8).float()
        detail = self._detail(region, grain)
        down, across = torch.gradient(luminance(detail)[0])
        structure = torch.stack([across**2 - down**2, 2 * across * down, luminance(detail)[0].abs(), detail[3]])
        picks = torch.randint(len(seen), (_CANDIDATES,), generator=random)
        seen, places = seen[picks], places[picks]
        cosine, sine, energy, share = at(blur(F.avg_pool2d(structure, 8), 1.5), places)
        energy, depth = (energy / (share + 1e-4) + 1e-4).log(), at(-distance_m(region), places)[0]

        # A patch comes from nearby, from well inside its region, and from where nothing stands out, such as a button.
        typical = energy.quantile(grain.typical)
        cells, centres = _cell_centres(wanted, self.crown_m)
        apart = torch.cdist(centres, seen) / _NEARBY_M
        cost = apart - 3 * (depth / _DEEP_M).clamp_max(1) + 4 * (energy - typical).abs()
        chosen = (cost + torch.empty_like(cost).exponential_(generator=random).log()).argmin(1)
        far = (apart.gather(1, chosen[:, None])[:, 0] - 0.5).clamp(0, 1)
        angle = (torch.atan2(sine, cosine)[chosen] / 2 * far * grain.strands)[:, None, None]
        y, x = ((torch.arange(2 * count) - count) / _SOURCE_SIZE for count in _STRIDE)
        turned = torch.stack(
            [x * angle.cos() - y[:, None] * angle.sin(), x * angle.sin() + y[:, None] * angle.cos()], -1
        )
        patches = sample_image(detail, (places[chosen, None, None] + turned).flatten(0, 1)).unflatten(
            1, (len(cells), -1)
        )
        limit = _STRONGEST * typical.exp()
        patches[:3] = (patches[:3] / limit).tanh_() * limit
        return _sewn(patches, cells)


def _sewn(patches: Tensor, cells: Tensor) -> Tensor:
    """Overlap patches [4, patch, height, width], whose last channel is their mask, and keep their contrast even."""
    (tall, wide), (rows, columns) = _STRIDE, _CELLS
    down, across = (((torch.arange(2 * count) + 0.5) / count * math.pi / 2).sin() ** 2 for count in _STRIDE)
    patches = patches * (down[:, None] * across)
    patches[3].square_()
    sums = torch.zeros(4, (rows + 2) * columns, tall, wide)
    for lower in range(2):
        for later in range(2):
            target = (cells // columns + lower) * columns + (cells + later - 1) % columns
            sums.index_add_(
                1, target, patches[:, :, lower * tall : (lower + 1) * tall, later * wide : (later + 1) * wide]
            )
    sums = sums.view(4, rows + 2, columns, tall, wide)[:, 1:-1].transpose(2, 3).reshape(4, *_SIZE)
    return sums[:3] * (sums[3:] + 0.003).rsqrt()
