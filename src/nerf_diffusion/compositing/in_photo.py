"""Make an edit in the photo itself.

The photo is the unedited head over a background, plus a residual: the detail that the head lacks. The result is the
edited head over the same background, plus that residual wherever the same point of the person still shows. So where
the edit changes nothing, the two heads cancel and the photo's own pixel is left.
"""

from dataclasses import replace

import cv2
import numpy as np
import torch
from PIL import Image
from scipy.ndimage import distance_transform_edt
from torch import Tensor

from nerf_diffusion.compositing.matching import drawn, match, veil
from nerf_diffusion.compositing.window import Window
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.rig import posed
from nerf_diffusion.imaging.inpainting import inpaint
from nerf_diffusion.perception.placement import Placement

_MISFIT_M = 0.003  # by which an edge of the head may miss the photo's
_OUTLINE_M = 0.03  # how far the person may reach past the head's solid parts
_LIFTED = 0.1  # the least loss of cover that counts as taking glasses or hair away
_DARK, _MOST_GAIN = 0.08, 1.5


def edited_photo(
    photo: Image.Image, camera: Camera, placement: Placement | None, before: Surface, after: Surface
) -> Image.Image:
    """An RGBA photo whose head, seen by `camera`, goes from one state to the other."""
    if placement is not None:
        before, after = (_as_they_stood(each, placement.body_turn) for each in (before, after))
    points = torch.cat([part.mesh.vertices for each in (before, after) for part in each.parts.values()])
    low, high = camera.project(points)[:, :2].aminmax(dim=0)
    margin = _OUTLINE_M * camera.focal / float(camera.position.norm())
    window = Window.around(photo, camera, low - margin, high + margin)
    return _pasted(window, *_edited(window, placement, before, after))


def _as_they_stood(surface: Surface, body_turn: Tensor) -> Surface:
    return surface.with_parts(
        {
            name: TexturedMesh(replace(part.mesh, vertices=posed(part.mesh.vertices, body_turn)), part.texture)
            for name, part in surface.parts.items()
        }
    )


def _edited(
    window: Window, placement: Placement | None, before: Surface, after: Surface
) -> tuple[np.ndarray, np.ndarray]:
    """The change to the window's picture, and how much of the photo's finer detail still belongs at each pixel."""
    photo, old, new = window.picture, drawn(before, window), drawn(after, window)
    found, veiled = match(before, after, window), veil(after, window) - veil(before, window)
    matte, hidden = old[..., 3], np.zeros_like(veiled)
    if placement is not None:
        matte, hidden = window.laid_out(placement.matte, placement), window.hidden(placement)

    # What lies just outside the head, such as stray hair, fares as the nearest point of it does.
    distance, nearest = distance_transform_edt(old[..., 3] < 1, return_indices=True)
    around = (2 - 2 * distance / (_OUTLINE_M * window.pixels_per_m)).clip(0, 1).astype(np.float32)
    person = window.person(np.maximum(matte * around, old[..., 3]))
    lost = window.grown(~found.same & found.was_solid | (veiled < -_LIFTED), _MISFIT_M)
    lost = np.maximum(lost, lost[*nearest] * person * ~found.was_solid)
    kept = (1 - lost) * (1 - np.maximum(veiled, new[..., 3] - old[..., 3]).clip(0, 1))

    background = photo
    if ((lost * (1 - new[..., 3])).sum()) > 0 or (new[..., 3] < old[..., 3]).any():
        background = photo + person[..., None] * (inpaint(photo, (person > 0) | (hidden > 0.5)) - photo)
    was, now = (head + (1 - head[..., 3:]) * background for head in (old, new))
    gain = ((now + _DARK) / (found.fetched(was) + _DARK)).clip(0, _MOST_GAIN)
    change = now + kept[..., None] * gain * found.fetched(photo - was) - photo
    stray = (matte * around - old[..., 3]).clip(0, 1) * kept * ~found.was_solid
    change += stray[..., None] * (new - old)[*nearest] * (new[..., 3] == 1)[*nearest][..., None]

    shown = 1 - hidden * person
    still = kept * (np.abs(found.flow).max(2) < 0.5)
    return change * shown[..., None], 1 - shown * (1 - still)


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
