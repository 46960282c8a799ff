"""Means of portraits that wear like garments, lined up by optical flow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

import cv2
import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, fill, masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.priors.compact.measures import roughness
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, grid_mm
from recipes.observations import Cutout
from recipes.people.clusters import clusters

CHEST_ROWS = slice(LAYOUT_SIZE // 2, None)
FEWEST = 5
_THROAT_M = torch.tensor([[0, -0.11, 0.0]])
_MOST_SHIFT = 14  # pixels of the layout
_LAPEL_MM = 75  # from the middle, beyond which all cloth is the outer layer
_ROUNDS, _FLOW_BLUR, _OWN_SIDE = 4, 2.5, 0.7
_FOLD_BANDS, _AGREED = (1.3, 3, 8), 1.6  # pixels of the layout; the gain of what all the wearers share
_PLAIN_CLOTH = 0.045  # the fine contrast of cloth that has no pattern


@dataclass(frozen=True)
class Chest(Channels):
    """The lower half of the layout. All but `known` are continued where they were not seen."""

    known: Annotated[Tensor, Stored()]
    matte: Annotated[Tensor, Stored()]
    cloth: Annotated[Tensor, Stored()]
    lower: Annotated[Tensor, Stored()]  # the share of the cloth that is the layer under a jacket
    folds: Annotated[Tensor, Stored()]
    neck: Annotated[Tensor, Stored()]
    roughness: Annotated[Tensor, Stored(2)]


def _layers(tone: Tensor, cloth: Tensor) -> Tensor:
    """The share of the cloth that is not the colour of the shoulders."""
    x, inside = grid_mm(LAYOUT_SIZE)[0], cloth[0] > 0.5
    group = clusters(blur(tone, 1)[:, inside].T, 2, 1)
    outer = int(group[x.expand_as(inside)[inside].abs() > _LAPEL_MM].float().mean().round())
    return blur(torch.zeros_like(cloth).masked_scatter(inside, (group != outer).float()) * (x.abs() < _LAPEL_MM), 1)


def _outline_picture(chest: Chest) -> Tensor:
    """What the flow follows: background, cloth, a lower layer and skin in four greys, with the folds' edges."""
    edges = chest.folds - blur(chest.folds, 6)
    edges = edges / weighted_mean(edges.square(), chest.cloth * chest.known + 1e-6).sqrt()
    return chest.matte * torch.lerp(
        torch.tensor(0.95), 0.4 + 0.25 * chest.lower + 0.25 * (edges / 2).tanh(), chest.cloth
    )


def _centred(packed: Tensor) -> Tensor:
    """Moved sideways to where it is most like its mirror image."""
    chest, columns = Chest.unpack(packed), torch.arange(LAYOUT_SIZE)
    picture = blur(_outline_picture(chest), 2)
    orders = [(columns + shift).clamp(0, LAYOUT_SIZE - 1) for shift in range(-_MOST_SHIFT, _MOST_SHIFT + 1)]

    def unevenness(order: Tensor) -> float:
        moved, known = picture[..., order], chest.known[..., order] * (grid_mm(LAYOUT_SIZE)[0].abs() < 90)
        return float(weighted_mean((moved - moved.flip(-1)).abs(), known * known.flip(-1) + 1e-6))

    return packed[..., min(orders, key=unevenness)]


def measured(seen: Cutout, layered: bool) -> tuple[Tensor, Tensor]:
    """A packed `Chest`, and the log colours [2, 3] of the outer layer and the lower one."""
    steps = (torch.arange(SKETCH_SIZE) + 0.5) / SKETCH_SIZE
    shift = (seen.camera.project(_THROAT_M) - FRONT.project(_THROAT_M))[0, :2]
    places = torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=-1) + shift
    shown = seen.known * (1 - seen.hair * seen.matte)
    maps = sample_image(torch.cat([seen.colour, seen.matte, seen.cloth, shown]), places, "zeros")
    fine = log_colour(maps[:3])
    rough = resize(roughness(fine, smoothstep(maps[3:].prod(0, keepdim=True), 0.8, 1)), LAYOUT_SIZE)[:, CHEST_ROWS]
    face = polygon(seen.camera.project(seen.landmarks[anatomy.OVAL])[:, :2] - shift, LAYOUT_SIZE)[None, CHEST_ROWS]
    tone, matte, cloth, known = resize(torch.cat([fine, maps[3:]]), LAYOUT_SIZE)[:, CHEST_ROWS].split([3, 1, 1, 1])
    known = smoothstep(blur(known, 1), 0.8, 1)
    solid = known * smoothstep(matte, 0.8, 1)
    dressed, bare = solid * smoothstep(cloth, 0.7, 1) * ~face, solid * smoothstep(cloth, 0.3, 0)
    lower = _layers(tone, dressed) if layered else torch.zeros_like(cloth)
    colours = torch.stack([weighted_mean(tone, dressed * (each + 1e-6)) for each in (1 - lower, lower)])
    brightness = tone.mean(0, keepdim=True)
    folds = (brightness - torch.lerp(colours[0].mean(), colours[1].mean(), lower)).clamp(-1, 1)
    # A pattern would show in the mean as blotches.
    contrast = weighted_mean((folds - masked_blur(folds, dressed + 1e-6, 2)).abs(), dressed)
    folds = folds * (_PLAIN_CLOTH / contrast).clamp_max(1)
    neck = (brightness - weighted_mean(brightness, bare * face)).clamp(-1, 1)
    chest = Chest(
        known,
        fill(matte, known),
        fill(cloth * ~face, solid),
        fill(lower, dressed),
        fill(folds, dressed),
        fill(neck, bare * ~face + 1e-6),
        rough,
    )
    return _centred(chest.pack()), colours


def _registered(packed: Tensor, target: Tensor) -> Tensor:
    chest = Chest.unpack(packed)
    pair = [(255 * each[0].clamp(0, 1)).byte().numpy() for each in (target, _outline_picture(chest))]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    moves = cv2.GaussianBlur(finder.calc(*pair, None), (0, 0), _FLOW_BLUR)  # type: ignore[call-overload]
    pixels = np.indices(target.shape[1:], np.float32)[::-1].transpose(1, 2, 0) + moves
    return sample_image(packed, (torch.from_numpy(pixels) + 0.5) / LAYOUT_SIZE)


def _mean(chests: Sequence[Tensor]) -> Tensor:
    stacked = torch.stack(list(chests))
    weights = stacked[:, :1] + 0.05
    return (stacked * weights).sum(0) / weights.sum(0)


def completed(chests: Sequence[Tensor]) -> list[Tensor]:
    """What hair or the photo's edge hides is taken from all the others."""
    usual = _mean([*chests, *(each.flip(-1) for each in chests)])
    return [torch.cat([each[:1], usual.lerp(each, blur(each[:1], 1))[1:]]) for each in chests]


def groups(chests: Tensor) -> Tensor:
    """Which of one garment's wearers are alike."""
    pictures = torch.stack([resize(_outline_picture(Chest.unpack(each)), (16, 32)) for each in chests])
    return clusters((pictures + pictures.flip(-1))[..., 4:, 6:16].flatten(1), len(chests) // FEWEST, FEWEST)


def _shared(folds: Tensor, weight: Tensor) -> Tensor:
    """The mean of folds [wearer, rows, columns]. Each band of detail is kept as far as it stands out from chance."""
    levels = [masked_blur(folds, weight, sigma) for sigma in _FOLD_BANDS]
    shared = levels[-1].mean(0, keepdim=True)
    for sigma, fine, coarse in zip(_FOLD_BANDS, levels, levels[1:], strict=False):
        band = fine - coarse
        mean = band.mean(0, keepdim=True)
        signal, chance = blur(torch.cat([mean.square(), band.var(0, keepdim=True) / len(band)]), 2 * sigma)
        shared = shared + _AGREED * mean * (1 - chance / (signal + 1e-8)).relu()
    return shared


def mean_chest(chests: Tensor) -> Chest:
    """Its outlines are even, and its folds are not quite."""
    both = [*chests, *(each.flip(-1) for each in chests)]
    even = _mean(both)
    for _ in range(_ROUNDS):
        target = _outline_picture(Chest.unpack(even))
        moved = [_registered(each, target) for each in both]
        even = _mean(moved)
        even = (even + even.flip(-1)) / 2
    mean = Chest.unpack(even)
    folds = Chest.unpack(torch.stack(moved)).folds[:, 0].chunk(2)
    return replace(mean, folds=_shared(folds[1].lerp(folds[0], _OWN_SIDE), mean.cloth * mean.matte + 1e-6))
