"""A brimmed hat, so that the backbone knows an edit that changes the outline."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.surface import Layer, Surface, TexturedMesh
from nerf_diffusion.imaging.maps import resize_grid

_BAND_M, _BRIM_M, _CLEARANCE_M = 0.068, 0.05, 0.006
_RINGS, _SPOKES = 48, 49
_LAMP = F.normalize(torch.tensor([-0.2, 0.6, 0.75]), dim=0)


def hat_alone(head: Surface) -> Surface:
    """A white hat that fits the head, which is invisible but still hides what lies behind it."""
    faint = torch.full((4, 2, 2), 0.025)  # just opaque enough to be drawn at all
    vertices = torch.cat([mesh.vertices for mesh in head.occluders])
    points = _points(vertices[vertices[:, 1] > _BAND_M])
    light = 0.6 + 0.4 * Layer(points, faint).normals @ _LAMP
    ribbon = (points[..., 1] > _BAND_M) & (points[..., 1] < _BAND_M + 0.02)
    shade = (light * torch.where(ribbon, 0.3, 1)).clamp(0, 1)
    hat = Layer(points, F.pad(shade.expand(3, -1, -1), (0, 0, 0, 0, 0, 1), value=1))
    hidden = {name: TexturedMesh(part.mesh, faint) for name, part in head.opaque.items()}
    return Surface(hidden["solid"], visor=hat).with_parts(hidden)


def _points(covered: Tensor) -> Tensor:
    low, high = covered.amin(0) - _CLEARANCE_M, covered.amax(0) + _CLEARANCE_M
    top = float(high[1])
    # Each ring's share of the crown's girth, how far it stands out past that, and its height.
    profile = torch.tensor(
        [
            [0.01, 0, top],
            [0.7, 0, top],
            [0.95, 0, top - 0.015],
            [1, 0, (top + _BAND_M) / 2],
            [1.03, 0, _BAND_M],
            [1.03, _BRIM_M / 2, _BAND_M - 0.002],
            [1.03, _BRIM_M, _BAND_M - 0.008],
        ]
    )
    share, brim, height = resize_grid(profile.T[..., None], (_RINGS, 1))
    around, middle, half = torch.linspace(-math.pi, math.pi, _SPOKES), (low + high) / 2, (high - low) / 2
    across = middle[0] + (share * half[0] + brim) * around.sin()
    forward = middle[2] + (share * half[2] + brim) * around.cos()
    return torch.stack([across, height.expand_as(across), forward], dim=-1)
