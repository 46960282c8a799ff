"""Detail for what no view shows, from patches of the same material that one does.

They lie on the surface at their true size, so there is no seam, and those of hair go on the way that it was seen to.
"""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.reconstruction.combing import combed, strand_noise
from nerf_diffusion.reconstruction.patches import PIXEL_M, Cutter, Grain, Patches
from nerf_diffusion.reconstruction.sewing import sew, spaced
from nerf_diffusion.reconstruction.sight import Sight
from nerf_diffusion.reconstruction.waves import Waves
from nerf_diffusion.seeds import generator

GRAINS = (
    Grain(0.014, typical=0.35, strongest=3, usual=0.01),
    Grain(0.012, typical=0.5, strongest=10, usual=0.08),
    Grain(0.018, typical=0.45, strongest=3, usual=0.1, broadest_m=0.009, strands=True),
    Grain(0.028, typical=0.4, strongest=5, usual=0.02, finest_m=0.003, broadest_m=0.016),
    Grain(0.03, typical=0.35, strongest=5, usual=0.02, finest_m=0.003, broadest_m=0.016),
)
_SOURCES, _SITES, _LEAST_SOURCES = 300, 3000, 20
_NEARBY_M = 0.08  # a patch from this much further away is e times rarer
_DEEP_M = 0.025  # how far a patch reaches off its own plane
_FOLLOWED_M, _HABIT = 0.04, 0.004  # how far the seen flow is followed, and the weight of the usual one
_STEEPEST = 0.4  # the least cosine at which a strand's way into the picture is believed
_SHORT_M = (0.02, 0.008)  # the thicknesses over which hair loses its locks,
_JAW_M, _HANGING = -0.08, (0.2, 0.08)  # unless this share of it hangs below the jaw
_NOISE_SIZE, _UNSEEN_STRAIGHTNESS = (8, 96, 32), 0.6


@dataclass(frozen=True)
class Spots:
    """Places on a person, each [spot, channel]."""

    points: Tensor
    normals: Tensor
    thickness_m: Tensor  # how far it stands off the skull
    places: Tensor  # in the picture

    def some(self, among: Tensor, count: int, random: torch.Generator) -> "Spots":
        numbers = among.nonzero()[:, 0]
        picks = numbers[torch.randint(len(numbers), (count,), generator=random)]
        return Spots(self.points[picks], F.normalize(self.normals[picks]), self.thickness_m[picks], self.places[picks])


@dataclass(frozen=True)
class Quilt:
    """What `sewing.sew` takes."""

    centres: Tensor
    frames: Tensor
    chosen: Tensor
    patches: Tensor

    def sew(self, points: Tensor, wanted: Tensor, detail: Tensor) -> None:
        """Write log colour into `detail` [3, rows, columns] where it is `wanted`, at points [rows, columns, 3]."""
        sew(*(each.contiguous().numpy() for each in (points, wanted, *vars(self).values())), detail.numpy())


def _noise(grain: Grain, random: torch.Generator) -> Patches:
    """Of brightness alone, for a material that no view shows."""
    straightness = _UNSEEN_STRAIGHTNESS * grain.strands
    noise = grain.usual * strand_noise(_NOISE_SIZE, 2 * straightness, random)[None]
    return Patches(noise.expand(3, -1, -1, -1), torch.ones_like(noise), torch.arange(0), straightness)


def _along(normals: Tensor, ways: Tensor) -> Tensor:
    return F.normalize(ways - normals * (ways * normals).sum(1, keepdim=True))


def _shortness(sites: Spots) -> Tensor:
    hanging, sides = (sites.points[:, 1] < _JAW_M).float().mean(), smoothstep(sites.normals[:, 1:2], 1, 0.5)
    return smoothstep(sites.thickness_m, *_SHORT_M) * smoothstep(hanging, *_HANGING) * sides


class Quilter:
    def __init__(self, sight: Sight, crown_m: float) -> None:
        self.sight, self._crown, self._cutter = sight, torch.tensor([0, crown_m, 0]), Cutter(sight)
        self.waves = Waves(self._crown, *self._cutter.waves())

    def _flow(self, seen: Spots, sites: Spots, usual: Tensor) -> Tensor:
        """The way that strands run at the sites: as they were seen to nearby, and else the `usual` way."""
        ways, agreement = self._cutter.strands(seen.places)
        right, up, back = self.sight.view.camera.to_head[:3, :3].T
        ways = ways[:, :1] * right - ways[:, 1:] * up
        rise = (ways * seen.normals).sum(1) / (seen.normals @ back).clamp_min(_STEEPEST)
        ways = F.normalize(ways - back * rise[:, None])
        near = (1 + (torch.cdist(sites.points, seen.points) / _FOLLOWED_M).square()).reciprocal() ** 3 * agreement
        # A strand has no head or tail, so each counts by its cosine to the usual way.
        return _along(sites.normals, (near * (usual @ ways.T)) @ ways / len(ways) + _HABIT * usual)

    def quilt(self, material: int, spots: Spots, seen: Tensor, wanted: Tensor) -> Quilt:
        """For the `wanted` spots, from those that are `seen`."""
        grain, random = GRAINS[material], generator("quilt", material)
        sites = spots.some(wanted, _SITES, random)
        short = _shortness(sites) * grain.strands
        # All falls from the crown, and hair that is short or tied is also swept back over the ears.
        swept = F.pad(-short * sites.normals[:, :1].abs(), (2, 0))
        ways = _along(sites.normals, F.normalize(sites.points - self._crown) + swept)
        if seen.sum() < _LEAST_SOURCES:
            patches, cost = _noise(grain, random), torch.zeros(_SITES, _NOISE_SIZE[0])
        else:
            sources = spots.some(seen, _SOURCES, random)
            patches = self._cutter.cut(material, grain, sources.places, random)
            cost = torch.cdist(sites.points, sources.points[patches.picked]) / _NEARBY_M
            ways = self._flow(sources, sites, ways) if grain.strands else ways

        count, long, wide = patches.shown.shape[1:]
        reach_m = torch.tensor([long * (1 + patches.straightness**2) * PIXEL_M / 2, wide * PIXEL_M / 2, _DEEP_M])
        frames = torch.stack([ways, torch.linalg.cross(ways, sites.normals), sites.normals], dim=1) / reach_m[:, None]
        kept = torch.from_numpy(spaced(sites.points.numpy(), frames.numpy()))
        frames, cost = frames[kept], cost[kept]
        chosen = (cost + torch.empty_like(cost).exponential_(generator=random).log()).argmin(1)
        if grain.strands:
            frames[:, :2] *= torch.randint(2, (len(kept), 2, 1), generator=random) * 2 - 1
            chosen += count * short[kept, 0].bernoulli(generator=random).long()
        maps = combed(patches, random) if grain.strands else torch.cat([patches.detail, patches.shown])
        return Quilt(sites.points[kept], frames, chosen, maps.permute(1, 2, 3, 0).contiguous())
