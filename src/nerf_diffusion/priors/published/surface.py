"""A closed, textured head from a few views with depth.

A generator's field means nothing where its training cameras never looked, so the shape comes from what they do see.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.surface import Layer
from nerf_diffusion.imaging.maps import blur, fill, off_background, sample_image, smoothstep
from nerf_diffusion.rendering.interpolation import depth_map
from nerf_diffusion.rendering.projection import Lift, Visibility, facing

_GRID = (144, 192)
_OUTLINE_SIZE = 256
_TEXTURE = (768, 1024)
_RADII_M = torch.linspace(0.03, 0.21, 46)
_BAND_M = 0.016
"""How far behind a seen surface the head is taken to go on."""
_SKULL_M, _NECK_M = 0.085, 0.05
_SHOULDERS_M = -0.1
_BACK_M, _BACK_BLUR = (0.01, -0.025), 5  # in cells of the grid


def carve(cameras: Sequence[Camera], depths: Tensor) -> Tensor:
    """Fuse z-depth maps [view, 1, size, size], 0 for none, into a capsule's points [rows, columns, 3].

    Each view votes on the truncated signed distance along the capsule's rays. A plain head fills in what none sees.
    """
    origins, directions = capsule.rays(capsule.coordinates(*_GRID))
    plain = _SKULL_M + (_NECK_M - _SKULL_M) * smoothstep(origins[..., 1:2], -0.03, -0.09)
    weights = torch.full((*_GRID, len(_RADII_M)), 0.02)
    votes = weights * ((_RADII_M - plain) / _BAND_M).clamp(-1, 1)
    points = (origins[..., None, :] + directions[..., None, :] * _RADII_M[:, None]).flatten(0, 1)
    for camera, depth in zip(cameras, depths, strict=True):
        projected, found = camera.project(points), (depth > 0).float()
        surface, covered = sample_image(torch.cat([fill(depth, found), found]), projected)
        ahead = torch.where(covered > 0.5, (surface - projected[..., 2]) / _BAND_M, 1).view_as(votes)
        # The picture's border is continued outward, so that shoulders go on, but it gives way to any real view.
        inside = 0.1 + 0.9 * smoothstep((projected[..., :2] - 0.5).abs().amax(-1), 0.52, 0.48).view_as(votes)
        above = smoothstep(projected[..., 1], 0, -0.02).view_as(votes)  # where hair would go on as a column
        weight = inside * (1 - above) * smoothstep(ahead, -1.5, -0.5)
        votes, weights = votes + weight * ahead.clamp(-1, 1), weights + weight
    radius = _outermost_crossing(votes / weights)
    # Views only graze the back, and leave knobs there and a step down to the plain head.
    behind = smoothstep(capsule.points(radius)[..., 2], *_BACK_M)
    radius = radius.lerp(blur(radius[None], _BACK_BLUR)[0], behind)
    # Shoulders leave the picture before they end, and never narrow downward.
    shoulders = (origins[..., 1] < _SHOULDERS_M) * smoothstep(directions[..., 0].abs(), 0.4, 0.7)
    return capsule.points(_closed(radius.lerp((radius * (shoulders > 0)).cummax(0).values, shoulders)))


def _outermost_crossing(distance: Tensor) -> Tensor:
    last_inside = ((distance < 0) * torch.arange(len(_RADII_M))).amax(-1, keepdim=True).clamp_max(len(_RADII_M) - 2)
    inner, outer = distance.gather(-1, last_inside), distance.gather(-1, last_inside + 1)
    share = (-inner / (outer - inner).clamp_min(1e-6)).clamp(0, 1)
    return torch.lerp(_RADII_M[last_inside], _RADII_M[last_inside + 1], share)[..., 0]


def _closed(radius: Tensor) -> Tensor:
    """Smooth, with the seam at the back and the crown still shut."""
    radius = blur(radius[None], 0.8)[0]
    radius[:, [0, -1]] = radius[:, [0, -1]].mean(1, keepdim=True)
    radius[0] = radius[0].mean()
    return radius


def paint(points: Tensor, cameras: Sequence[Camera], pictures: Tensor) -> Layer:
    """Texture the points from pictures [view, 3, size, size], and continue the colours where none sees."""
    blank = Layer(points, torch.ones(4, *_TEXTURE))
    outlines = (depth_map([blank.mesh], camera, _OUTLINE_SIZE)[None] for camera in cameras)
    lift = Lift(blank.per_texel(points), [Visibility([blank.mesh], camera) for camera in cameras])
    colour = lift(torch.stack(list(map(off_background, pictures, outlines))))
    return Layer(points, torch.cat([fill(colour, lift.seen), blank.texture[3:]]))


def with_photo(layer: Layer, camera: Camera, photo: Tensor) -> Layer:
    """Lay a premultiplied photo [4, size, size] over the texture wherever it sees the surface squarely enough."""
    lift = Lift(layer.per_texel(layer.points), [Visibility([layer.mesh], camera)])
    seen_in_photo, seen = lift(photo[None]), lift.seen
    square = layer.per_texel(smoothstep(facing(layer, camera), 0.3, 0.6)[..., None])[..., 0]
    colour = layer.texture[:3] + seen * square * (seen_in_photo[:3] - seen_in_photo[3:] * layer.texture[:3])
    return Layer(layer.points, torch.cat([colour, layer.texture[3:]]))
