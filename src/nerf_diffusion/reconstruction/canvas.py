"""A part's texture before it has colour: where each texel is, and how much light reaches it."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.atlas import with_atlas
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.voxels import sample_volume
from nerf_diffusion.head.template import Appearance, Template
from nerf_diffusion.reconstruction.view import View
from nerf_diffusion.reconstruction.volume_network import REACH_M
from nerf_diffusion.reconstruction.volumes import Volumes
from nerf_diffusion.rendering.interpolation import interpolate_texture

COARSE = 3
"""Whatever is smooth is worked out for one texel in this many, each way."""
_SKIN_SIZES = (864, 2048)
_SKIN_SIDE_M = 0.4  # the width that the skin's texture would have at the density that it has on the face
_SHELL_TEXEL_M = 0.00062
_DEEPEST_SHADE, _OVERHEAD = -0.6, 0.35  # log brightness in a fold, and how much less light comes from below
_EAR_LIGHT = torch.tensor([0.35, 0.4, 0.2])  # log brightness for a normal that points outward, up and forward
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_RECT, (5, 5))


def spread_over(mesh: Mesh, values: Tensor, size: Sequence[int]) -> tuple[Tensor, Tensor]:
    """Values [vertex, channel] as maps that reach two texels past each chart, and the mask of the charts."""
    floor = values.amin(0)
    found, used = interpolate_texture(mesh, values - floor, size)
    grown = torch.from_numpy(cv2.dilate(found.numpy(), _NEIGHBOURS)).view_as(found)
    return found.where(used[..., None], grown).add_(floor).permute(2, 0, 1), used[None].float()


@dataclass(frozen=True)
class Texels:
    """One opaque part. Maps are [channel, rows, columns], and coarse."""

    mesh: Mesh
    size: tuple[int, int]  # of its texture
    points: Tensor
    shade: Tensor  # the log of the share of the light that reaches it
    ears: Tensor
    inner: Tensor  # the eyeballs and the mouth's lining
    scalp: Tensor  # how often people have hair there
    used: Tensor

    @classmethod
    def of(cls, mesh: Mesh, size: tuple[int, int], traits: Tensor, coarse: int = COARSE) -> "Texels":
        """`traits` [vertex, 4] are the shade, the ears, the inner pieces and the scalp."""
        maps, used = spread_over(mesh, torch.cat([mesh.vertices, traits], dim=1), [side // coarse for side in size])
        points, shade, ears, inner, scalp = maps.contiguous().split([3, 1, 1, 1, 1])
        return cls(mesh, size, points, shade, ears, inner, scalp, used)


def _cast_shade(mesh: Mesh, volumes: Volumes) -> Tensor:
    """The log of the light that is left by whatever stands just off the surface."""
    solid = volumes.hair_m.minimum(volumes.bust_m).minimum(volumes.skull_m)
    clear = (sample_volume(solid, mesh.vertices + REACH_M * mesh.normals)[0] / REACH_M).clamp(-1, 1)
    return _DEEPEST_SHADE * (1 - clear) / 2


def skin_texels(template: Template, usual: Appearance, skin: Mesh, view: View, volumes: Volumes) -> Texels:
    """As fine as the picture is."""
    least, most = _SKIN_SIZES
    pixels_per_m = view.observation.colour.shape[-1] * view.camera.focal / float(view.camera.position.norm())
    size = min(max(round(pixels_per_m * _SKIN_SIDE_M / 32) * 32, least), most)
    outward = torch.cat([skin.normals[:, :1] * skin.vertices[:, :1].sign(), skin.normals[:, 1:]], dim=1)
    folds = outward @ _EAR_LIGHT - _EAR_LIGHT[0] / 2
    shade = _cast_shade(skin, volumes).lerp(folds, template.ears) + usual.light
    traits = torch.stack([shade, template.ears, template.inner, usual.hair], dim=1)
    return Texels.of(skin, (size, size), traits, COARSE * size // least)


def shell_texels(vertices: Tensor, faces: Tensor, volumes: Volumes) -> Texels:
    mesh, size = with_atlas(vertices, faces, _SHELL_TEXEL_M, COARSE)
    shade = _cast_shade(mesh, volumes) + _OVERHEAD * mesh.normals[:, 1].clamp_max(0)
    return Texels.of(mesh, size, F.pad(shade[:, None], (0, 3)))
