"""The face from straight ahead, as a picture to paint on. What is painted goes back to the texture by position."""

from collections.abc import Sequence
from functools import cached_property

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from scipy.interpolate import CubicSpline
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import PURE, scaled
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import SKIN, material_shares
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import texture_size
from nerf_diffusion.imaging.maps import enlarged, luminance, sample_image, signed_distance, smoothstep
from nerf_diffusion.imaging.shading import Ramp, weighted_mean
from nerf_diffusion.rendering.interpolation import sample_view, texel_points

SIZE, PIXEL_MM = 512, 0.33
_FAR_M = 4.0  # so that a lid and the eye behind it fall on one pixel
_CAMERA = Camera.orbit(0, 0, _FAR_M, _FAR_M * 1000 / (SIZE * PIXEL_MM))
_FRONT_M = (0.0, 0.025)  # behind this, what lines up with the face is the back of the head
_PLACED_MM = 0.9
_CURVE_STEPS, _SUBPIXEL_BITS = 4, 4


def curve(points: Tensor) -> Tensor:
    """A smooth line through points [point, 2]."""
    steps = np.linspace(0, len(points) - 1, _CURVE_STEPS * (len(points) - 1) + 1)
    return torch.from_numpy(CubicSpline(np.arange(len(points)), points.numpy(), bc_type="natural")(steps)).float()


def _fixed(points: Tensor) -> np.ndarray:
    return (points * 2**_SUBPIXEL_BITS).round().int().numpy()


def filled(outlines: Sequence[Tensor]) -> Tensor:
    """A mask [1, size, size] of what lies within outlines [point, 2]."""
    mask = np.zeros((SIZE, SIZE), np.uint8)
    for outline in outlines:
        cv2.fillPoly(mask, [_fixed(outline)], 255, shift=_SUBPIXEL_BITS)
    return torch.from_numpy(mask)[None] / 255


def stroked(lines: Tensor) -> Tensor:
    """A mask [1, size, size] of thin lines [line, point, 2]."""
    mask = np.zeros((SIZE, SIZE), np.uint8)
    cv2.polylines(mask, list(_fixed(lines)), False, 255, 1, cv2.LINE_AA, _SUBPIXEL_BITS)
    return torch.from_numpy(mask)[None] / 255


class FrontFace:
    """Maps are [channel, size, size], and places are pixels (across, down)."""

    def __init__(self, person: Person) -> None:
        self.part = part = person.skin
        self.marks = _CAMERA.project(person.landmarks)[:, :2] * SIZE - 0.5
        maps, depth = sample_view([part.mesh], [part.texture[:3]], _CAMERA, SIZE)
        self.colour, self.points = maps, _CAMERA.points(depth.where(depth > 0, _FAR_M))
        self.skin = sample_view([part.mesh], [material_shares(part)[SKIN, None]], _CAMERA, SIZE // 2)[0]
        self.skin = enlarged(self.skin, (SIZE, SIZE))
        self.down, self.across = torch.meshgrid(*[torch.arange(SIZE).float()] * 2, indexing="ij")

    def lids(self, loop: Sequence[int]) -> tuple[Tensor, Tensor]:
        """The upper and lower edge of an eye, a brow or the mouth, both from the loop's first point."""
        half = len(loop) // 2
        return curve(self.marks[list(loop[: half + 1])]), curve(self.marks[[loop[0], *loop[: half - 1 : -1]]])

    def depth_mm(self, *loops: Sequence[int]) -> Tensor:
        """How far each pixel lies inside any of these loops of landmarks."""
        outlines = [torch.cat([upper, lower.flip(0)]) for upper, lower in map(self.lids, loops)]
        return -signed_distance(filled(outlines)[0] > 0.5)[None] * PIXEL_MM

    @cached_property
    def in_eyes_mm(self) -> Tensor:
        return self.depth_mm(anatomy.RIGHT_EYE, anatomy.LEFT_EYE)

    @cached_property
    def in_mouth_mm(self) -> Tensor:
        return self.depth_mm(anatomy.MOUTH)

    @cached_property
    def openings(self) -> Tensor:
        """The eyes and the mouth, from 0 to 1."""
        return smoothstep(torch.maximum(self.in_eyes_mm + 1, self.in_mouth_mm), 0, 1)

    def seen_in(self, maps: Tensor, camera: Camera) -> Tensor:
        """Another view's maps, as they lie on the face."""
        return enlarged(sample_image(maps, camera.project(self.points[::2, ::2]), mode="bicubic"), (SIZE, SIZE))

    @cached_property
    def _texels(self) -> tuple[Tensor, Tensor]:
        """Where each texel falls on the picture, for `grid_sample`, and whether it is the skin of the face."""
        size = self.part.texture.shape[1:]
        points = texel_points(self.part.mesh, min(texture_size(self.part, _PLACED_MM), tuple(size)))
        places = _CAMERA.project(points)[..., :2].permute(2, 0, 1) * 2 - 1
        in_front = enlarged(smoothstep(points[None, ..., 2], *_FRONT_M), size)
        skin = smoothstep(enlarged(material_shares(self.part)[SKIN, None], size), 1 - PURE, PURE)
        return enlarged(places, size).permute(1, 2, 0)[None], in_front * skin

    def on_texture(self, maps: Tensor) -> Tensor:
        """Maps over the skin's texture, which are 0 off the face."""
        places, on_face = self._texels
        return F.grid_sample(maps[None], places, align_corners=False)[0] * on_face


face_of = remembered(FrontFace)


class Painting:
    """Layers on a face, kept as a gain and an offset, so that a finer texture keeps its own detail."""

    def __init__(self, face: FrontFace) -> None:
        self.face, self._gain, self._offset = face, torch.ones(3, SIZE, SIZE), torch.zeros(3, SIZE, SIZE)

    @property
    def colour(self) -> Tensor:
        return self._offset.addcmul(self.face.colour, self._gain)

    def tint(self, log_gain: Tensor) -> None:
        gain = log_gain.exp()
        self._gain, self._offset = self._gain * gain, self._offset * gain

    def paint(self, colour: Tensor, opacity: Tensor) -> None:
        self._gain, self._offset = self._gain * (1 - opacity), self._offset.lerp(colour, opacity)

    def coat(self, colour: Tensor, tones: Tensor, opacity: Tensor) -> None:
        """Paint in light and shade. The pigment cancels the hue of what shows through, so the coat has its own."""
        core = opacity >= opacity.max() / 2
        sheer = (1 - opacity) * core
        chroma, cast = (each - luminance(each) for each in (colour, weighted_mean(self.colour, sheer)))
        hue = F.normalize(chroma, dim=0)
        cast = (cast - (cast @ hue).relu() * hue) * sheer.sum() / opacity[core].sum().clamp_min(1e-6)
        cast = F.normalize(cast, dim=0) * cast.norm().minimum(chroma.norm())  # a grey has no hue to keep
        self.paint(Ramp((colour - cast).clamp(0, 1), tones[core])(tones), opacity)

    def finished(self, part: Part) -> Part:
        """`part` is the face's own, perhaps with other colours."""
        gain, offset = self.face.on_texture(torch.cat([self._gain - 1, self._offset])).split(3)
        return scaled(part, gain + 1, offset)
