"""Read a face's pose and shape."""

import math

from PIL import Image

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.face import Face, FaceBox
from nerf_diffusion.perception.landmarks import whole_mesh
from nerf_diffusion.perception.projector import load_projector

_WIDE_SIDE_M, _CLOSE_SIDE_M = 0.36, 0.24
_SURE = 0.33


def _read(photo: Image.Image, crop: Crop) -> tuple[Face, float]:
    """The face, and how sharply its keypoints were placed, from 0 to 1."""
    projector = load_projector()
    reading = projector.read(photo, crop)
    points = whole_mesh(reading.keypoints[0], projector.average, projector.mesh)
    sureness = float(reading.heat.flatten(2).softmax(-1).amax(-1).mean())
    return Face(*solve_pose(crop.to_photo(points) / photo.width, projector.average)), sureness


def _again(photo: Image.Image, face: Face, side_m: float) -> Face:
    return _read(photo, Crop.upright(face.camera, photo.width, side_m, face.landmarks.mean(0)))[0]


def read_face(photo: Image.Image, box: FaceBox) -> Face:
    """A wide look finds how the head leans; a close, upright one places the features."""
    looks = [_read(photo, Crop(box.x, box.y, 2.4 * box.width))]
    rough, sureness = looks[0]
    if sureness < _SURE:  # it may lie on its side, in a file that lost its orientation
        looks += [_read(photo, Crop(box.x, box.y, 2.4 * box.width, turns * math.pi / 2)) for turns in (1, 2, 3)]
        rough = _again(photo, max(looks, key=lambda look: look[1])[0], _WIDE_SIDE_M)
    return _again(photo, rough, _CLOSE_SIDE_M)
