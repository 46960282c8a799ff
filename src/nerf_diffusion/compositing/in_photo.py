"""Make an edit in the photo itself.

The photo is the unedited head over a background, plus a residual: the detail that the head lacks. The result is the
edited head over the same background, plus that residual wherever the same point of the person still shows. So where
the edit changes nothing, the two heads cancel and the photo's own pixel is left.
"""

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.compositing.matching import Match, drawn, match, veil
from nerf_diffusion.compositing.spill import newness, spilt
from nerf_diffusion.compositing.uncovering import uncovered
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.head.rig import posed
from nerf_diffusion.perception.placement import Placement
from nerf_diffusion.rendering.raster import draw

_MISFIT_M = 0.003  # by which an edge of the head may miss the photo's
_OUTLINE_M = 0.03  # how far the person may reach past the head's solid parts
_BODY_M = (0.2, 0.8)  # how far they may go on beside the bust and below it
_NECKLINE_M = -0.17
_LIFTED = 0.1  # the least loss of cover that counts as taking glasses or hair away
_ROUNDING = 1.5 / 255  # a change that drawing alone may make
_DARK, _MOST_GAIN = 0.08, 1.5
_SPILLING = ("skin", "ears", "beard", "hair", "clothes")


def edited_photo(
    photo: Image.Image, camera: Camera, placement: Placement | None, before: Surface, after: Surface
) -> Image.Image:
    """An RGBA photo whose head, seen by `camera`, goes from one state to the other."""
    if placement is not None:
        before, after = (_as_they_stood(each, placement.body_turn) for each in (before, after))
    points = torch.cat([part.mesh.vertices for each in (before, after) for part in each.parts.values()])
    low, high = camera.project(points)[:, :2].aminmax(dim=0)
    per_m = camera.focal / float(camera.position.norm())
    margins = torch.tensor(_BODY_M if placement and _changes_below(before, after) else (_OUTLINE_M,) * 2) * per_m
    window = Window.around(photo, camera, low - margins[0], high + margins)
    return _pasted(window, *_edited(window, placement, before, after))


def _changes_below(before: Surface, after: Surface) -> bool:
    """Whether the edit reaches the end of the bust, below which the photo may show more of the person."""
    chest = Camera(Camera.orbit(0, 0, 1, 1).to_head, 2, (0.5, 2 * _NECKLINE_M))
    first, second = (draw(each, chest, 32, 8).rgba for each in (before, after))
    return not np.array_equal(first, second)


def _as_they_stood(surface: Surface, body_turn: Tensor) -> Surface:
    parts = surface.parts.items()
    return surface.with_parts({name: part.moved(posed(part.mesh.vertices, body_turn)) for name, part in parts})


def _edited(
    window: Window, placement: Placement | None, before: Surface, after: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """The change to the window's picture, and how much of the photo's finer detail still belongs at each pixel."""
    photo, old, new = window.picture, drawn(before, window), drawn(after, window)
    found, veiled = match(before, after, window), veil(after, window) - veil(before, window)
    lost = window.grown((~found.same & (found.parts > 0)) | (veiled < -_LIFTED), _MISFIT_M)
    background, shown = photo, np.ones_like(lost)
    if placement is not None:
        shown -= window.hidden(placement) * window.grown(old[..., 3] > 0, _MISFIT_M)
    if lost.any():
        lost, background = uncovered(window, placement, found, old[..., 3], lost)
    added = np.maximum(veiled, new[..., 3] - old[..., 3]).clip(0, 1)
    kept = (1 - lost) * (1 - added) * (found.same | (found.parts == 0))

    was, now = (head + (1 - head[..., 3:]) * background for head in (old, new))
    change = now + kept[..., None] * _residual(found.fetched(photo - was), found.fetched(was), now) - photo
    still = kept * (np.abs(found.flow).max(2) < 0.5)
    if placement is not None:
        change = _recoloured(window, placement, found, change, still * (added < _LIFTED / 4))
    shown *= cv2.dilate(np.uint8(np.abs(change).max(2) > _ROUNDING), None)
    return change * shown[..., None], 1 - shown * (1 - still)


def _residual(residual: np.ndarray, was: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Under a new colour, the photo's detail is only light and shade."""
    shade, tone = (cv2.cvtColor(each, cv2.COLOR_RGBA2GRAY)[..., None] for each in (residual, was))
    shaded = shade * ((now + _DARK) / (tone + _DARK)).clip(0, _MOST_GAIN)
    shaded[..., 3] = residual[..., 3]
    return residual + newness(was, now) * (shaded - residual)


def _recoloured(
    window: Window, placement: Placement, found: Match, change: np.ndarray, still: np.ndarray
) -> np.ndarray:
    """Where only colour changes, the photo's own masks outline the person better than the meshes do."""
    hair, matte = (window.laid_out(each, placement) for each in (placement.parts.hair, placement.matte))
    astray = (found.parts == 0) | (matte < 0.5) | (found.showed("clothes") & (hair > 0.5))
    rim = window.grown(astray, 2 * _MISFIT_M)
    spill = sum(spilt(window, placement, name, change, (rim == 0) & (still == 1)) for name in _SPILLING)
    return change + (rim * still)[..., None] * (spill - change)


def _pasted(window: Window, change: np.ndarray, detail_kept: np.ndarray) -> Image.Image:
    """Add a change at the photo's own size, a channel at a time, since the photo may be very large."""
    pixels = np.array(window.photo.crop(window.box))
    dropped = cv2.resize(1 - detail_kept, window.full_size)
    for channel in range(4):
        own = pixels[..., channel].astype(np.float32)
        finer = own - cv2.resize(window.picture[..., channel] * 255, window.full_size)
        own += cv2.resize(change[..., channel] * 255, window.full_size) - dropped * finer
        pixels[..., channel] = own.round().clip(0, 255)
    result = window.photo.copy()
    result.paste(Image.fromarray(pixels), window.box)
    return result
