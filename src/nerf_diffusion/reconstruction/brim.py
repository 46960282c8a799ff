"""A hat's brim, which is too thin for the volumes: a disc that reaches as far as its two tips do."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh, grid_mesh
from nerf_diffusion.head.parts import Materials, Part
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.rendering.interpolation import depth_map

_LEAST_OVERHANG_M = 0.015
_RISE_M = (-0.05, 0.025)  # from the hat's edge: tips that hang lower or stand higher are a scarf, horns or ears
_SLICE_M = 0.01
_SPOKES, _TEXTURE = 65, (64, 256)
# From inside the crown out to the rim, and back underneath: shares of the girth and of the overhang, and heights.
_PROFILE = (
    (0.01, 0.95, 0.98, 1, 1, 1, 1, 1, 0.01),
    (0, 0, 0, 0.3, 0.95, 1, 0.95, 0, 0),
    (0.025, 0.025, 0.006, 0.003, 0.001, -0.001, -0.002, -0.001, 0),
)


def brim(camera: Camera, headwear: Tensor, colour: Tensor, head: Sequence[Mesh]) -> Part | None:
    """From a front view's mask of headwear [size, size] and its colour. None unless both sides stand out."""
    size, vertices = len(headwear), torch.cat([mesh.vertices for mesh in head])
    depth, middle = depth_map(head, camera, size), int(camera.project(torch.zeros(3))[0] * size)
    on_forehead = (headwear[:, middle] & (depth[:, middle] > 0)).nonzero()
    if not len(on_forehead):
        return None
    front = camera.points(depth)[int(on_forehead.max()), middle]
    girth = torch.cat([vertices[(vertices[:, 1] - front[1]).abs() < _SLICE_M], front[None]])
    low, high = girth.aminmax(dim=0)
    centre = (low + high) / 2
    places = camera.points(torch.full_like(depth, float(camera.project(centre)[2])))[headwear]
    left, right = places[places[:, 0].argmin()], places[places[:, 0].argmax()]
    overhangs = torch.stack([low[0] - left[0], right[0] - high[0]])
    rises = torch.stack([left[1], right[1]]) - front[1]
    if overhangs.min() < _LEAST_OVERHANG_M or rises.min() < _RISE_M[0] or rises.max() > _RISE_M[1]:
        return None

    hub = torch.stack([centre[0], (left[1] + right[1]) / 2, centre[2]])
    (half_width, _, half_length), overhang = high - centre, overhangs.mean()
    # It is tipped back until its front hides no more of the forehead than the hat does.
    peak = camera.unproject(torch.cat([camera.project(front)[:2], camera.project(hub)[2:] - half_length - overhang]))
    slope = (peak - hub)[1].relu() / (half_length + overhang)
    (inner, outer, height), around = torch.tensor(_PROFILE)[..., None], torch.linspace(-torch.pi, torch.pi, _SPOKES)
    across = (inner * half_width + outer * overhang) * around.sin()
    forward = (inner * half_length + outer * overhang) * around.cos()
    points = hub + torch.stack([across, height + slope * forward, forward], dim=-1)
    felt = F.pad(resize(colour, size)[:, headwear].median(1).values, (0, 1), value=1)
    cloth = Materials(hair=torch.zeros(1, 2, 2), cloth=torch.ones(1, 2, 2), cover=torch.zeros(1, 2, 2))
    return Part(grid_mesh(points, _TEXTURE), felt[:, None, None].repeat(1, *_TEXTURE), cloth.pack())
