"""What a photo would show behind its hair or its glasses, where they are taken away."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from nerf_diffusion.compositing.matching import Match
from nerf_diffusion.compositing.spill import magnitude, part_mask
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.perception.placement import Placement

SIDEWAYS = 12
"""How much more alike a scene is from side to side than from top to bottom."""

_RIM_M, _MARGIN_M = 0.005, 0.025
_LOCK_M, _LOCK_REACH_M = 0.016, 0.06
_LOCK_CONTRAST, _OVER_UNREST, _LOCK_COSINE = 10, 3, 0.85  # of 255; times the background's own; with the hair's colour


def all_hair(window: Window, placement: Placement) -> np.ndarray:
    """The parser's hair, and the thin locks that it misses: streaks of its colour that join it on a calm background."""
    hair = part_mask(window, placement, "hair")
    if not (sure := hair > 0.5).any():
        return hair
    pixels = (window.picture[..., :3] * 255).astype(np.uint8)
    side = 2 * round(_LOCK_M * window.pixels_per_m / 2) + 1
    around = cv2.medianBlur(pixels, side)
    unrest, beside = magnitude(cv2.absdiff(pixels, around)), np.float32(~sure)
    unrest = cv2.blur(unrest * beside, (2 * side,) * 2) / cv2.blur(beside, (2 * side,) * 2).clip(1 / side)
    near = ~sure & (window.grown(sure, _LOCK_REACH_M) > 0)
    own, toward = (np.float32(each) - around[near] for each in (pixels[near], np.median(pixels[sure][::16], 0)))
    least = np.maximum(_LOCK_CONTRAST + _OVER_UNREST * unrest[near], _LOCK_COSINE * np.linalg.norm(own, axis=1))
    streaks = np.zeros_like(sure)
    streaks[near] = (own * toward).sum(1) > least * np.linalg.norm(toward, axis=1)
    pieces = cv2.connectedComponents(np.uint8(window.grown(sure | streaks, _RIM_M / 2) > 0))[1]
    return np.maximum(hair, streaks & np.isin(pieces, np.unique(pieces[sure])))


def uncovered(
    window: Window,
    placement: Placement | None,
    found: Match,
    hair: np.ndarray,
    alpha: np.ndarray,
    hides: np.ndarray,
    lost: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """What is `lost` of the head, with the stray hair around it; and what lies behind the head.

    `alpha` is its opacity before the edit, and `hides` after it.
    """
    head, hair = (found.parts > 0) & ~found.showed("clothes"), window.person(hair)
    loose = np.maximum(window.grown(head, _RIM_M) * (found.parts == 0), hair * ~head)
    # Whatever hangs from the head goes with the nearest point of it.
    nearest = distance_transform_edt(~head, return_distances=False, return_indices=True)
    lost = np.maximum(lost, loose * lost[*nearest])
    if placement is None:
        hole = window.person(alpha)
        known = hole == 0
    else:
        person = (alpha > 0.5) | (window.laid_out(placement.matte, placement) > 0.5)
        hole = np.maximum(hair, window.grown(person, _RIM_M))
        known = (hole == 0) & (window.hidden(placement) < 0.5)
    picture = window.picture
    filled = inpaint(picture, window.grown((lost > 0) & (hides < 1), _MARGIN_M) > 0, known, SIDEWAYS)
    return lost, picture + hole[..., None] * (filled - picture)
