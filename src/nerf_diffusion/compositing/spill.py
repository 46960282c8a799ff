"""Carry a change of colour on to where the head's meshes do not reach: stray hair, its ends, sleeves and arms."""

import math
from functools import reduce

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter

from nerf_diffusion.compositing.window import Window
from nerf_diffusion.perception.placement import Placement

_PARTS = ("skin", "ears", "beard", "hair", "clothes")
_SURE = 0.9
_LAB_BIN, _LAB_BINS = np.array([16, 4, 4], np.uint8), (16, 64, 64)
_RARE = 1e-4  # a colour that is less common in a part says little
_NOTICED, _NEW_COLOUR = 3 / 255, 0.15
_TONES, _MOST_SAMPLES, _LEAST_SAMPLES = 12, 20_000, 100
_GRAIN_M, _EASING_M, _HAIR_ENDS_M = 0.002, 0.008, 0.08


def part_mask(window: Window, placement: Placement, name: str) -> np.ndarray:
    """One of the person's parts. Past the crop that was parsed, it goes on as far as its own colours do."""
    share = window.laid_out(getattr(placement.parts, name), placement) * window.laid_out(placement.matte, placement)
    parsed, sure = window.parsed(placement), share > _SURE
    if not (sure & ~parsed).any() or not (sure & parsed).any():
        return share * parsed
    colours = cv2.cvtColor(cv2.blur(np.uint8(window.picture[..., :3] * 255), (3, 3)), cv2.COLOR_RGB2Lab) // _LAB_BIN
    bins = np.ravel_multi_index(np.moveaxis(colours, 2, 0), _LAB_BINS)
    own, other = (
        gaussian_filter(np.bincount(bins[where & parsed], minlength=math.prod(_LAB_BINS)).reshape(_LAB_BINS) * 1.0, 0.7)
        for where in (sure, share < 1 - _SURE)
    )
    own, other = own / own.sum(), other / max(other.sum(), 1)
    chance = np.where(parsed, share, (own / (own + other + _RARE)).astype(np.float32).ravel()[bins])
    likely = cv2.GaussianBlur(chance, (0, 0), _GRAIN_M * window.pixels_per_m)
    if name == "hair":  # it ends soon, and shadows have its colours
        likely *= window.grown(sure & parsed, _HAIR_ENDS_M)
    pieces = cv2.connectedComponents(np.uint8(likely > 0.5))[1]
    joined = np.isin(pieces, pieces[sure & parsed]) & (pieces > 0)
    return np.where(parsed, share, (4 * likely - 1).clip(0, 1) * window.grown(joined, _EASING_M))


def spilt(window: Window, placement: Placement, change: np.ndarray, reached: np.ndarray) -> np.ndarray:
    """What to add to each part of the person, so that it changes as its nearest `reached` pixels did."""
    spill, noticed = np.zeros_like(change), cv2.blur(magnitude(change), (3, 3)) > _NOTICED
    easing = 2 * round(_EASING_M * window.pixels_per_m) + 1
    for name in _PARTS:
        known = reached & (window.laid_out(getattr(placement.parts, name), placement) > _SURE)
        if (changed := known & noticed).sum() < _LEAST_SAMPLES:
            continue
        nearest = distance_transform_edt(~known, return_distances=False, return_indices=True)
        follows = (2 * cv2.blur(changed[*nearest].astype(np.float32), (easing, easing)) - 1).clip(0, 1) * ~reached
        if follows.any():
            _add_curve(spill, window.picture, change, changed, part_mask(window, placement, name) * follows)
    return spill


def _add_curve(
    spill: np.ndarray, picture: np.ndarray, change: np.ndarray, changed: np.ndarray, mask: np.ndarray
) -> None:
    """The change as a function of brightness, which keeps the folds and the highlights."""
    tone = cv2.cvtColor(picture, cv2.COLOR_RGBA2GRAY)
    step = 1 + changed.sum() // _MOST_SAMPLES
    tones, pixels, changes = (each[changed][::step] for each in (tone, picture, change))
    groups = np.array_split(tones.argsort(kind="stable"), _TONES)
    steps, old, added = (np.array([np.median(each[group], 0) for group in groups]) for each in (tones, pixels, changes))
    where = mask > _NOTICED
    own = np.median(tones) + mask[where] ** 2 * (tone[where] - np.median(tones))  # a thin pixel's is not the part's
    was, now = (np.stack([np.interp(own, steps, curve) for curve in each.T], 1) for each in (old, old + added))
    spill[where] += mask[where, None] * (now - was + newness(was, now) * (was - picture[where]))


def magnitude(values: np.ndarray) -> np.ndarray:
    """The largest channel's. NumPy's own reduction over so short an axis is ten times as slow."""
    return reduce(np.maximum, map(np.abs, np.moveaxis(values, -1, 0)))


def newness(was: np.ndarray, now: np.ndarray) -> np.ndarray:
    """From 0 for a tint, which the photo's own hues show through, to 1 for a colour that replaces them."""
    return (magnitude(now - was)[..., None] / _NEW_COLOUR).clip(0, 1)
