"""The square of each portrait that is labelled and trained on, with the labelling models' features of it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.network import PATCH, Encoder
from nerf_diffusion.storage import atomic_file
from recipes.labels.face_mesh import average_face
from recipes.labels.segmenter import SIZE, Segmenter
from recipes.workshop import Portrait, Workshop

_SIDE_M = 0.62
_PATCHES = 24


@dataclass(frozen=True)
class Frame:
    """Maps are SIZE pixels across, and positions are in those pixels."""

    portrait: Portrait
    crop: Crop
    camera: Camera
    feature_file: Path

    def picture(self, whole: Image.Image, size: int = SIZE) -> Image.Image:
        left, top, side = self.crop.x - self.crop.side / 2, self.crop.y - self.crop.side / 2, self.crop.side
        return whole.resize((size, size), Image.Resampling.BICUBIC, (left, top, left + side, top + side))

    def cut(self, whole: Image.Image) -> Tensor:
        return torch.from_numpy(np.atleast_3d(np.array(self.picture(whole)))).permute(2, 0, 1) / 255

    @cached_property
    def colour(self) -> Tensor:
        return self.cut(self.portrait.photo().convert("RGB"))

    def mask(self, name: str) -> Tensor:
        """One of MediaPipe's, as chances [SIZE, SIZE]."""
        return self.cut(Image.fromarray(np.load(self.portrait.labels)[name]))[0]

    def points(self, name: str = "points") -> Tensor:
        """MediaPipe's, with their depth."""
        return self.crop.from_photo(torch.from_numpy(np.load(self.portrait.labels)[name])) * SIZE

    def project(self, points: Tensor) -> Tensor:
        return self.camera.project(points)[..., :2] * SIZE

    @property
    def pixels_per_m(self) -> float:
        return self.camera.focal * SIZE

    @property
    def features(self) -> dict[str, Tensor]:
        return load_file(self.feature_file)

    @property
    def embedding(self) -> list[Tensor]:
        return [self.features[f"sam{level}"] for level in range(3)]


def frames(shop: Workshop) -> Iterator[Frame]:
    average = average_face(shop)
    for portrait in shop.portraits:
        width, height = Image.open(portrait.path).size
        camera, _ = solve_pose(portrait.points() / width, average)
        around = Crop.upright(camera, width, _SIDE_M)
        half = min(round(around.side), width, height) / 2
        x, y = min(max(round(around.x), half), width - half), min(max(round(around.y), half), height - half)
        crop = Crop(x, y, 2 * half)
        yield Frame(portrait, crop, crop.camera(camera, width), shop.build / "features" / portrait.path.stem)


@torch.no_grad()
def encode(shop: Workshop) -> None:
    segmenter, encoder = Segmenter(shop.device, shop.dtype), Encoder().to(shop.device, shop.dtype)
    for frame in frames(shop):
        if not frame.feature_file.exists():
            features = {f"sam{level}": each for level, each in enumerate(segmenter.embed(frame.colour))}
            features["dino"] = encoder(resize(frame.colour, _PATCHES * PATCH)[None].to(shop.device, shop.dtype))
            with atomic_file(frame.feature_file) as partial:
                save_file({name: each.cpu().contiguous() for name, each in features.items()}, partial)
