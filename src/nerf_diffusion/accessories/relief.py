"""How far meshes stand out along one direction."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.imaging.maps import blur, fill, sample_image
from nerf_diffusion.rendering.interpolation import spread

LEFT, UP, FRONT = torch.eye(3)
_REACH_M = 0.26  # from the head's middle to the edge of the map


class Relief:
    """An orthographic depth map, seen from the side that `toward` points to."""

    def __init__(self, meshes: Sequence[Mesh], toward: Tensor, texel_m: float = 0.002) -> None:
        right = F.normalize(torch.linalg.cross(UP + 1e-4 * FRONT, toward), dim=0)
        self._axes = torch.stack([right, torch.linalg.cross(right, toward), toward], dim=1)
        size = round(2 * _REACH_M / texel_m)
        nearest = torch.zeros(size, size)
        for mesh in meshes:
            screen = self._places(mesh.vertices) * torch.tensor([size, size, 1]) + torch.tensor([-0.5, -0.5, 1])
            spread(screen, mesh.faces, mesh.vertices[:, :0], nearest, torch.zeros(size, size, 0))
        self._covered, self._heights = (nearest > 0).float()[None], nearest[None] - 1

    def _places(self, points: Tensor) -> Tensor:
        scale = 0.5 / _REACH_M
        return points @ (self._axes * torch.tensor([scale, scale, 1])) + torch.tensor([0.5, 0.5, 0])

    def depth(self, points: Tensor) -> Tensor:
        """How far points [..., 3] lie under the surface, which is continued over its holes and past its outline."""
        places = self._places(points.reshape(1, -1, 3))
        return (sample_image(fill(self._heights, self._covered), places)[0] - places[..., 2]).view(points.shape[:-1])

    def cover(self, points: Tensor, sigma: float = 1) -> tuple[Tensor, Tensor]:
        """For points [..., 3]: the share of the map around each that is covered, and how deep they lie under that."""
        places = self._places(points.reshape(1, -1, 3))
        maps = blur(torch.cat([self._covered, self._covered * self._heights]), sigma)
        covered, heights = sample_image(maps, places, "zeros")
        depth = heights / covered.clamp_min(1e-6) - places[..., 2]
        return covered.view(points.shape[:-1]), depth.view(points.shape[:-1])
