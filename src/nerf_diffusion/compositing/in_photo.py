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

from nerf_diffusion.compositing.matching import Match, drawn, hair_share, match, veil
from nerf_diffusion.compositing.shoulders import Shoulders
from nerf_diffusion.compositing.spill import magnitude, newness, spilt
from nerf_diffusion.compositing.uncovering import all_hair, uncovered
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
_CUT = 0.4  # the same for hair that lies flat on the skin or the clothes
_ROUNDING = 1.5 / 255  # a change that drawing alone may make
_DARK, _MOST_GAIN = 0.08, 1.5
_STRIP_PX, _ENLARGING = 256, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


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
    found = match(before, after, window)
    change, kept, covered = _exchanged(window, placement, found, before, after)
    still, shown = kept * (magnitude(found.flow) < 0.5), np.ones_like(kept)
    if placement is not None:
        _recolour_rim(window, placement, found, change, still * ~covered)
        shown -= window.hidden(placement) * window.grown(found.parts > 0, _OUTLINE_M / 2)
    shown *= cv2.dilate(np.uint8(magnitude(change) > _ROUNDING), None)
    return change * shown[..., None], 1 - shown * (1 - still)


def _exchanged(
    window: Window, placement: Placement | None, found: Match, before: Surface, after: Surface
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The change from one head to the other, the share of the residual that it keeps, and where it lays more on."""
    was, now, veiled = drawn(before, window), drawn(after, window), veil(after, window) - veil(before, window)
    cut = found.fetched(hair_share(before, window)) - hair_share(after, window) > _CUT
    lost = window.grown((~found.same & (found.parts > 0)) | (veiled < -_LIFTED) | cut, _MISFIT_M)
    background = photo = window.picture
    hair, alone = np.zeros_like(lost), now.copy()
    if lost.any():
        hair = all_hair(window, placement) if placement else hair
        lost, background = uncovered(window, placement, found, hair, was[..., 3], now[..., 3], lost)
    added = np.maximum(veiled, now[..., 3] - was[..., 3]).clip(0, 1)
    kept = (1 - lost) * (1 - added) * (found.same | (found.parts == 0))
    for head in (was, now):
        head += (1 - head[..., 3:]) * background
    now += kept[..., None] * _residual(found.fetched(photo - was), found.fetched(was), now)
    del was, veiled
    if placement and (shoulders := Shoulders.uncovered(window, placement, after, hair, lost)):
        now, bared = shoulders.painted(now, alone, background)
        kept = kept * (1 - bared)
    return now - photo, kept, added > _LIFTED / 4


def _residual(residual: np.ndarray, was: np.ndarray, now: np.ndarray) -> np.ndarray:
    """Under a new colour, the photo's detail is only light and shade."""
    shade, tone = (cv2.cvtColor(each, cv2.COLOR_RGBA2GRAY)[..., None] for each in (residual, was))
    gain = ((now[..., :3] + _DARK) / (tone + _DARK)).clip(0, _MOST_GAIN)
    residual[..., :3] += newness(was, now) * (shade * gain - residual[..., :3])
    return residual


def _recolour_rim(window: Window, placement: Placement, found: Match, change: np.ndarray, still: np.ndarray) -> None:
    """Where only colour changes, the photo's own masks outline the person better than the meshes do."""
    hair, matte = (window.laid_out(each, placement) for each in (placement.parts.hair, placement.matte))
    astray = (found.parts == 0) | (matte < 0.5) | (found.showed("clothes") & (hair > 0.5))
    rim = window.grown(astray, 2 * _MISFIT_M)
    change += (rim * still)[..., None] * (spilt(window, placement, change, (rim == 0) & (still == 1)) - change)


def _pasted(window: Window, change: np.ndarray, detail_kept: np.ndarray) -> Image.Image:
    """Add a change at the photo's own size, a strip at a time, since the photo may be very large."""
    dropped = 1 - detail_kept[..., None]
    added = 255 * (change + dropped * window.picture)
    result, (left, top, right, bottom) = window.photo.copy(), window.box
    across, down = np.divide(window.size, window.full_size)
    for start in range(top, bottom, _STRIP_PX):
        box = (left, start, right, min(start + _STRIP_PX, bottom))
        strip = np.asarray(result.crop(box))
        affine = np.array([[across, 0, across / 2 - 0.5], [0, down, (start - top + 0.5) * down - 0.5]])
        plus, minus = (
            cv2.warpAffine(each, affine, strip.shape[1::-1], None, _ENLARGING, cv2.BORDER_REPLICATE)
            for each in (added, dropped)
        )
        result.paste(Image.fromarray(np.uint8((strip * (1 - minus[..., None]) + plus + 0.5).clip(0, 255))), box)
    return result
