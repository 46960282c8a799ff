"""A photo's background with its person taken out, for their head to turn in front of."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image

from nerf_diffusion.compositing.window import Window
from nerf_diffusion.errors import UserError
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.perception.placement import Placement

_BEFORE_M, _AFTER_M = (0.42, 0.42), (0.42, 0.28)  # across and down from the head. The matte ends at the chest.
_HEADROOM_M, _SOFTENING_M, _DEFOCUS_M = 0.36, 0.04, 0.012
_LEAST_SHARE = 0.03


@dataclass(frozen=True)
class Backdrop:
    picture: np.ndarray  # uint8 [height, width, 3]
    centre: tuple[float, float]  # the pixel at which the middle of the head was
    pixels_per_m: float

    @classmethod
    def from_photo(cls, photo: Image.Image, camera: Camera, placement: Placement) -> "Backdrop":
        from nerf_diffusion.compositing.uncovering import SIDEWAYS
        from nerf_diffusion.imaging.inpainting import inpaint  # slow to import, for every reader of a subject

        head = camera.project(torch.zeros(3))
        low, high = (torch.tensor(reach) * camera.focal / head[2] for reach in (_BEFORE_M, _AFTER_M))
        window = Window.around(photo, camera, head[:2] - low, head[:2] + high)
        hidden = window.hidden(placement) > 0.5
        hole = window.person(np.maximum(window.laid_out(placement.matte, placement), hidden))
        if (hole == 0).mean() < _LEAST_SHARE:
            raise UserError("The photo shows almost no background around the head: give a colour or a picture instead.")
        across, down = (window.camera.project(torch.zeros(3))[:2] * window.size[0]).tolist()
        # A tall frame has more room over the head than most photos do.
        above = min(max(0, round(_HEADROOM_M * window.pixels_per_m - down)), len(hole))
        picture = np.pad(window.picture[..., :3], ((above, 0), (0, 0), (0, 0)))
        hole = np.pad(hole, ((above, 0), (0, 0)), constant_values=1)
        picture += hole[..., None] * (inpaint(picture, hole > 0, hole == 0, SIDEWAYS) - picture)
        _defocus(picture, above, window.pixels_per_m)
        return cls(cv2.convertScaleAbs(picture.clip(0), alpha=255), (across, down + above), window.pixels_per_m)

    def behind(self, camera: Camera, size: tuple[int, int]) -> np.ndarray:
        """What lay around the head, at its scale in this frame: moved, and then enlarged, if it would not fill it."""
        whole, frame = np.array(self.picture.shape[1::-1]), np.array([1, size[1] / size[0]])
        width = min(self.pixels_per_m * float(camera.position.norm()) / camera.focal, *(whole / frame))
        corner = np.minimum(self.centre - width * np.array(camera.centre), whole - width * frame).clip(0)
        (left, top), (right, bottom) = corner, np.minimum(corner + width * frame, whole)
        return np.asarray(Image.fromarray(self.picture).resize(size, box=(left, top, right, bottom)))


def _defocus(picture: np.ndarray, rows: int, pixels_per_m: float) -> None:
    """Blur the top rows more and more. Nothing above them holds their patches to the scene."""
    band = max(1, round(_SOFTENING_M * pixels_per_m))
    top = picture[: rows + band]
    height = (rows - np.arange(len(top), dtype=np.float32))[:, None, None] / band
    for step in (1, 2):
        soft = cv2.GaussianBlur(top, (0, 0), _DEFOCUS_M * pixels_per_m * step**2 / 4)
        top += (height - step + 1).clip(0, 1) * (soft - top)
