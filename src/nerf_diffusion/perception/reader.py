"""Read a face's pose and shape."""

import math
from dataclasses import dataclass, replace

import torch
from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head.anatomy import FACE_WIDTH_M, KEYPOINTS, MOUTH
from nerf_diffusion.imaging.maps import blur, fill, resize, sample_image, smoothstep
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import Face, FaceBox
from nerf_diffusion.perception.landmarks import whole_mesh
from nerf_diffusion.perception.network import CROP_SIZE, PATCH
from nerf_diffusion.perception.parser import STRIDE, cell_centres, exposed
from nerf_diffusion.perception.projector import load_projector

CLOSE_SIDE_M = 0.24
_ROUGH_SIDE_M = 0.36
_EXPECTED_WITHIN_M = 0.035
_UPRIGHT_DOUBT = 0.67
_GAPING_M, _GAPING_STRETCH, _GAPING_DROP_M = 0.022, 1.35, 0.02  # between the lips; of the face; of its middle
_FRINGE = 0.3  # of a blurred mask, so that its very edge goes too


@dataclass(frozen=True)
class Look:
    """A crop, what the encoder made of it, and the face in its middle."""

    crop: Crop
    colour: Tensor
    features: Tensor
    face: Face


def _cut(photo: Image.Image, crop: Crop, stretch: float = 1) -> Tensor:
    """With a `stretch`, it takes in so many times the crop's height."""
    size = CROP_SIZE // PATCH * STRIDE
    wide = resize(replace(crop, side=crop.side * stretch).cut(photo, size), (size, round(size * stretch)))
    return exposed(wide.narrow(2, (wide.shape[2] - size) // 2, size)[None])


def _look(colour: Tensor, photo_width: int, crop: Crop, expected: Tensor, side_m: float, stretch: float = 1) -> Look:
    """The network marks every face in a crop, so each keypoint is sought near where it is `expected` [468, 2]."""
    projector = load_projector()
    features = projector.encode(colour)
    ways_m = (cell_centres(CROP_SIZE // 4) - expected[KEYPOINTS, :, None, None]) * side_m
    reading = projector.keypoints(features, colour, -0.5 * (ways_m / _EXPECTED_WITHIN_M).square().sum(1))
    points = whole_mesh(reading.keypoints[0], projector.average, projector.mesh)
    points[:, 1] += (points[:, 1] - 0.5) * (stretch - 1)
    doubt = 1 - float(reading.heat.flatten(2).softmax(-1).amax(-1).mean())
    return Look(
        crop, colour, features, Face(*solve_pose(crop.to_photo(points) / photo_width, projector.average), doubt)
    )


def _places(face: Face, crop: Crop, photo_width: int) -> Tensor:
    return crop.camera(face.camera, photo_width).project(face.landmarks)[:, :2]


def _again(photo: Image.Image, face: Face, side_m: float) -> Look:
    crop = Crop.upright(face.camera, photo.width, side_m, face.landmarks.mean(0))
    return _look(_cut(photo, crop), photo.width, crop, _places(face, crop, photo.width), side_m)


def _roughly(photo: Image.Image, box: FaceBox, angle_rad: float) -> Face:
    average = load_projector().average[:, :2] * torch.tensor([1, -1])
    crop = Crop(box.x, box.y, box.width * _ROUGH_SIDE_M / FACE_WIDTH_M, angle_rad)
    expected = (average - average.mean(0)) / _ROUGH_SIDE_M + 0.5
    return _look(_cut(photo, crop), photo.width, crop, expected, _ROUGH_SIDE_M).face


def _gaping(photo: Image.Image, face: Face) -> Face:
    """A dropped jaw makes a face longer than those that the network knows, so it is shown one squashed."""
    middle = face.landmarks.mean(0)
    expected = _places(face, Crop.upright(face.camera, photo.width, CLOSE_SIDE_M, middle), photo.width)
    crop = Crop.upright(face.camera, photo.width, CLOSE_SIDE_M, middle - torch.tensor([0, _GAPING_DROP_M, 0]))
    return _look(_cut(photo, crop, _GAPING_STRETCH), photo.width, crop, expected, CLOSE_SIDE_M, _GAPING_STRETCH).face


def look_closely(photo: Image.Image, box: FaceBox) -> Look:
    """A rough look finds how the head leans; a close, upright one places the features."""
    rough = _roughly(photo, box, 0)
    if rough.doubt > _UPRIGHT_DOUBT:  # it may lie on its side, in a file that lost its orientation
        turned = [_roughly(photo, box, turns * math.pi / 2) for turns in (1, 2, 3)]
        rough = _again(photo, min(rough, *turned, key=lambda face: face.doubt), _ROUGH_SIDE_M).face
    look = _again(photo, rough, CLOSE_SIDE_M)
    lips = look.face.landmarks[MOUTH, 1]
    return replace(look, face=_gaping(photo, look.face)) if lips.max() - lips.min() > _GAPING_M else look


def look_past(look: Look, hidden: Tensor, photo_width: int) -> Face:
    """The edge of a hand or a neighbour passes for the face's own, so a face is read again with them smoothed away.

    `hidden` [1, size, size] is where they are in the look's crop.
    """
    expected = _places(look.face, look.crop, photo_width)
    if sample_image(hidden, expected[None]).max() < 0.5:
        return look.face
    clear = smoothstep(blur(resize(hidden, look.colour.shape[-1]), 2), _FRINGE, 0)
    return _look(fill(look.colour[0], clear)[None], photo_width, look.crop, expected, CLOSE_SIDE_M).face


def read_face(photo: Image.Image, box: FaceBox) -> Face:
    return look_closely(photo, box).face
