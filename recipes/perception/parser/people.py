"""The labelled portraits, in memory, ready to be pasted into scenes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.perception.foreground import foreground
from recipes.labels.classes import UNSURE, Class

_HELD_OUT_EVERY = 24


@dataclass(frozen=True)
class Person:
    """Maps are square, of bytes, with their channels last."""

    photo: np.ndarray  # RGBA, opaque
    cutout: np.ndarray  # their own colour, and their matte
    labels: np.ndarray  # the class, and 1 where the matte is in doubt
    points: np.ndarray  # [468, 3] in pixels
    camera: Camera
    landmarks: np.ndarray  # the points in the head frame
    points_trusted: bool
    glasses: str  # none, clear or sun

    @property
    def size(self) -> int:
        return len(self.photo)

    @property
    def pixels_per_m(self) -> float:
        return self.camera.focal * self.size

    @property
    def cuts_cleanly(self) -> bool:
        return bool(self.labels[::8, ::8, 1].mean() < 0.01)

    def project(self, points: np.ndarray) -> np.ndarray:
        return self.camera.project(torch.from_numpy(points).float())[..., :2].numpy() * self.size

    def shows(self, wanted: Class) -> np.ndarray:
        return (self.labels[..., 0] == wanted) & (self.cutout[..., 3] > 127)


def _correct(person: Person) -> None:
    """The labellers take the outside of a full beard for hair, and the sides of a headscarf for clothes."""
    classes, points = person.labels[..., 0], person.points[:, :2]
    down = points[anatomy.CHIN] - points[anatomy.FOREHEAD]
    level = np.arange(person.size) * down[0] + np.arange(person.size)[:, None] * down[1]
    below_nose, hair = level > points[anatomy.NOSE_TIP] @ down, person.shows(Class.HAIR)

    def area_cm2(mask: np.ndarray) -> float:
        return mask.sum() * (100 / person.pixels_per_m) ** 2

    if area_cm2(person.shows(Class.BEARD)) > 25:
        long_hair = area_cm2(hair & ~below_nose & (level > points[anatomy.NOSE_BRIDGE] @ down)) > 14
        classes[below_nose & (classes == Class.HAIR)] = UNSURE if long_hair else Class.BEARD
    beside_eyes = area_cm2(person.shows(Class.CLOTHES) & ~below_nose) > 8
    if beside_eyes and area_cm2(person.shows(Class.HEADWEAR)) > 30 and area_cm2(person.shows(Class.EARS)) < 2:
        classes[(level < points[anatomy.CHIN] @ down) & (classes == Class.CLOTHES)] = Class.HEADWEAR


def _read(folder: Path, name: str, points: np.ndarray, trusted: bool, glasses: str, average: np.ndarray) -> Person:
    photo = np.array(Image.open(folder / f"{name}.webp").convert("RGBA"))
    labels = np.array(Image.open(folder / f"{name}-labels.webp"))
    colour, matte = (torch.from_numpy(each).permute(2, 0, 1) / 255 for each in (photo[..., :3], labels[..., :1]))
    own = foreground(colour, matte, torch.ones_like(matte))
    cutout = (torch.cat([own, matte]) * 255).round().byte().permute(1, 2, 0).contiguous().numpy()
    camera, landmarks = solve_pose(torch.from_numpy(points), torch.from_numpy(average))
    pixels = points * len(photo)
    person = Person(photo, cutout, labels[..., 1:].copy(), pixels, camera, landmarks.numpy(), bool(trusted), glasses)
    _correct(person)
    return person


def read_people(folder: Path, held_out: bool = False) -> list[Person]:
    faces = dict(np.load(folder / "faces.npz"))
    points = faces["points"].astype(np.float32) + np.float32(0.5)
    rows = zip(faces["names"], points, faces["trusted"], faces["glasses"].tolist(), strict=True)
    wanted = [row for index, row in enumerate(rows) if (index % _HELD_OUT_EVERY == 0) == held_out]
    return [_read(folder, name, seen, trusted, glasses, faces["average"]) for name, seen, trusted, glasses in wanted]
