"""From the network's volumes to meshes of the hair and the bust, trimmed to what the first view shows."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import ndimage
from skimage.measure import marching_cubes
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh, smoothed
from nerf_diffusion.geometry.voxels import HIGH_M, LOW_M, SHAPE, VOXEL_M, sample_volume, voxel_centres
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.head.rig import body_share, posed
from nerf_diffusion.imaging.maps import fill, smoothstep
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.outlines import at
from nerf_diffusion.reconstruction.view import WORK_SIZE, View, distance_m
from nerf_diffusion.reconstruction.volume_network import MATERIALS, REACH_M
from nerf_diffusion.reconstruction.volumes import Volumes
from nerf_diffusion.rendering.interpolation import interpolate_view

_HAIR_SHAPE = tuple(count * 3 // 2 for count in SHAPE)
_SLACK_M = 0.002  # near the outline the volumes grow by this much, and are then trimmed to it
_STUBBLE_M = 0.008  # a beard that is thinner is only colour on the skin
_LEAST_M3 = 3e-5
_NAPE_M = -0.04
_ROUNDING_M, _BEHIND_M = 0.014, (-0.04, -0.08)
_HIDDEN_SHARE = 0.7  # of the furthest that hair is seen to stand off the skull
_TOUPEE_M2 = 0.015  # a quarter of a scalp


class _Trimmer:
    """Nothing may stand over the background, nor in front of bare skin."""

    def __init__(self, view: View, skin: Mesh, shares: Tensor) -> None:
        self.view, masks = view, view.masks
        share, depth = interpolate_view([view.pose(skin, shares)], [shares], view.camera, WORK_SIZE)
        bare = masks.materials[:1] * masks.matte * masks.known * (depth > 0) * (share[..., 0] < 0.9)
        self.maps = torch.cat([masks.outside_m, -distance_m(bare), fill(depth[None], (depth[None] > 0).float())])
        self.covered = (depth[None] > 0).float()

    def modest_behind(self, hair_m: Tensor, skull_m: Tensor) -> Tensor:
        """Hair that the head hides stands no further off than what is seen, so no knot is guessed there."""
        near = hair_m[0] < REACH_M / 2
        points, own, height = voxel_centres()[near], hair_m[0, near], skull_m[0, near]
        covered, outside = at(torch.cat([self.covered, self.maps[:1]]), self.view.camera.project(points))
        hidden = (covered > 0.5) & (points[:, 2] < 0)
        seen = ~hidden & (own < 0) & (outside < 0) & (points[:, 1] > _NAPE_M)
        # Below the back of the skull, hair hangs clear of the neck.
        furthest = F.pad(_HIDDEN_SHARE * height[seen], (0, 1), value=VOXEL_M).max() + (-_NAPE_M - points[:, 1]).relu()
        return hair_m.masked_scatter(near, own.maximum(height - furthest).where(hidden, own))

    def __call__(self, distances: Tensor) -> Tensor:
        near = distances < REACH_M / 2
        projected = self.view.camera.project(posed(voxel_centres(tuple(distances.shape))[near], self.view.body_turn))
        outside, on_skin, skin_depth = at(self.maps, projected)
        before_skin = on_skin.minimum(skin_depth + VOXEL_M - projected[:, 2])
        slack = _SLACK_M * smoothstep(outside, -REACH_M, -VOXEL_M)
        return distances.masked_scatter(near, (distances[near] - slack).maximum(outside).maximum(before_skin))


def _surface(distances: Tensor, skull_m: Tensor) -> tuple[Tensor, Tensor] | None:
    """Vertices and faces, without specks and without what lies inside the head."""
    low, step = (
        torch.tensor(LOW_M),
        (torch.tensor(HIGH_M) - torch.tensor(LOW_M)) / (torch.tensor(distances.shape[::-1]) - 1),
    )
    pieces = ndimage.label(distances < 0)[0]
    specks = np.bincount(pieces.ravel()) * float(step.prod()) < _LEAST_M3
    closed = F.pad(distances.where(torch.from_numpy(~specks[pieces]), distances.abs()), (1,) * 6, value=REACH_M)
    if closed.min() >= 0:
        return None
    places, faces = (torch.from_numpy(each.copy()) for each in marching_cubes(closed.numpy(), 0)[:2])
    vertices = smoothed(low + (places.flip(1) - 1) * step, faces)
    buried = (sample_volume(skull_m, vertices)[0] < -VOXEL_M) & (body_share(vertices)[:, 0] < 0.9)
    faces = faces[~buried[faces].all(1)].flip(1)
    return (vertices, faces) if len(faces) else None


def _rounded_behind(hair_m: Tensor, skull_m: Tensor) -> Tensor:
    """Without spikes where no view confirms them. A knot that the network half expects would be one."""
    solid = hair_m.minimum(skull_m).clamp(-REACH_M, REACH_M)[0]
    rounded = torch.from_numpy(ndimage.gaussian_filter(solid.numpy(), _ROUNDING_M / VOXEL_M, truncate=2)) - _SLACK_M
    return hair_m.lerp(hair_m.maximum(rounded), smoothstep(voxel_centres()[..., 2], *_BEHIND_M))


def _attached(distances: Tensor, skull_m: Tensor) -> Tensor:
    """Without the pieces that float clear of the person."""
    pieces = ndimage.label(distances[0] < 0)[0]
    touching = np.bincount(pieces[(skull_m[0] < VOXEL_M).numpy()], minlength=pieces.max() + 1) > 0
    return distances.where(torch.from_numpy(touching[pieces]), distances.abs())


def _without_toupee(vertices: Tensor, faces: Tensor, skull_m: Tensor) -> tuple[Tensor, Tensor] | None:
    """Thin patches on a shaved head are only colour on the skin. A beard stays."""
    corners = vertices[faces]
    height, on_scalp = sample_volume(skull_m, corners.mean(1))[0], corners[..., 1].amax(1) > _NAPE_M / 2
    areas = torch.linalg.cross(*corners.diff(dim=1).unbind(1)).norm(dim=1) / 2
    if areas[on_scalp & (height > 0)].sum() < _TOUPEE_M2 and (height[on_scalp] < REACH_M).all():
        faces = faces[~on_scalp & (corners[..., 2].amin(1) > 0)]
    return (vertices, faces) if len(faces) else None


def shells(volumes: Volumes, view: View, skin: Mesh, shares: Tensor) -> dict[str, tuple[Tensor, Tensor]]:
    """The vertices and faces of the hair and of the clothes, if any. `shares` are the skin's weights on the body."""
    beard = volumes.logits.softmax(0)[MATERIALS.index("beard")]
    # The network was not asked what lies deep in the head.
    hair = (volumes.hair_m + _STUBBLE_M * beard * smoothstep(volumes.skull_m, 2 * _STUBBLE_M, 0)).maximum(
        -volumes.skull_m - REACH_M
    )
    trim = _Trimmer(view, skin, shares)
    hair = _attached(_rounded_behind(trim.modest_behind(hair, volumes.skull_m), volumes.skull_m), volumes.skull_m)
    finer = F.interpolate(hair[None], _HAIR_SHAPE, mode="trilinear", align_corners=True)[0]
    masks = view.masks
    loose_m2 = (masks.materials[1:4] * masks.matte * masks.known).sum(0).mean() * SIDE_M**2
    hairy = loose_m2 > LEAST_HAIR_M2 / 4 or masks.hairline_hidden
    loose = _surface(trim(finer[0]), volumes.skull_m) if hairy else None
    made = {
        "hair": loose and _without_toupee(*loose, volumes.skull_m),
        "clothes": _surface(trim(volumes.bust_m[0]), volumes.skull_m),
    }
    return {name: shell for name, shell in made.items() if shell}
