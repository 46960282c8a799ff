"""Soft outlines: see-through fins that stand on the solid head and carry the plate's stray hair."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.imaging.maps import blur, resize, resize_grid, sample_grid, sample_image, smoothstep
from nerf_diffusion.priors.compact.outline import rim_azimuths
from nerf_diffusion.priors.compact.plate import Plate
from nerf_diffusion.seeds import generator

_HEIGHTS_M = torch.linspace(-0.006, 0.03, 5)
_TEXELS_PER_CELL = 12
_ROWS, _TEXEL_ROWS = 97, 768
_EXTRA_FINS_DEG = (135, 113, 67, 45)


def _fin(radius: Tensor, around: float) -> tuple[Tensor, Tensor]:
    """Its points [rows, 5, 3], and the coordinates of its root at each row of texels [texel rows, 1, 2]."""
    column = capsule.column_at(torch.tensor(around))
    root = torch.stack([column.expand(_ROWS), torch.linspace(-1, 1, _ROWS)], dim=-1)[:, None]
    origins, directions = capsule.rays(root)
    points = origins + directions * (sample_grid(radius[None], root)[0] + _HEIGHTS_M)[..., None]
    return points, resize_grid(root.permute(2, 0, 1), (_TEXEL_ROWS, 1)).permute(1, 2, 0)


def _fuzz(heights: Tensor, key: int) -> Tensor:
    """Single hairs that lift from the rest and thin out: alpha [1, texel rows, heights]."""
    draw = generator("fuzz", key)
    strands, tufts = (torch.randn(1, rows, columns, generator=draw) for rows, columns in ((60, len(heights)), (40, 1)))
    strands, tufts = resize(strands, (_TEXEL_ROWS, len(heights))), resize(tufts, (_TEXEL_ROWS, 1))
    return smoothstep(heights - 0.0013 * strands - 0.001 * tufts, 0.0035, -0.0005) * 0.85


def grow_fringe(plate: Plate, radius: Tensor, texture: Tensor, hair: Tensor) -> Layer:
    """One fin on each side shows the plate's own outline. The others lend its wisps to other views."""
    across = (len(_HEIGHTS_M) - 1) * _TEXELS_PER_CELL + 1
    heights = torch.linspace(_HEIGHTS_M[0], _HEIGHTS_M[-1], across)
    taper = smoothstep(heights, -0.0045, -0.002) * smoothstep(heights, 0.028, 0.02)
    well_framed = smoothstep(blur(resize(plate.framed, 128), 1.5), 0.7, 0.99)
    yaw, fins, own_fins = math.radians(plate.camera.angles_deg[0]), [], []
    for rim in rim_azimuths(yaw):
        points, root = _fin(radius, rim)
        texels = resize_grid(points.permute(2, 0, 1), (_TEXEL_ROWS, across)).permute(1, 2, 0)
        places = plate.camera.project(texels)
        alpha = sample_image(plate.matte, places) * sample_image(well_framed, places, "zeros") * taper
        # Where the fin is solid to its tip, it lies behind the face or a shoulder and is no outline.
        alpha = alpha * smoothstep(
            F.avg_pool2d(alpha[..., heights > 0.006].mean(-1, keepdim=True), (15, 1), 1, (7, 0)), 0.6, 0.4
        )
        alpha = alpha * smoothstep(torch.tensor(abs(rim - yaw)), 1.85, 1.72)
        # From the front, a turned photo's outline lies behind the head, where long wisps would float.
        wisps = (
            alpha
            * smoothstep(sample_grid(hair, root), 0.4, 0.8)
            * (1 - plate.turned * smoothstep(heights, 0.002, 0.009))
        )
        # Close to the head, or on a bare outline, the plate's colour would draw a line across the completed hair.
        shows_hair = smoothstep(sample_image(plate.hair, places), 0.4, 0.8) * smoothstep(heights, 0.002, 0.006)
        colour = torch.lerp(sample_grid(texture, root), sample_image(plate.colour, places), shows_hair)
        own_fins.append((points, torch.cat([colour, wisps])))
        for degrees in _EXTRA_FINS_DEG:
            points, root = _fin(radius, math.copysign(math.radians(degrees), rim))
            sideways = root + torch.stack([heights * 2, torch.zeros(across)], dim=-1)
            lent = torch.maximum(wisps * smoothstep(heights, 0.02, 0.004), taper * _fuzz(heights, degrees))
            lent = lent * smoothstep(sample_grid(hair, root), 0.7, 0.95)
            fins.append((points, torch.cat([sample_grid(texture, sideways), lent])))
    # Fins share one grid; the cells between them are left empty.
    fins += own_fins
    textures = torch.cat([F.pad(rgba, (0, _TEXELS_PER_CELL - 1)) for _, rgba in fins], dim=-1)
    return Layer(torch.cat([points for points, _ in fins], dim=1), textures[..., : 1 - _TEXELS_PER_CELL].clamp(0, 1))
