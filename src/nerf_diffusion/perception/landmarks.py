"""From the keypoints that a picture shows to the whole face mesh."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.pose import similarity
from nerf_diffusion.head.anatomy import FACE_WIDTH_M, KEYPOINTS
from nerf_diffusion.perception.crop import Crop


def levelled(keypoints: Tensor, average: Tensor) -> Crop:
    """The square, one face wide, in which keypoints [keypoint, 2] lie most like the average face's."""
    rotation, scale, shift = similarity(average[KEYPOINTS, :2] * torch.tensor([1, -1]), keypoints)
    x, y = shift.tolist()
    return Crop(x, y, scale * FACE_WIDTH_M, math.atan2(rotation[1, 0], rotation[0, 0]))


def whole_mesh(keypoints: Tensor, average: Tensor, regression: Tensor) -> Tensor:
    """All 468 points, with relative depth, in the keypoints' own units."""
    frame = levelled(keypoints, average)
    inputs = frame.from_photo(F.pad(keypoints, (0, 1)))[:, :2] - 0.5
    return frame.to_photo((F.pad(inputs.flatten(), (0, 1), value=1) @ regression).view(-1, 3) + 0.5)
