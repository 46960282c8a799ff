"""Carry maps from a few views to every part of a surface, its unseen back included."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.geometry.surface import Surface, TexturedMesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.projection import Lift, Visibility

SKIN, HAIR, CLOTH = range(3)


def material_shares(part: TexturedMesh, size: tuple[int, int] | None = None) -> Tensor:
    """Skin, hair and cloth over a texture [3, height, width]; the rest is a cover. An unlabelled mesh is all skin."""
    packed = part.materials if isinstance(part, Part) else torch.zeros(Materials.channel_count(), 1, 1)
    made_of = Materials.unpack(packed)
    shares = torch.cat([made_of.skin, made_of.hair, made_of.cloth])
    return resize(shares, size) if size else shares


class AnchorViews:
    """What each pixel of some views shows, at the size of the maps that will be carried."""

    def __init__(self, surface: Surface, cameras: Sequence[Camera], size: int) -> None:
        meshes, shares = surface.occluders, [material_shares(part) for part in surface.opaque.values()]
        self.visibility = [Visibility(meshes, camera) for camera in cameras]
        views = (sample_view(meshes, shares, camera, size) for camera in cameras)
        self.shares, self.depth = map(torch.stack, zip(*views, strict=True))  # [view, 3, size, size], and without the 3
        self.points = torch.stack([camera.points(depth) for camera, depth in zip(cameras, self.depth, strict=True)])
        cosines = [view.at(points)[1] for view, points in zip(self.visibility, self.points, strict=True)]
        self.squareness = torch.stack(cosines).where(self.depth > 0, 0) ** 2


class Transfer:
    """Maps [view, channel, size, size] at any point: as the views show it, or else as the nearest pixels that count."""

    def __init__(self, views: AnchorViews, maps: Tensor, weights: Tensor, size: int | None = None) -> None:
        """With a `size`, the maps are enlarged to it, so that their pixels do not show."""
        weights = weights * views.squareness
        counted = weights > 0
        self._maps = maps if size is None else F.interpolate(maps, size, mode="bicubic")
        self._unseen = Extrapolation(views.points[counted], maps.permute(0, 2, 3, 1)[counted], weights[counted])

    def __call__(self, points: Tensor, lift: Lift) -> Tensor:
        """Points [rows, columns, 3] and their lift to values [channel, rows, columns]."""
        return torch.lerp(
            self._unseen(points.flatten(0, 1)).unflatten(1, points.shape[:2]), lift(self._maps), lift.seen
        )
