"""Stray hair: whatever of it the first view shows beyond the solid parts, on a see-through sheet through their rim."""

import torch
import torch.nn.functional as F

from nerf_diffusion.geometry.mesh import grid_mesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import blur, masked_blur, resize, resize_grid, smoothstep
from nerf_diffusion.reconstruction.texels import Sight, enlarged
from nerf_diffusion.reconstruction.view import distance_m

_CELLS, _TEXTURE_SIZE = 56, 896
_OVERLAP_M, _FARTHEST_M = 0.003, 0.04


def grow_fringe(sight: Sight) -> Part | None:
    view, parts = sight.view, sight.view.masks.parts
    beyond = distance_m((sight.depth > 0).float())
    loose = (
        (parts.hair + parts.beard + parts.headwear)
        * view.masks.known
        * smoothstep(beyond, -2 * _OVERLAP_M, -_OVERLAP_M)
    )
    loose = blur(loose * smoothstep(beyond, _FARTHEST_M, _FARTHEST_M / 2), 1)
    if (loose * view.masks.matte).max() < 0.5:
        return None
    alpha = resize(view.observation.matte, _TEXTURE_SIZE) * enlarged(loose, (_TEXTURE_SIZE,) * 2)
    rim = (beyond < 0) & (beyond > -_OVERLAP_M / 2)
    depth = resize_grid(masked_blur(sight.depth, rim.float(), 12), _CELLS + 1)[0]
    places = torch.linspace(0.5 / _TEXTURE_SIZE, 1 - 0.5 / _TEXTURE_SIZE, _CELLS + 1)
    points = view.camera.unproject(torch.stack([*torch.meshgrid(places, places, indexing="xy"), depth], dim=-1))
    materials = Materials(parts.hair, parts.headwear, torch.zeros_like(parts.hair)).pack()
    texture = torch.cat([resize(view.observation.colour, _TEXTURE_SIZE), alpha])
    # Only the cells that hold anything are kept.
    filled = F.adaptive_max_pool2d(alpha, _CELLS)[0] > 0.05
    (top, left), (bottom, right) = filled.nonzero().amin(0).tolist(), (filled.nonzero().amax(0) + 1).tolist()
    texture, materials = (
        each[:, top * cell : bottom * cell, left * cell : right * cell]
        for each in (texture, materials)
        for cell in [each.shape[-1] // _CELLS]
    )
    return Part(
        grid_mesh(view.upright(points[top : bottom + 1, left : right + 1]), texture.shape[1:]), texture, materials
    )
