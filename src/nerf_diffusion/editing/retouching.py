"""Carry an edit's fields from a few views onto the surface, and develop them there."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Layer, Surface
from nerf_diffusion.head.visor import HALF_LENGTH_M
from nerf_diffusion.imaging.maps import blur, fill, resize_grid, sample_grid, smoothstep
from nerf_diffusion.imaging.retouch import Retouch, develop, overlay, significant
from nerf_diffusion.rendering.projection import lift

_FACE_SPAN_MM = 400
"""The width that a capsule texture would have at the density that it has on the face."""


def _lifted(
    layer: Layer, solid: Layer, cameras: Sequence[Camera], maps: Tensor, size: tuple[int, int], sigma: float
) -> Tensor:
    """The fields over a layer, gathered at `size`."""
    return blur(fill(*lift(Layer(layer.points, torch.empty(4, *size)), solid, cameras, maps, sharpness=4)), sigma)


def _following(fringe: Layer, before: Tensor, after: Tensor, shift: Tensor) -> Layer:
    """Stray hair takes the colour and the movement of the solid that it grows from."""
    roots = capsule.locate(fringe.per_texel(fringe.points))[0]
    change, colour = sample_grid(
        blur(torch.cat([(after - before).abs().amax(0, keepdim=True), after]), 2), roots
    ).split([1, 3])
    texture = torch.cat([torch.lerp(fringe.texture[:3], colour, smoothstep(change, 0.0, 0.08)), fringe.texture[3:]])
    return Layer(fringe.points + sample_grid(shift, capsule.locate(fringe.points)[0]).permute(1, 2, 0), texture)


def retouched(surface: Surface, cameras: Sequence[Camera], maps: Tensor) -> Surface:
    """`maps` holds each view's packed fields: [view, channel, size, size]."""
    solid, visor = surface.solid, surface.visor
    maps = F.interpolate(maps, scale_factor=2, mode="bicubic")
    coarse = _lifted(solid, solid, cameras, maps, (224, 224), 0.6)
    size = max(solid.texture.shape[1:])
    before = resize_grid(solid.texture[:3], size)
    after = develop(before, Retouch.unpack(resize_grid(coarse, size)), _FACE_SPAN_MM / size)
    shift = resize_grid(blur(significant(Retouch.unpack(coarse).shift, 0.3), 1.5), solid.points.shape[:2]) / 1000
    moved = solid.points + shift.permute(1, 2, 0)
    moved[:, 0] = moved[:, -1] = (moved[:, 0] + moved[:, -1]) / 2
    moved[0] = moved[0].mean(0)
    if visor is not None:
        height, width = visor.texture.shape[1:]
        on_visor = resize_grid(_lifted(visor, solid, cameras, maps, (height // 4, width // 4), 1.2), (height, width))
        visor = Layer(visor.points, overlay(Retouch.unpack(on_visor), 2000 * HALF_LENGTH_M / width))
    fringe = surface.fringe and _following(surface.fringe, before, after, shift)
    return Surface(Layer(moved, F.pad(after, (0, 0, 0, 0, 0, 1), value=1)), fringe, visor)
