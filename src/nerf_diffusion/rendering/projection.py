"""Carry pictures onto a surface."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.imaging.maps import sample_image, smoothstep
from nerf_diffusion.rendering.raster import trace

_DEPTH_MAP_SIZE = 384


def facing(layer: Layer, camera: Camera) -> Tensor:
    """The cosine between each point's normal and its line of sight: [rows, columns]."""
    return (layer.normals * F.normalize(camera.position - layer.points, dim=-1)).sum(-1)


def unhidden(points: Tensor, solid: Layer, camera: Camera) -> Tensor:
    """1 where points [rows, columns, 3] are in the square picture and not behind the solid, falling to 0."""
    projected = camera.project(points)
    depth = trace(solid.points, camera, _DEPTH_MAP_SIZE)[1]
    depth = torch.where(depth > 0, depth, projected[..., 2].max())
    behind = projected[..., 2] - sample_image(depth[None], projected)[0]
    return smoothstep(behind, 0.012, 0.005) * smoothstep((projected[..., :2] - 0.5).abs().amax(-1), 0.5, 0.49)


def lift(
    layer: Layer, solid: Layer, cameras: Sequence[Camera], maps: Tensor, sharpness: float = 6.0, two_sided: bool = False
) -> tuple[Tensor, Tensor]:
    """Blend maps [view, channel, size, size] into a layer's texture, favouring the view that sees it most squarely.

    Returns the values [channel, height, width] and how surely each texel was seen [1, height, width], from 0 to 1:
    what `maps.fill` takes.
    """
    texels = layer.per_texel(layer.points)
    total, weights, seen = torch.zeros(()), torch.zeros(()), torch.zeros(())
    for camera, values in zip(cameras, maps, strict=True):
        square = facing(layer, camera)
        square = square.abs() if two_sided else square.clamp_min(0)
        visible = unhidden(layer.points, solid, camera) * smoothstep(square, 0.05, 0.3)
        weight, visible = layer.per_texel(torch.stack([visible * square**sharpness, visible], dim=-1)).unbind(-1)
        total = total + weight * sample_image(values, camera.project(texels))
        weights, seen = weights + weight, torch.maximum(seen, visible)
    return total / weights.clamp_min(1e-30), seen[None]
