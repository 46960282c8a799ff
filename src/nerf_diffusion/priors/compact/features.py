"""What the field holds at each point of a head: the features that the control reads."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.mesh import grid_mesh
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import cheeks, face_depth_mm, texture_size
from nerf_diffusion.head.unwrapping import unwrap
from nerf_diffusion.head.visor import HALF_LENGTH_M, visor_points
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import (
    blur,
    fill,
    polygon,
    resize,
    sample_grid,
    sample_image,
    signed_distance,
    smoothstep,
)
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.rendering.interpolation import interpolate_view, sample_view

_FRONT_SIDE_M, _FRONT_SIZE = 0.24, 320
_VISOR_REACH_M = 0.05
_TEXEL_MM, _BLUR_TEXELS = 2.4, 0.9
_BEHIND_M = -0.01
_BROWN = torch.tensor([0.25, 0.19, 0.15])


@dataclass(frozen=True)
class Traits(Channels):
    """Maps [..., channel, size, size] over a view, continued beyond the head. Lengths are millimetres."""

    tone: Annotated[Tensor, Stored(3)]  # log colour, here and then over all the hair and all the face
    hair_tone: Annotated[Tensor, Stored(3)]
    skin_tone: Annotated[Tensor, Stored(3)]
    hair: Annotated[Tensor, Stored(1, 0.6)]
    skin: Annotated[Tensor, Stored(1, 0.6)]
    brows: Annotated[Tensor, Stored(1, 0.6)]
    hair_depth: Annotated[Tensor, Stored(1, 8)]  # how far inside each region
    face_depth: Annotated[Tensor, Stored(1, 15)]
    lip_depth: Annotated[Tensor, Stored(1, 6)]
    gap_offset: Annotated[Tensor, Stored(1, 8)]  # eyes and mouth are open where |offset| < width
    gap_width: Annotated[Tensor, Stored(1, 5)]
    place: Annotated[Tensor, Stored(3, 70)]  # the same point on the average head
    normal: Annotated[Tensor, Stored(3, 0.7)]
    relief: Annotated[Tensor, Stored(1, 6)]  # height above the smoothed head
    visor: Annotated[Tensor, Stored(2, 30)]  # where the ray crosses the visor: from its middle, and upward
    on_visor: Annotated[Tensor, Stored(1)]
    alpha: Annotated[Tensor, Stored(1)]


_COLOUR_CHANNELS, _SKIN_CHANNEL = 9, 10
_WAVELENGTHS_MM = (160, 75, 40)
FEATURE_CHANNELS = 8 + Traits.channel_count() + 1 + 4 * (2 * len(_WAVELENGTHS_MM) - 1)


def features(cells: Tensor, traits: Traits, geometry_only: bool = False) -> Tensor:
    """The paper's c: the colour's cells, the traits, and waves of position, which help to place small things."""
    x, y, _ = traits.place.split(1, dim=-3)
    sideways = torch.cat([x.abs(), y], dim=-3)
    angles = [sideways * math.tau / length for length in _WAVELENGTHS_MM]
    angles += [traits.visor * math.tau / length for length in _WAVELENGTHS_MM[1:]]
    phases = torch.cat(angles, dim=-3)
    stacked = torch.cat([cells, traits.pack(), x.abs() / 40 - 1, phases.sin(), phases.cos()], dim=-3)
    if geometry_only:
        stacked[..., : cells.shape[-3] + _COLOUR_CHANNELS, :, :] = 0
        stacked[..., cells.shape[-3] + _SKIN_CHANNEL, :, :] = 0  # skin is told by its hue
    return stacked


def _band(loop: Tensor, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Height above the middle of an eye or a mouth, and its half height there, which is negative past the corners."""
    half = len(loop) // 2
    lids = []
    for lid in (loop[: half + 1], torch.cat([loop[half:], loop[:1]])):
        lid = lid[lid[:, 0].argsort()]
        lids.append(torch.from_numpy(np.interp(x.numpy(), lid[:, 0].numpy(), lid[:, 1].numpy())).float())
    past = (loop[:, 0].min() - x).maximum(x - loop[:, 0].max()).clamp_min(0)
    return y - (lids[0] + lids[1]) / 2, (lids[0] - lids[1]) / 2 - 0.45 * past


def _gaps(landmarks_mm: Tensor, x: Tensor, y: Tensor) -> Tensor:
    right, left, mouth = (
        torch.stack(_band(landmarks_mm[loop], x, y)) for loop in (anatomy.RIGHT_EYE, anatomy.LEFT_EYE, anatomy.MOUTH)
    )
    eye = torch.where(right[1] > left[1], right, left) * torch.tensor([-1, 1])[:, None, None]
    width = torch.lerp(eye[1], mouth[1] - 0.6, smoothstep(eye[0] - mouth[0], -15, 15)).clamp(-2, 14)
    return torch.stack([torch.minimum(eye[0], mouth[0]).clamp(-16, 16), width])


def _front_depths(landmarks: Tensor) -> Tensor:
    """Millimetres inside the lips and the brows, seen from straight ahead: [2, size, size]."""
    flat = landmarks[:, :2] * torch.tensor([1, -1]) / _FRONT_SIDE_M + 0.5
    lips = polygon(flat[anatomy.LIPS], _FRONT_SIZE)
    brows = polygon(flat[anatomy.RIGHT_BROW], _FRONT_SIZE) | polygon(flat[anatomy.LEFT_BROW], _FRONT_SIZE)
    return -torch.stack([signed_distance(lips), signed_distance(brows)]) * 1000 * _FRONT_SIDE_M / _FRONT_SIZE


def _surface_maps(part: Part) -> Tensor:
    """Tone, hair, skin and depth inside the hair, over a part's texture."""
    size, made_of = texture_size(part, _TEXEL_MM), Materials.unpack(part.materials)
    fine = texture_size(part, _TEXEL_MM / 2)
    hair_depth = (-signed_distance(resize(made_of.hair, fine)[0] > 0.5)[None] * _TEXEL_MM / 2).clamp(-10, 10)
    maps = [resize(each, size) for each in (part.texture[:3], made_of.hair, made_of.skin, hair_depth)]
    return blur(torch.cat([log_colour(maps[0]), *maps[1:]]), _BLUR_TEXELS)


class TraitField:
    """One person's traits, ready to be looked up along any camera's rays. `usual` is the average head's landmarks."""

    def __init__(self, person: Person, usual: Tensor) -> None:
        self.landmarks, self.usual = person.landmarks, usual
        self.meshes, self.maps = [part.mesh for part in person.opaque], list(map(_surface_maps, person.opaque))
        around = unwrap(person)
        points, tone = capsule.points(around.radius), log_colour(around.colour)
        face_depth = face_depth_mm(self.landmarks, points)
        bare = (around.materials.skin + 1e-4) * cheeks(points, face_depth)
        on_show = around.materials.hair**2 * (points[..., 2] > _BEHIND_M)
        skin_tone = (tone * bare).sum((1, 2)) / bare.sum().clamp_min(1e-6)
        hair_tone = ((tone * on_show).sum((1, 2)) + 30 * log_colour(_BROWN)) / (on_show.sum() + 30)
        self.tones = torch.cat([hair_tone, skin_tone])

        normal = Layer(points, around.colour).normals.permute(2, 0, 1)
        relief = 1000 * (around.radius[None] - blur(around.radius[None], 8)) * smoothstep(face_depth, 10, 30)
        self.shape = blur(torch.cat([normal, relief]), _BLUR_TEXELS)
        self.front = _front_depths(self.landmarks)
        sheet = visor_points(self.landmarks, torch.cat([mesh.vertices for mesh in self.meshes]), _VISOR_REACH_M)
        self.sheet, self.on_sheet = grid_mesh(sheet, (2, 2)), capsule.coordinates(*sheet.shape[:2]).flatten(0, 1)

    def seen_from(self, camera: Camera, size: int) -> tuple[Traits, Tensor]:
        """The traits, and z-depth [1, size, size]."""
        on_surface, depth = sample_view(self.meshes, self.maps, camera, size)
        alpha, points = (depth > 0).float()[None], camera.points(depth)
        face_depth = face_depth_mm(self.landmarks, points).clamp(-40, 40)
        # The outermost shape stands for the meshes' own, whose lids and nostrils are too fine for a latent pixel.
        shape = sample_grid(self.shape, capsule.locate(points)[0])
        values = fill(torch.cat([on_surface, shape, face_depth, points.permute(2, 0, 1)]), alpha)
        tone, hair, skin, hair_depth, normal, relief, face_depth, position = values.split([3, 1, 1, 1, 3, 1, 1, 3])
        x, y, z = position
        landmarks, keys = self.landmarks, anatomy.KEYPOINTS
        slide = (self.usual - landmarks)[keys]
        place = position + interpolate(landmarks[keys], slide, position.permute(1, 2, 0), {0.025: 1.0}, 0.01).permute(
            2, 0, 1
        )
        behind = 30 * smoothstep(z, 0.05, 0.03)
        lips, brows = (sample_image(self.front, torch.stack([x, -y], -1) / _FRONT_SIDE_M + 0.5) - behind).split(1)
        gap_offset, gap_width = _gaps(1000 * landmarks, 1000 * x, 1000 * y).split(1)

        crossing, reach = interpolate_view([self.sheet], [self.on_sheet], camera, size)
        on_visor = (reach > 0).float()[None]
        visor = torch.stack([crossing[..., 0].abs() * HALF_LENGTH_M, -crossing[..., 1] * _VISOR_REACH_M]) * 1000
        hair_tone, skin_tone = self.tones[:, None, None].expand(-1, size, size).split(3)
        traits = Traits(
            tone,
            hair_tone,
            skin_tone,
            hair,
            skin,
            smoothstep(brows, -4, 3),
            hair_depth,
            face_depth,
            lips.clamp(-12, 12),
            gap_offset,
            (gap_width - behind).clamp_min(-2),
            1000 * place,
            normal,
            relief,
            fill(visor, on_visor),
            on_visor,
            alpha,
        )
        return traits, depth[None]
