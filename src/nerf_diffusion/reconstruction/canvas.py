"""A part's texture before it has colour: where each texel is, and how much light reaches it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry.atlas import with_atlas
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.voxels import sample_volume
from nerf_diffusion.head.rig import NECK_TOP_M, neck_height
from nerf_diffusion.head.template import Appearance, Template, ear_texels
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import REACH_M
from nerf_diffusion.reconstruction.volumes import Volumes
from nerf_diffusion.rendering.interpolation import interpolate_texture

COARSE = 3
"""Whatever is smooth is worked out for one texel in this many, each way."""
_SKIN_SIZES = (864, 2048)
_SKIN_SIDE_M = 0.4  # the width that the skin's texture would have at the density that it has on the face
_SHELL_TEXEL_M, _SHELL_COARSE = 0.00062, 4
_DEEPEST_SHADE, _OVERHEAD = -0.6, 0.35  # log brightness in a fold, and how much less light comes from below
_NECK_M, _LOOSE_M = (NECK_TOP_M + 0.015, NECK_TOP_M), (0.009, 0.005)
_EAR_SHINE = 0.7  # what is kept of an ear's highlights, since it lies in the shade of the head
_BLEED = 2  # texels
_STEPS = np.array(sorted(product(range(-_BLEED, _BLEED + 1), repeat=2), key=lambda step: math.hypot(*step)))


def spread_over(mesh: Mesh, values: Tensor, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Values [vertex, channel] as maps that reach two texels past each chart, and the mask of the charts.

    There each texel copies the nearest one whole. A place with the depth of another would count as hidden.
    """
    floor = values.amin(0)
    found, used = interpolate_texture(mesh, values - floor, size)
    inside, maps = used.numpy(), found.numpy()
    beside = cv2.dilate(inside.view(np.uint8), np.ones((2 * _BLEED + 1,) * 2, np.uint8)) > inside
    rows, columns = np.divmod(np.flatnonzero(beside), size[1])
    about = np.pad(inside, _BLEED)[rows[:, None] + _BLEED + _STEPS[:, 0], columns[:, None] + _BLEED + _STEPS[:, 1]]
    down, across = _STEPS[about.argmax(1)].T
    maps[rows, columns] = maps[rows + down, columns + across]
    return found.add_(floor).permute(2, 0, 1), used[None].float()


@dataclass(frozen=True)
class Texels:
    """One opaque part. Maps are [channel, rows, columns], and coarse."""

    mesh: Mesh
    size: tuple[int, int]  # of its texture
    points: Tensor
    normals: Tensor
    thickness_m: Tensor  # of the hair there
    shade: Tensor  # the log of the share of the light that reaches it
    ears: Tensor
    inner: Tensor  # the eyeballs and the mouth's lining
    scalp: Tensor  # how often people have hair there
    beard: Tensor  # how often those with a beard have it there
    neck: Tensor
    loose: Tensor  # 1 where hair may lie on it
    used: Tensor
    folds: Tensor | None = None  # at the texture's own size: the log brightness of an average pair of ears

    @property
    def is_shell(self) -> bool:
        """Hair or the bust, and not the skin."""
        return self.folds is None

    @classmethod
    def of(cls, mesh: Mesh, size: tuple[int, int], coarse: int, **traits: Tensor) -> "Texels":
        """From traits at the vertices. Those that a part lacks are 0."""
        values = torch.cat([mesh.vertices, mesh.normals, torch.stack(list(traits.values()), dim=1)], dim=1)
        maps, used = spread_over(mesh, values, [side // coarse for side in size])
        points, normals, *own = maps.contiguous().split([3, 3] + [1] * len(traits))
        lacking = dict.fromkeys(("ears", "inner", "scalp", "beard", "neck"), torch.zeros_like(used))
        return cls(mesh, size, points, normals, used=used, **lacking | dict(zip(traits, own, strict=True)))


def _cast_shade(mesh: Mesh, volumes: Volumes) -> Tensor:
    """The log of the light that is left by whatever stands just off the surface."""
    solid = volumes.hair_m.minimum(volumes.bust_m).minimum(volumes.skull_m)
    clear = (sample_volume(solid, mesh.vertices + REACH_M * mesh.normals)[0] / REACH_M).clamp(-1, 1)
    return _DEEPEST_SHADE * (1 - clear) / 2


def ear_folds(usual: Appearance, size: int) -> Tensor:
    """The log brightness of an average pair of ears, over the skin's texture: [1, size, size]."""
    folds = torch.zeros(1, size, size)
    ear = folds[:, *ear_texels(size)]
    ear.copy_(resize(usual.ear.minimum(_EAR_SHINE * usual.ear), (ear.shape[1], ear.shape[2])))
    return folds + folds.flip(-1)


def skin_texels(template: Template, usual: Appearance, skin: Mesh, view: View, volumes: Volumes) -> Texels:
    """As fine as the picture is."""
    least, most = _SKIN_SIZES
    pixels_per_m = view.observation.colour.shape[-1] * view.camera.focal / float(view.camera.position.norm())
    size = min(max(round(pixels_per_m * _SKIN_SIDE_M / 32) * 32, least), most)
    shade = _cast_shade(skin, volumes) * (1 - template.ears) + usual.light
    texels = Texels.of(
        skin,
        (size, size),
        COARSE * size // least,
        shade=shade,
        thickness_m=-sample_volume(volumes.hair_m, skin.vertices)[0],
        ears=template.ears,
        inner=template.inner,
        scalp=usual.hair,
        beard=usual.beard,
        neck=smoothstep(neck_height(template.neutral), *_NECK_M) * (1 - template.inner),
        loose=torch.ones_like(shade),
    )
    return replace(texels, folds=ear_folds(usual, size))


def shell_texels(vertices: Tensor, faces: Tensor, volumes: Volumes) -> Texels:
    mesh, size = with_atlas(vertices, faces, _SHELL_TEXEL_M, _SHELL_COARSE)
    shade = _cast_shade(mesh, volumes) + _OVERHEAD * mesh.normals[:, 1].clamp_max(0)
    thickness_m, from_hair_m = sample_volume(torch.cat([volumes.skull_m, volumes.hair_m]), mesh.vertices)
    return Texels.of(
        mesh, size, _SHELL_COARSE, shade=shade, thickness_m=thickness_m, loose=smoothstep(from_hair_m, *_LOOSE_M)
    )
