"""Tie views together through their depth, so that they settle on one edit."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.imaging.maps import sample_image, smoothstep

_SHARPNESS = 4
_LEAST_OWN_WEIGHT = 1e-4
_SAME_SURFACE_M = (0.02, 0.01)


class DepthTie:
    """Gives each pixel the mean of what the views hold at its point, favouring the view that sees it most squarely.

    Only the difference from `unedited` latents is shared: a latent's fine detail does not survive warping, and
    each view has its own already. `depth` is [view, 1, size, size], with 0 off the head. The last `untied`
    channels hold things that stand off the head, which its depth would misplace.
    """

    def __init__(self, cameras: Sequence[Camera], depth: Tensor, unedited: Tensor, untied: int = 0) -> None:
        self.unedited, self.tied = unedited, unedited.shape[1] - untied
        # Off the head any point will do, except the camera's own, which has no projection.
        points = [camera.points(view[0].where(view[0] > 0, 1)) for camera, view in zip(cameras, depth, strict=True)]
        quality = torch.stack([_squareness(*pair) for pair in zip(points, cameras, strict=True)])[:, None]
        # Beside an outline, a look-up would mix in the background.
        quality = quality**_SHARPNESS * (F.max_pool2d((depth <= 0).float(), 3, stride=1, padding=1) == 0)
        # All views' pixels as one tall map, as seen from each source.
        self.where = [camera.project(torch.cat(points)) for camera in cameras]
        weights = []
        for source, where in enumerate(self.where):
            seen_depth, seen_quality = sample_image(torch.cat([depth[source], quality[source]]), where, padding="zeros")
            weights.append(seen_quality * smoothstep((seen_depth - where[..., 2]).abs(), *_SAME_SURFACE_M))
        shared = torch.stack(weights) * (depth > 0).flatten(0, 2)
        self.shares = shared / (shared.sum(0) + _LEAST_OWN_WEIGHT)

    def __call__(self, clean: Tensor) -> Tensor:
        changes = clean - self.unedited
        total = (1 - self.shares.sum(0)) * torch.cat(list(changes), dim=1)
        for change, where, share in zip(changes, self.where, self.shares, strict=True):
            total += share * sample_image(change, where, padding="zeros")
        agreed = self.unedited + torch.stack(total.chunk(len(clean), dim=1))
        return torch.cat([agreed[:, : self.tied], clean[:, self.tied :]], dim=1)


def _squareness(points: Tensor, camera: Camera) -> Tensor:
    """The cosine between the normal and the line of sight, for a view's points [size, size, 3]."""
    normals = F.normalize(torch.linalg.cross(*torch.gradient(points, dim=(0, 1))), dim=-1, eps=1e-20)
    return (normals * F.normalize(camera.position.to(points) - points, dim=-1)).sum(-1).abs()
