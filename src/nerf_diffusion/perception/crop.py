"""A turned square cut from a photo."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera


@dataclass(frozen=True)
class Crop:
    """Its centre and side in the photo's pixels, and how far it is turned clockwise. It may overhang the photo."""

    x: float
    y: float
    side: float
    angle_rad: float = 0.0

    @classmethod
    def upright(cls, camera: Camera, photo_width: int, side_m: float, centre: Tensor | None = None) -> "Crop":
        """The square in which a head stands upright, around its middle or another point of the head frame."""
        x, y, depth = camera.project(torch.zeros(3) if centre is None else centre).tolist()
        right, up = camera.to_head[1, :2].tolist()
        return cls(x * photo_width, y * photo_width, side_m * camera.focal / depth * photo_width, math.atan2(right, up))

    @property
    def _turn(self) -> Tensor:
        cos, sin = math.cos(self.angle_rad), math.sin(self.angle_rad)
        return torch.tensor([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])

    def to_photo(self, points: Tensor) -> Tensor:
        """From the crop's widths to the photo's pixels: [..., 3] of across, down and relative depth."""
        return (points - torch.tensor([0.5, 0.5, 0])) @ self._turn.T * self.side + torch.tensor([self.x, self.y, 0])

    def from_photo(self, points: Tensor) -> Tensor:
        return (points - torch.tensor([self.x, self.y, 0])) @ self._turn / self.side + torch.tensor([0.5, 0.5, 0])

    def camera(self, photo_camera: Camera, photo_width: int) -> Camera:
        """The camera that would have taken just this crop."""
        across, down, _ = self.from_photo(torch.tensor([*photo_camera.centre, 0]) * photo_width).tolist()
        to_head = photo_camera.to_head.clone()
        to_head[:3, :3] = to_head[:3, :3] @ self._turn.T
        return Camera(to_head, photo_camera.focal * photo_width / self.side, (across, down))

    def spread(self, mask: Tensor, size: tuple[int, int]) -> Image.Image:
        """The reverse of `cut`: a mask [1, side, side] over the crop as one over the photo, 0 beyond the crop."""
        origin, across, down = self.from_photo(torch.tensor([[0.0, 0, 0], [self.side, 0, 0], [0, self.side, 0]]))[:, :2]
        affine = (
            torch.stack([(across - origin) / self.side, (down - origin) / self.side, origin], dim=1) * mask.shape[-1]
        )
        square = Image.fromarray((mask[0] * 255).round().byte().numpy())
        return square.transform(size, Image.Transform.AFFINE, affine.flatten().tolist(), Image.Resampling.BILINEAR)

    def cut(self, photo: Image.Image, size: int) -> Tensor:
        """Premultiplied RGBA [4, size, size], transparent beyond the photo."""
        corners = self.to_photo(torch.tensor([[0.0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0]]))[:, :2]
        left, top = (corners.amin(0) - 2).clamp_min(0).int().tolist()
        right, bottom = (corners.amax(0) + 3).minimum(torch.tensor(photo.size)).int().tolist()
        if right <= left or bottom <= top:
            return torch.zeros(4, size, size)
        region = photo.crop((left, top, right, bottom)).convert("RGBA").convert("RGBa")
        shrink = min(1.0, 1.25 * size / self.side)
        small = region.resize([math.ceil(n * shrink) for n in region.size], Image.Resampling.BICUBIC, reducing_gap=2)
        origin, across, down, _ = (
            (corners - torch.tensor([left, top])) * torch.tensor(small.size) / torch.tensor(region.size)
        )
        del region  # it can be as large as the photo
        steps = torch.stack([across - origin, down - origin], dim=1) / size
        # OpenCV counts from a pixel's centre.
        affine = torch.column_stack([steps, origin + steps.sum(1) / 2 - 0.5]).double().numpy()
        square = cv2.warpAffine(np.asarray(small), affine, (size, size), flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP)
        return torch.from_numpy(square).permute(2, 0, 1).float().div_(255)
