"""Training pictures for the projector: portraits moved, recoloured and pasted into other scenes."""

import io
import math
import random
from dataclasses import dataclass

import numpy as np
import skimage.data
import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor

from nerf_diffusion.geometry.pose import solve_pose
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, resize, smoothstep
from nerf_diffusion.perception.crop import Crop
from nerf_diffusion.perception.network import CROP_SIZE, on_grey
from recipes.labels.masks import mask_picture
from recipes.workshop import Portrait

MOST_FACES = 3
# scikit-image's own samples that show no people.
_BACKDROPS = """coffee chelsea rocket brick grass gravel coins text page moon hubble_deep_field
immunohistochemistry retina colorwheel logo checkerboard"""


@dataclass(frozen=True)
class Scene:
    colour: Tensor  # [3, size, size]
    faces: Tensor  # [MOST_FACES, 3]: centre and width, in the scene's widths; width 0 for none
    keypoints: Tensor | None = None  # [keypoint, 2]
    masks: Tensor | None = None  # [3, size / 2, size / 2]: person, hair, and how far they can be trusted


@dataclass(frozen=True)
class _Cutout:
    rgba: Tensor
    masks: Tensor
    points: Tensor
    width: float


class Scenes:
    def __init__(self, portraits: list[Portrait], template: dict[str, Tensor]) -> None:
        self.portraits, self.template = portraits, template
        self.backdrops = [Image.fromarray(getattr(skimage.data, name)()).convert("RGBA") for name in _BACKDROPS.split()]

    def close(self, index: int) -> Scene:
        """One face near the middle, as the reader meets them."""
        draw = random.Random(f"close {index}")
        portrait = self.portraits[index % len(self.portraits)]
        rough = draw.random() < 0.3
        side_m = draw.uniform(0.28, 0.5) if rough else draw.choice([0.24, 0.42]) * draw.uniform(0.9, 1.1)
        slip, tilt = (0.12, draw.uniform(-0.8, 0.8)) if rough else (0.04, draw.gauss(0, 0.07))
        cut = self._cutout(portrait, draw, side_m, slip, tilt)
        inside = cut.rgba[3:]
        person = smoothstep(cut.masks[:1], 0.3, 0.7)
        unsure = float((cut.masks[0] * (1 - cut.masks[0])).sum() / cut.masks[0].sum())
        trust = inside * (0.25 if unsure > 0.035 or portrait.has("hat") else 1)
        if draw.random() < 0.4 and unsure < 0.035 and not portrait.has("hat"):
            colour = torch.lerp(self._backdrop(draw), cut.rgba[:3], smoothstep(cut.masks[:1], 0.5, 0.9))
            colour = _degraded(on_grey(torch.cat([colour * inside, inside])), draw)
            person = smoothstep(cut.masks[:1], 0.5, 0.9)
        else:
            colour = _degraded(on_grey(cut.rgba), draw)
        masks = F.avg_pool2d(torch.cat([person, cut.masks[1:2] * person, trust]), 2)
        return Scene(colour, _boxes([cut]), cut.points[anatomy.KEYPOINTS, :2], masks)

    def wide(self, index: int) -> Scene:
        """Any number of faces of any size, as the finder meets them."""
        draw = random.Random(f"wide {index}")
        colour, pasted = self._backdrop(draw), list[_Cutout]()
        if draw.random() < 0.25:
            colour = self._faceless(draw, colour)
        for _ in range(draw.choice([0, 0, 1, 1, 2, 3, 3])):
            side_m = math.exp(draw.uniform(math.log(0.14 if not pasted else 0.6), math.log(1.4)))
            cut = self._cutout(
                draw.choice(self.portraits), draw, side_m, 0.4 if side_m > 0.3 else 0.15, draw.gauss(0, 0.35)
            )
            alpha = cut.rgba[3:] * (smoothstep(cut.masks[:1], 0.4, 0.8) if draw.random() < 0.6 else 1)
            boxes = _boxes([cut, *pasted])[: len(pasted) + 1]
            if ((boxes[1:, :2] - boxes[0, :2]).norm(dim=1) > 1.2 * (boxes[1:, 2] + cut.width)).all():
                colour = torch.lerp(colour, cut.rgba[:3], alpha)
                pasted.append(cut)
        return Scene(_degraded(colour, draw), _boxes(pasted))

    def _cutout(self, portrait: Portrait, draw: random.Random, side_m: float, slip: float, tilt: float) -> _Cutout:
        photo, points = portrait.photo(), portrait.points()
        masks = mask_picture(portrait)
        if draw.random() < 0.5:
            photo, masks = (image.transpose(Image.Transpose.FLIP_LEFT_RIGHT) for image in (photo, masks))
            points = points[self.template["mirror"]] * torch.tensor([-1, 1, 1]) + torch.tensor([photo.width, 0, 0])
        camera, face = solve_pose(points / photo.width, self.template["landmarks"])
        upright = Crop.upright(camera, photo.width, side_m, face.mean(0) if side_m < 0.28 or slip > 0.1 else None)
        x, y = (centre + draw.uniform(-slip, slip) * upright.side for centre in (upright.x, upright.y))
        crop = Crop(x, y, upright.side, upright.angle_rad + tilt)
        width = anatomy.FACE_WIDTH_M * camera.focal * photo.width / crop.side
        return _Cutout(crop.cut(photo, CROP_SIZE), crop.cut(masks, CROP_SIZE), crop.from_photo(points), width)

    def _faceless(self, draw: random.Random, behind: Tensor) -> Tensor:
        """Hair, clothes and rooms: a portrait with something else laid over its face."""
        cut = self._cutout(draw.choice(self.portraits), draw, draw.uniform(0.25, 0.5), 0.5, draw.uniform(-3, 3))
        places = (torch.arange(CROP_SIZE) + 0.5) / CROP_SIZE
        x, y = cut.points[:, :2].mean(0)
        away = smoothstep(torch.hypot(places - x, places[:, None] - y), 0.65 * cut.width, 0.8 * cut.width)
        return torch.lerp(behind, cut.rgba[:3], cut.rgba[3:] * away)

    def _backdrop(self, draw: random.Random) -> Tensor:
        noise = torch.Generator().manual_seed(draw.getrandbits(32))
        kind = draw.random()
        if kind < 0.3:
            tint = 0.15 * draw.random() * torch.randn(3, 1, 1, generator=noise)
            shade = 0.04 * torch.randn(1, 2, 2, generator=noise)
            return resize(draw.choice([draw.random(), draw.uniform(0.8, 1)]) + tint + shade, CROP_SIZE).clamp(0, 1)
        if kind < 0.4:
            cells = draw.choice([3, 6, 12, 40, CROP_SIZE])
            return F.interpolate(torch.rand(1, 3, cells, cells, generator=noise), CROP_SIZE)[0]
        source = draw.choice(self.backdrops)
        side = min(source.size) * draw.uniform(0.3, 1)
        x, y = (draw.uniform(side / 2, length - side / 2) for length in source.size)
        colour = Crop(x, y, side, draw.choice([0, 0, 1, 2, 3]) * math.pi / 2).cut(source, CROP_SIZE)[:3]
        return colour[torch.randperm(3, generator=noise)] if draw.random() < 0.4 else colour


def _boxes(cutouts: list[_Cutout]) -> Tensor:
    boxes = torch.zeros(max(MOST_FACES, len(cutouts)), 3)
    for box, cut in zip(boxes, cutouts, strict=False):
        box[:2], box[2] = cut.points[:, :2].mean(0), cut.width
    return boxes


def _degraded(colour: Tensor, draw: random.Random) -> Tensor:
    """As cameras and files treat pictures."""
    gain = torch.tensor([draw.gauss(1, 0.05) for _ in range(3)])[:, None, None] * draw.uniform(0.85, 1.2)
    colour = colour.clamp(0, 1) ** draw.uniform(0.65, 1.25) * gain
    colour = torch.lerp(colour.mean(0), colour, 0.0 if draw.random() < 0.08 else draw.uniform(0.6, 1.2))
    if draw.random() < 0.2:
        colour = blur(colour, draw.uniform(0.5, 2))
    file = io.BytesIO()
    Image.fromarray((colour.clamp(0, 1) * 255).byte().permute(1, 2, 0).numpy()).save(
        file, "JPEG", quality=draw.randint(50, 98)
    )
    return torch.from_numpy(np.array(Image.open(file))).permute(2, 0, 1) / 255
