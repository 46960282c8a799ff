"""What a photo would show where its hair or its glasses are taken away."""

import cv2
import numpy as np
import torch
from scipy.ndimage import distance_transform_edt

from nerf_diffusion.compositing.matching import Match
from nerf_diffusion.compositing.spill import part_mask
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.head.rig import posed
from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.perception.placement import Placement

_RIM_M = 0.005
_CHEST_M = (0.2, -0.21)  # half its width, and a height just above the bust's end


def uncovered(
    window: Window, placement: Placement | None, found: Match, alpha: np.ndarray, lost: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What is `lost` of the head, with the stray hair around it; and what lies behind the head."""
    head = (found.parts > 0) & ~found.showed("clothes")
    loose, hole = window.grown(head, _RIM_M) * (found.parts == 0), window.grown(alpha > 0.5, _RIM_M)
    if placement is None:
        hole = window.person(alpha)
        background = _filled(window, hole, hole > 0)
    else:
        hair, matte = window.person(part_mask(window, placement, "hair")), window.laid_out(placement.matte, placement)
        loose, hole = (
            np.maximum(loose, hair * ~head),
            np.maximum.reduce([hole, hair, window.grown(matte > 0.5, _RIM_M)]),
        )
        background = _filled(window, hole, (hole > 0) | (window.hidden(placement) > 0.5))
        # The head has no body below its bust, so there the photo's own lies behind the hair.
        body = (matte > 0.5) & (hair == 0) & ~head
        chest = _below_bust(window, placement) * np.maximum(hair, matte)
        if (chest * hair).any():
            background += chest[..., None] * (_filled(window, hair, ~body) - background)
    # Whatever hangs from the head goes with the nearest point of it.
    nearest = distance_transform_edt(~head, return_distances=False, return_indices=True)
    return np.maximum(lost, loose * lost[*nearest]), background


def _filled(window: Window, share: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """Patches are too coarse for the sliver that a moving jaw uncovers, so at the rim the colours just run on."""
    picture, outside = window.picture, (~hole).astype(np.float32)[..., None]
    reach = (2 * round(2 * _RIM_M * window.pixels_per_m) + 5,) * 2
    smooth = cv2.blur(picture * outside, reach) / cv2.blur(outside, reach).clip(1e-4)[..., None]
    quilted = inpaint(picture, hole)
    quilted = quilted + window.grown(~hole, 2 * _RIM_M)[..., None] * (smooth - quilted)
    return picture + share[..., None] * (quilted - picture)


def _below_bust(window: Window, placement: Placement) -> np.ndarray:
    ends = posed(torch.tensor([*_CHEST_M, 0]) * torch.tensor([[-1, 1, 1], [1, 1, 1]]), placement.body_turn)
    first, second = (complex(*end) for end in (window.camera.project(ends)[:, :2] * window.size[0]).tolist())
    columns, rows = map(np.arange, window.size)
    place = (columns + 1j * rows[:, None] - first) / (second - first)
    return (place.imag > 0) & (place.real > 0) & (place.real < 1)
