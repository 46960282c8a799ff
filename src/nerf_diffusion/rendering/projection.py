"""Carry pictures onto a surface."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.imaging.maps import blur, sample_image, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_view

_DEPTH_MAP_SIZE = 384
_ON_SURFACE_M = 0.005


def facing(layer: Layer, camera: Camera) -> Tensor:
    """The cosine between each point's normal and its line of sight: [rows, columns]."""
    return (layer.normals * F.normalize(camera.position - layer.points, dim=-1)).sum(-1)


class Visibility:
    """What one camera sees of some meshes.

    It depends on a point's position alone, so it is the same on both sides of a seam, and a crease or a nostril is
    seen as well as the surface around it.
    """

    def __init__(self, meshes: Sequence[Mesh], camera: Camera, reach_m: float = 0.012) -> None:
        """A point that lies up to `reach_m` behind the surface still counts as seen."""
        cosines = [(mesh.normals * F.normalize(camera.position - mesh.vertices, dim=-1)).sum(-1) for mesh in meshes]
        cosine, depth = interpolate_view(
            meshes, [each.clamp_min(0)[:, None] for each in cosines], camera, _DEPTH_MAP_SIZE
        )
        self.camera, self._reach_m = camera, reach_m
        self._maps = torch.stack([depth.where(depth > 0, depth.max()), blur(cosine[None, ..., 0], 1.5)[0]])

    def at(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For points [rows, columns, 3]: 1 where they are seen, the surface's cosine, and their depth behind it."""
        projected = self.camera.project(points)
        depth, cosine = sample_image(self._maps, projected)
        in_picture = smoothstep((projected[..., :2] - 0.5).abs().amax(-1), 0.5, 0.49)
        behind = (projected[..., 2] - depth).clamp_min(0)
        return smoothstep(behind, self._reach_m, self._reach_m / 2) * in_picture, cosine, behind


class Lift:
    """Blends views' maps at points [rows, columns, 3], favouring the view that sees each point most squarely."""

    def __init__(self, points: Tensor, views: Sequence[Visibility], sharpness: int = 6) -> None:
        unhidden, cosine, behind = map(torch.stack, zip(*(view.at(points) for view in views), strict=True))
        visible = unhidden * smoothstep(cosine, 0.05, 0.3)
        weights = visible * cosine**sharpness / (1 + (behind / _ON_SURFACE_M) ** 4)
        self.seen = visible.amax(0, keepdim=True)  # from 0 to 1, as `maps.fill` takes it
        self._shares = weights / weights.sum(0).clamp_min(1e-30)
        self._places = [view.camera.project(points) for view in views]

    def __call__(self, maps: Tensor) -> Tensor:
        """[view, channel, size, size] to [channel, rows, columns], which is 0 where no view sees."""
        total = torch.zeros(maps.shape[1], *self.seen.shape[1:])
        for values, places, share in zip(maps, self._places, self._shares, strict=True):
            total.addcmul_(sample_image(values, places), share)
        return total
