"""The part of a photo that is worked on."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.perception.placement import Placement

_LONGEST_PX = 1536
_STRAY_HAIR_M = 0.012
_FAINT = 0.08  # of a matte


@dataclass(frozen=True)
class Window:
    """A box in a photo, reduced if it is large. Its maps are float32 [height, width] or [height, width, channel]."""

    photo: Image.Image
    photo_camera: Camera
    box: tuple[int, int, int, int]  # left, top, right and bottom, in the photo's pixels

    @classmethod
    def around(cls, photo: Image.Image, camera: Camera, low: Tensor, high: Tensor) -> "Window":
        """As much as the photo has of the box between two corners, which are in its widths."""
        limit = torch.tensor(photo.size)
        left, top = (low * photo.width).floor().clamp_min(0).minimum(limit - 2).int().tolist()
        right, bottom = (high * photo.width).ceil().minimum(limit).int().tolist()
        return cls(photo, camera, (left, top, max(right, left + 2), max(bottom, top + 2)))

    @property
    def full_size(self) -> tuple[int, int]:
        left, top, right, bottom = self.box
        return right - left, bottom - top

    @property
    def size(self) -> tuple[int, int]:
        scale = min(1, _LONGEST_PX / max(self.full_size))
        width, height = (max(2, round(side * scale)) for side in self.full_size)
        return width, height

    @cached_property
    def camera(self) -> Camera:
        whole, width = self.photo_camera, self.full_size[0]
        across, down = ((n * self.photo.width - edge) / width for n, edge in zip(whole.centre, self.box, strict=False))
        return Camera(whole.to_head, whole.focal * self.photo.width / width, (across, down))

    @cached_property
    def pixels_per_m(self) -> float:
        """At the middle of the head."""
        return self.camera.focal * self.size[0] / float(self.camera.project(torch.zeros(3))[2])

    @cached_property
    def picture(self) -> np.ndarray:
        """RGBA from 0 to 1. It is reduced a channel at a time, since the photo may be very large."""
        planes = (np.asarray(self.photo.getchannel(name).crop(self.box)) for name in "RGBA")
        return cv2.merge([cv2.resize(each, self.size, interpolation=cv2.INTER_AREA) for each in planes]) / np.float32(
            255
        )

    def laid_out(self, mask: Tensor, placement: Placement, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """One of a placement's maps. Past the crop, its edge is continued."""
        steps = torch.tensor(self.full_size) / torch.tensor(self.size)
        centres = torch.tensor(self.box[:2]) + torch.tensor([[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]]) * steps
        places = placement.crop.from_photo(torch.nn.functional.pad(centres, (0, 1)))[:, :2] * mask.shape[-1] - 0.5
        affine = torch.column_stack([*(places[1:] - places[0]), places[0]]).double().numpy()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(mask[0].numpy(), affine, self.size, flags=flags, borderMode=border)

    def parsed(self, placement: Placement) -> np.ndarray:
        """Where the placement's maps are more than a guess."""
        return self.laid_out(torch.ones_like(placement.known), placement, cv2.BORDER_CONSTANT) > 0.5

    def hidden(self, placement: Placement) -> np.ndarray:
        """1 where a hand, a thing or somebody else may be in front of the person."""
        unknown = 1 - self.laid_out(placement.known, placement)
        # A placement also knows nothing of the photo's outermost pixels.
        rim = 2 * round(_STRAY_HAIR_M * self.pixels_per_m / 3) + 3
        return cv2.morphologyEx(unknown, cv2.MORPH_OPEN, np.ones((rim, rim)), borderValue=0)

    def grown(self, mask: np.ndarray, metres: float) -> np.ndarray:
        """1 on a boolean mask and half as far as `metres` from it, and exactly 0 from that far."""
        distance = cv2.distanceTransform(np.uint8(~mask), cv2.DIST_L2, 3)
        return 2 - 2 * (distance / np.float32(max(2, metres * self.pixels_per_m))).clip(0.5, 1)

    def person(self, matte: np.ndarray) -> np.ndarray:
        """A matte with room for the stray hair that it misses."""
        return self.grown(matte > _FAINT, _STRAY_HAIR_M)
