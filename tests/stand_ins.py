"""A model and a face finder with known answers, for testing everything that is built on them.

`python -m tests.stand_ins ...` is the command line with this model.
"""

import cv2
import numpy as np
import torch
from PIL import Image, ImageDraw

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.perception.face import FaceBox
from nerf_diffusion.priors.base import Subject
from tests.fakes import RADIUS_M, FakePrior, fake_model


class BallPrior(FakePrior):
    photo_yaw_deg = 10

    def from_photos(self, sightings, progress):
        return ball_at(self, sightings, self.photo_yaw_deg), ["Several balls."] * (len(sightings) > 1)

    def landmarks(self, code):
        """The ball's front, its upper front, and a point toward the subject's left."""
        return RADIUS_M * torch.tensor([[0, 0, 1], [0, 0.6, 0.8], [0.28, 0, 0.96]])

    def blend(self, first, second, share):
        return {"style": first["style"].lerp(second["style"], share)}


def ball_model(*_):
    return fake_model(BallPrior())


def discs(size, *faces):
    """A photo with a red disc for each (x, y, width)."""
    photo = Image.new("RGB", size, "white")
    for x, y, width in faces:
        ImageDraw.Draw(photo).circle((x, y), width / 2, "red")
    return photo


def find_red_discs(photo):
    pixels = np.asarray(photo)
    _, _, stats, centres = cv2.connectedComponentsWithStats(np.uint8((pixels[..., 0] > 200) & (pixels[..., 1] < 60)))
    boxes = [FaceBox(*map(float, centre), float(stat[2])) for stat, centre in zip(stats[1:], centres[1:], strict=True)]
    return sorted(boxes, key=lambda box: -box.width)


def ball_at(prior, sightings, yaw_deg):
    """A subject whose photo camera sees the ball where the first box is. Its seed is the sum of the boxes' widths."""
    photo, box = sightings[0]
    to_head = Camera.orbit(yaw_deg, 0, 1, 1).to_head
    camera = Camera(to_head, box.width / photo.width / (2 * RADIUS_M), (box.x / photo.width, box.y / photo.width))
    return Subject(prior.family, prior.sample(round(sum(box.width for _, box in sightings))), None, camera, photo.size)


def contents(folder):
    """Everything under a folder, hidden or not: the bytes of each file, and None for each folder."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in folder.rglob("*")
    }


if __name__ == "__main__":
    from nerf_diffusion.api import studio
    from nerf_diffusion.cli import main

    studio.load_model = ball_model
    main()
