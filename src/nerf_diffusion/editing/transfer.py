"""Carry maps from a few views to every part of a surface, its unseen back included."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.head.regions import texture_size
from nerf_diffusion.imaging.maps import blur, fill, resize
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.projection import Lift, Visibility

SKIN, HAIR, CLOTH = range(3)

_TONE_TEXEL_MM, _RIDGE = 2.4, 1e-3
_REACH_M = 0.035  # nostrils, the mouth and the underside of the chin take the edit of what hides them


def material_shares(part: TexturedMesh, size: tuple[int, int] | None = None) -> Tensor:
    """Skin, hair and cloth over a texture [3, height, width]; the rest is a cover. An unlabelled mesh is all skin."""
    packed = part.materials if isinstance(part, Part) else torch.zeros(Materials.channel_count(), 1, 1)
    made_of = Materials.unpack(packed)
    shares = torch.cat([made_of.skin, made_of.hair, made_of.cloth])
    return resize(shares, size) if size else shares


def tone_map(part: TexturedMesh, size: tuple[int, int]) -> Tensor:
    """Log colour over a texture [3, height, width], without its strands."""
    return resize(blur(log_colour(resize(part.texture[:3], texture_size(part, _TONE_TEXEL_MM))), 1), size)


class AnchorViews:
    """What each pixel of some views shows, at the size of the maps that will be carried."""

    def __init__(self, surface: Surface, cameras: Sequence[Camera], size: int) -> None:
        meshes, parts = surface.occluders, surface.opaque.values()
        self.visibility = [Visibility(meshes, camera, _REACH_M) for camera in cameras]
        sizes = ((part, texture_size(part, _TONE_TEXEL_MM / 2)) for part in parts)
        maps = [torch.cat([material_shares(part, own), tone_map(part, own)]) for part, own in sizes]
        seen, depths = map(torch.stack, zip(*(sample_view(meshes, maps, each, size) for each in cameras), strict=True))
        self.shares, self.tone = seen.chunk(2, dim=1)  # [view, 3, size, size]
        self.points = torch.stack([camera.points(depth) for camera, depth in zip(cameras, depths, strict=True)])
        cosines = [view.at(points)[1] for view, points in zip(self.visibility, self.points, strict=True)]
        self.squareness = torch.stack(cosines).where(depths > 0, 0) ** 2


class Transfer:
    """Carries maps [view, channel, size, size] to any point, from the pixels that are mostly of one material.

    A point takes what the views show there, or else what they show nearest to it. Hair is changed as a whole, so
    what is unseen of it follows all that is seen, and how the maps there go with its glints and shadows.
    """

    def __init__(self, views: AnchorViews, maps: Tensor, share: Tensor, is_hair: bool = False, zoom: int = 1) -> None:
        purity = (2 * share - 1).relu() ** 2
        continued = torch.stack([fill(view * (known > 0), known) for view, known in zip(maps, purity, strict=True)])
        self._maps = F.interpolate(continued, scale_factor=zoom, mode="bicubic")
        weights = purity[:, 0] * views.squareness
        counted = weights > 0
        values, tone = (each.permute(0, 2, 3, 1)[counted] for each in (maps, views.tone))
        self._slopes = _slopes(tone, values, weights[counted] * is_hair)
        self._unseen = Extrapolation(views.points[counted], values - tone @ self._slopes, weights[counted], is_hair)

    def __call__(self, points: Tensor, lift: Lift, tone: Tensor | None = None) -> Tensor:
        """Points [rows, columns, 3], their lift and their `tone_map` to values [channel, rows, columns]."""
        unseen = self._unseen(points.flatten(0, 1))
        if tone is not None:
            unseen = unseen.addmm(self._slopes.T, tone.flatten(1))
        return torch.lerp(unseen.unflatten(1, points.shape[:2]), lift(self._maps), lift.seen)


def _slopes(inputs: Tensor, outputs: Tensor, weights: Tensor) -> Tensor:
    """Weighted ridge regression, of rows [point, channel]: [input, output]."""
    shares = F.normalize(weights, p=1, dim=0)
    centred = inputs - shares @ inputs
    return torch.linalg.solve((centred.T * shares) @ centred + _RIDGE * torch.eye(3), (centred.T * shares) @ outputs)
