"""Draw a surface."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import BACKDROP, Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.rendering.interpolation import on_screen
from nerf_diffusion.rendering.kernels import rasterize, resolve

SAMPLES_ACROSS = 1024
"""Smaller pictures are supersampled to about this width, which smooths outlines and matches the textures' detail."""


def draw(surface: Surface, camera: Camera, size: int, height: int | None = None) -> Frame:
    """The surface through a camera, `size` pixels wide and, unless `height` is given, as high. Thread-safe."""
    height = height or size
    # More than 15 by 15 samples would overflow their 16 bits.
    factor = min(max(1, round(SAMPLES_ACROSS / max(size, height))), 8)
    nearest = np.zeros((height * factor, size * factor), np.float32)
    samples, nothing = np.zeros(nearest.shape, np.uint64), np.zeros((0, 0, 0), np.float32)
    # Hair and clothes go first, so that no time is spent on the skin under them.
    for name, part in (dict(reversed(surface.opaque.items())) | surface.parts).items():
        screen = on_screen(part.mesh.vertices, camera, size * factor)
        arrays = (each.contiguous().numpy() for each in (screen, part.shown_faces, part.mesh.uv))
        rasterize(*arrays, part.texels, name in surface.opaque, name != "visor", nearest, samples, nothing)
    frame = Frame(np.zeros((height, size, 4), np.uint8), np.zeros((height, size), np.float32))
    resolve(samples, nearest, frame.rgba, frame.depth)
    return frame


def pictures(surface: Surface, cameras: Sequence[Camera], size: int) -> Tensor:
    """The surface as networks see it, over the backdrop: [view, 3, size, size]."""
    frames = torch.stack([torch.from_numpy(draw(surface, camera, size).rgba) for camera in cameras])
    colour, alpha = (frames.permute(0, 3, 1, 2) / 255).split([3, 1], dim=1)
    return BACKDROP + alpha * (colour - BACKDROP)
