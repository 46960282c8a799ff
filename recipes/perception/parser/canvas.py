"""A picture in the making, with its labels."""

import cmath
from dataclasses import dataclass

import cv2
import numpy as np

from nerf_diffusion.perception.parser import STRIDE
from recipes.perception.parser.people import Person

Random = np.random.Generator


@dataclass(frozen=True)
class Placement:
    """Takes a source's pixels to a canvas's, as complex numbers: `turn * pixel + shift`."""

    turn: complex
    shift: complex
    size: int

    @classmethod
    def of(cls, person: Person, centre: np.ndarray, to: complex, side_m: float, tilt: float, size: int) -> "Placement":
        """With a point of the head frame at `to`, in the canvas's widths, and the head leaning by `tilt`."""
        right, up = person.camera.to_head[1, :2].tolist()
        turn = cmath.rect(size / side_m / person.pixels_per_m, tilt - np.arctan2(right, up))
        return cls(turn, to * size - turn * complex(*person.project(centre)), size)

    def points(self, points: np.ndarray) -> np.ndarray:
        moved = self.turn * (points[..., 0] + 1j * points[..., 1]) + self.shift
        return np.stack([moved.real, moved.imag], axis=-1).astype(np.float32)

    def warp(self, image: np.ndarray, border: int = cv2.BORDER_CONSTANT, smooth: bool = True) -> np.ndarray:
        turn = self.turn
        if smooth and abs(turn) < 0.6:
            image = cv2.GaussianBlur(image, (0, 0), min(0.35 / abs(turn), 2))
        shift = self.shift + (turn - 1) * (0.5 + 0.5j)  # OpenCV counts from a pixel's centre
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        flags = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        return cv2.warpAffine(image, matrix, (self.size, self.size), flags=flags, borderMode=border)


def paste(picture: np.ndarray, colour: np.ndarray, opacity: np.ndarray) -> None:
    """In place. All are bytes; `colour` is a picture of the same size or one colour."""
    left, top, width, height = cv2.boundingRect(opacity)
    if width:
        window = np.s_[top : top + height, left : left + width]
        share = opacity[window].astype(np.float32) / 255
        front = np.ascontiguousarray(np.broadcast_to(colour, picture.shape)[window])
        picture[window] = cv2.blendLinear(front, picture[window], share, 1 - share)


def stroke(mask: np.ndarray, points: np.ndarray, width: float, closed: bool = False) -> np.ndarray:
    line = [(points * 16 - 8).astype(np.int32)]
    return cv2.polylines(mask, line, closed, 255, max(1, round(width)), cv2.LINE_AA, 4)


def flood(mask: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return cv2.fillPoly(mask, [(corners * 16 - 8).astype(np.int32)], 255, cv2.LINE_AA, 4)


def rounded(corners: np.ndarray, rounds: int = 3) -> np.ndarray:
    """Chaikin's corner cutting."""
    for _ in range(rounds):
        following = np.roll(corners, -1, 0)
        corners = np.stack([3 * corners + following, corners + 3 * following], 1).reshape(-1, corners.shape[1]) / 4
    return corners


def clouds(random: Random, shape: tuple[int, ...], cells: int = STRIDE // 4) -> np.ndarray:
    """Smooth noise [height, width], about as large as 1."""
    return cv2.resize(random.standard_normal((cells, cells), np.float32), shape[1::-1], interpolation=cv2.INTER_CUBIC)


def relief(mask: np.ndarray, width: float, random: Random) -> np.ndarray:
    """From -1 to 1: the shading of a flat shape whose edges are rounded over this width, in a random light."""
    height = cv2.blur(cv2.blur(mask.astype(np.float32) / 255, (int(width) + 2,) * 2), (int(width / 2) + 1,) * 2)
    slope = cv2.Sobel(height, -1, 1, 0) * random.normal(0, 0.6) + cv2.Sobel(height, -1, 0, 1) * random.normal(0.7, 0.5)
    return (slope * np.float32((width + 2) / 6)).clip(-1, 1)


def to_bytes(values: np.ndarray) -> np.ndarray:
    return values.clip(0, 255).astype(np.uint8)
