"""Draw a surface."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.records import BACKDROP, Frame
from nerf_diffusion.geometry.surface import Surface
from nerf_diffusion.rendering.bands import GLASSY, OPAQUE, WISPY, Scene, render

SAMPLES_ACROSS = 1024
"""Smaller pictures are supersampled to about this width, which smooths outlines and matches the textures' detail.
Those under twice as large still have two samples each way. Past that, averaging would only blur the texture."""


def _scene(surface: Surface) -> Scene:
    """It holds the addresses of the surface's texels, so it must not outlive the surface."""
    parts, table, start, opaque = surface.parts, [], 0, surface.opaque
    for name, part in parts.items():
        kind = OPAQUE if name in opaque else GLASSY if name == "visor" else WISPY
        table.append((start, len(part.shown_faces), kind, part.texels.ctypes.data, *part.texels.shape))
        start += len(part.mesh.vertices)
    arrays = zip(*((part.mesh.vertices, part.mesh.uv, part.shown_faces) for part in parts.values()), strict=True)
    vertices, uv, faces = map(torch.cat, arrays)
    return Scene(vertices.float().numpy(), uv.float().numpy(), faces.numpy(), np.array(table, np.int64))


def _matrix(camera: Camera, width: int) -> np.ndarray:
    """`Camera.project` as a matrix, in samples from the first one's centre."""
    focal, (across, down) = camera.focal * width, np.multiply(camera.centre, width) - 0.5
    lens = np.array([[focal, 0, -across], [0, -focal, -down], [0, 0, -1]])
    return (lens @ np.linalg.inv(camera.to_head.double().numpy())[:3]).astype(np.float32)


def draw(surface: Surface, camera: Camera, size: int, height: int | None = None) -> Frame:
    """The surface through a camera, `size` pixels wide and, unless `height` is given, as high. Thread-safe."""
    height = height or size
    share = SAMPLES_ACROSS / max(size, height)
    # More than 15 by 15 samples would overflow their 16 bits.
    factor = min(max(round(share), 2), 8) if share > 0.5 else 1
    frame = Frame(np.empty((height, size, 4), np.uint8), np.empty((height, size), np.float32))
    words = frame.rgba.view(np.int32).reshape(height, size)
    render(_scene(surface), _matrix(camera, size * factor), factor, words, frame.depth)
    return frame


def pictures(surface: Surface, cameras: Sequence[Camera], size: int) -> Tensor:
    """The surface as networks see it, over the backdrop: [view, 3, size, size]."""
    frames = torch.stack([torch.from_numpy(draw(surface, camera, size).rgba) for camera in cameras])
    colour, alpha = (frames.permute(0, 3, 1, 2) / 255).split([3, 1], dim=1)
    return BACKDROP + alpha * (colour - BACKDROP)
