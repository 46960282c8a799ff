"""Cut patches of a material's detail from a picture. Those of hair follow its strands, and come out straight."""

from dataclasses import dataclass

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, masked_blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.sight import Sight, remapped
from nerf_diffusion.reconstruction.view import WORK_SIZE
from nerf_diffusion.reconstruction.volume_network import MATERIALS

_SOURCE_SIZE = 2 * WORK_SIZE
PIXEL_M = SIDE_M / _SOURCE_SIZE
_KEPT, _STEPS, _PROBES = 24, 8, 7  # patches; steps along each half of one; places across one at which it is judged
_SHRINKS, _FILLED = (1, 0.7, 0.5, 0.3), 0.78  # patches shrink until a third of them hold this much of their material
_MARGIN, _FINE_M = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)), 0.0016
_PATTERNED = (0.11, 0.17)  # the contrasts that tell a plain surface from a pattern
_FARTHEST = 7  # in deviations, past which weights would be denormal and slow
_LOCK_PIXELS, _WAVY = (1.4, 5), (0.92, 0.8)
_LONGER = 4  # a patch of quite straight hair is longer than it is wide by this many widths
_OUTSIDE_COST, _ODD_COST, _CROSSING_COST = 14, 6, 10


@dataclass(frozen=True)
class Grain:
    """How a material's detail is taken."""

    reach_m: float  # from a patch's middle to its side, at most
    typical: float  # the quantile of roughness that patches are sought at: seams and creases lie above it
    strongest: float  # the limit on detail, in multiples of its usual size
    usual: float  # its size in log colour, for when no picture shows any
    finest_m: float = _FINE_M  # the deviation of the blur that a plain surface's detail is taken about
    broadest_m: float = 0  # what hair or a bold pattern adds to that
    strands: bool = False


@dataclass(frozen=True)
class Patches:
    detail: Tensor  # [3, patch, along, across]: log colour about its local mean
    shown: Tensor  # [1, patch, along, across]: where it is the material
    picked: Tensor  # [patch]: which of the places that were offered
    straightness: float  # of hair, from 0 to 1


def _blurring(count: int, sigma_m: float) -> Tensor:
    places = torch.arange(count) * PIXEL_M / sigma_m
    return F.softmax(-(places - places[:, None]).square().clamp_max(_FARTHEST**2) / 2, dim=1)


def blurred(maps: Tensor, along_m: float, across_m: float) -> Tensor:
    """Gaussian, for each of many small maps [..., along, across] on its own."""
    return _blurring(maps.shape[-2], along_m) @ maps @ _blurring(maps.shape[-1], across_m).T


def _about_mean(tone: Tensor, shown: Tensor, sigma_m: float) -> Tensor:
    smooth = blurred(torch.cat([tone * shown, shown]), sigma_m, sigma_m)
    return (tone - smooth[:-1] / (smooth[-1:] + 1e-6)) * shown


def sizes(detail: Tensor, shown: Tensor) -> Tensor:
    """The mean size of each patch's detail."""
    return detail.abs().mean(0).sum((1, 2)) / (shown[0].sum((1, 2)) + 1) + 1e-6


def _everywhere(detail: Tensor, shown: Tensor) -> Tensor:
    """The median size of detail, which tells a weave or a print from a seam or a brim."""
    return detail[1, :, ::2, ::2][shown[0, :, ::2, ::2] >= shown.max() / 2].abs().median() + 1e-6


def hue_of(detail: Tensor) -> Tensor:
    """How each channel goes with the brightness: [3, 1, 1, 1]."""
    brightness = detail.mean(0)
    return ((detail * brightness).sum((1, 2, 3), keepdim=True) + 1e-6) / (brightness.square().sum() + 1e-6)


def _is_pattern(tone: Tensor, shown: Tensor, broadest_m: float) -> float:
    """From 0 to 1. Folds are broad and of one hue, where a pattern is bold or of several."""
    colour = tone.exp() * shown
    colour *= shown.sum() / (colour.sum((1, 2, 3)).max() + 1e-6)  # a logarithm would make much of a faint channel
    fine, broad = _about_mean(colour, shown, _FINE_M), _about_mean(colour, shown, broadest_m)
    contrast = _everywhere(fine, shown) / 2 + 3 * sizes(broad - hue_of(broad) * broad.mean(0), shown).median()
    return float(smoothstep(contrast, *_PATTERNED))


def _ribbons(spines: Tensor, reach_m: float, size: tuple[int, int]) -> Tensor:
    """Places along and across each spine, one ribbon below the other: [spine * along, across, 2]."""
    x, y = F.normalize(torch.gradient(spines, dim=2)[0]).unbind(1)
    lines = F.interpolate(torch.cat([spines, torch.stack([y, -x], 1)], 1), size[0], mode="linear", align_corners=True)
    middle, sideways = lines.transpose(1, 2).flatten(0, 1)[:, None].chunk(2, dim=-1)
    return middle + sideways * torch.linspace(-reach_m, reach_m, size[1])[:, None] / SIDE_M


class Cutter:
    def __init__(self, sight: Sight) -> None:
        self.sight = sight
        self.tone = log_colour(resize(sight.view.observation.colour, _SOURCE_SIZE))
        across, down = (torch.from_numpy(cv2.Scharr(self.tone[1].numpy(), -1, *order)) for order in ((1, 0), (0, 1)))
        structure = torch.stack([down * down - across * across, -2 * across * down, across * across + down * down])
        structure = F.avg_pool2d(structure, 2)
        self._roughness = blur(structure[2:], 1)
        # An outline is no strand.
        hair = self._region(MATERIALS.index("hair"))
        flow, weight = blur(
            F.avg_pool2d(torch.cat([structure[:2] / (self._roughness + 1e-4), hair]) * hair, 2), 2
        ).split(2)
        self._flow, self._hair = flow / (weight + 1e-3), F.avg_pool2d(hair, 2)

    def _region(self, material: int) -> Tensor:
        materials = self.sight.view.masks.materials
        own = materials[3:].sum(0) if material >= 3 else materials[material]  # a scarf is labelled either way
        inside = (own * self.sight.person[0] > 0.5).float()
        return torch.from_numpy(cv2.erode(inside.numpy(), _MARGIN))[None]

    def strands(self, places: Tensor) -> tuple[Tensor, Tensor]:
        """Which way they run in the picture [place, 2], and how well they agree, from 0 to 1."""
        cosine, sine = at(self._flow, places)
        angle = torch.atan2(sine, cosine) / 2
        return torch.stack([angle.cos(), angle.sin()], dim=1), torch.hypot(cosine, sine)

    def waves(self) -> tuple[float, float]:
        """How wavy the hair is, from 0 to 1, and the deviation of the log brightness of whole locks."""
        maps = torch.cat([self._flow, F.avg_pool2d(self.tone[1:2], 4)])
        near, far = (masked_blur(maps, self._hair, sigma) for sigma in _LOCK_PIXELS)
        weight = self._hair[0] / (self._hair.sum() + 1)
        kept, whole = ((torch.hypot(*each[:2]) * weight).sum() for each in (far, self._flow))
        return float(smoothstep((kept + 1e-6) / (whole + 1e-6), *_WAVY)), float(((near - far)[2].abs() * weight).sum())

    def _spines(self, places: Tensor, reach_m: float, strands: bool) -> Tensor:
        """The middle line of a patch about each place: [place, 2, step]."""
        first = self.strands(places)[0] if strands else torch.tensor([0.0, 1]).expand_as(places)
        heading, line = torch.cat([-first, first]), [places.repeat(2, 1)]
        for _ in range(_STEPS):
            line.append(line[-1] + heading * reach_m / SIDE_M / _STEPS)
            if strands:
                way, agreement = self.strands(line[-1])
                heading = F.normalize(heading + way * (way * heading).sum(1, keepdim=True) * agreement[:, None])
        back, forth = torch.stack(line, dim=-1).chunk(2)
        return torch.cat([back.flip(-1), forth[..., 1:]], dim=-1)

    def _crossing(self, probes: Tensor) -> Tensor:
        """From -1 where strands run along a ribbon [ribbon, along, across, 2] to 1 where they run across it."""
        x, y = F.normalize(torch.gradient(probes, dim=1)[0], dim=-1).unbind(-1)
        cosine, sine = remapped(self._flow, probes.flatten(0, 1)).view(2, *x.shape)
        return -(cosine * (x * x - y * y) + sine * 2 * x * y).mean((1, 2))

    def cut(self, material: int, grain: Grain, places: Tensor, random: torch.Generator) -> Patches:
        """The best of those about `places`: well inside the material, and where no button or seam stands out."""
        region, straightness = self._region(material), grain.strands * float(self.strands(places)[1].median())
        for shrink in _SHRINKS:
            wide_m = grain.reach_m * shrink
            long_m = wide_m * (1 + _LONGER * straightness)
            spines = self._spines(places, long_m, grain.strands)
            probes = _ribbons(spines, wide_m, (_STEPS, _PROBES))
            shown = remapped(region, probes).view(len(places), -1)
            if shown.mean(1).quantile(2 / 3) > _FILLED:
                break
        roughness = remapped(self._roughness, probes).view_as(shown)
        shares = shown / (shown.sum(1, keepdim=True) + 1e-6)
        logs, roughness = (roughness + 1e-4).log() / 2, ((roughness * shares).sum(1) + 1e-4).log() / 2
        unevenness = (roughness - (logs * shares).sum(1)).abs()
        typical = roughness[shown.mean(1) >= shown.mean(1).median()].quantile(grain.typical)
        cost = _ODD_COST * ((roughness - typical).abs() + unevenness) - _OUTSIDE_COST * shown.mean(1)
        cost += _CROSSING_COST * grain.strands * self._crossing(probes.unflatten(0, (-1, _STEPS)))
        picked = (cost + torch.empty_like(cost).exponential_(generator=random).log()).argsort()[:_KEPT]

        size = (round(2 * long_m / PIXEL_M), round(2 * wide_m / PIXEL_M))
        pixels = _ribbons(spines[picked], wide_m, size)
        tone, shown = (remapped(each, pixels).unflatten(1, (-1, size[0])) for each in (self.tone, region))
        broad = grain.strands or (grain.broadest_m and _is_pattern(tone, shown, grain.broadest_m))
        detail = _about_mean(tone, shown, grain.finest_m + grain.broadest_m * broad)
        # The edge of a collar is no part of plain cloth, and no patch may be much bolder than the rest.
        own = sizes(detail, shown)
        detail *= (own.median() / own).clamp_max(1).sqrt()[:, None, None]
        limit = grain.strongest * _everywhere(detail, shown).div(2).lerp(own.median(), float(broad))
        excess = detail.abs().mean(0) / limit
        return Patches(detail * excess.square_().square_().add_(1).rsqrt_().sqrt_(), shown, picked, straightness)
