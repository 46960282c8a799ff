"""A face from the front, without perspective: what the rig's new pieces are measured against and painted from."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.animation.piece import MM
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.geometry.surface import TexturedMesh
from nerf_diffusion.imaging.maps import luminance, polygon, sample_image, signed_distance
from nerf_diffusion.rendering.interpolation import spread

_SIZE, _PIXEL_M = 640, 0.25 * MM
_HIDDEN_M, _SQUARELY, _SMOOTH_M = 0.6 * MM, 0.3, 5 * MM
_BRIGHTER = 0.6  # the quantile of brightness that is taken for skin, among lashes, stubble and shadows


class Closeup:
    """Its methods take points [rows, columns, 2 or more] in the head frame."""

    def __init__(self, skin: TexturedMesh, bases: Tensor, inner: Tensor, centre: Tensor) -> None:
        """`bases` are the skin's shapes, and `inner` tells the vertices of its eyeballs and its mouth's lining."""
        self._centre, mesh = centre[:2], skin.mesh
        nearest, uv = torch.zeros(_SIZE, _SIZE), torch.zeros(_SIZE, _SIZE, 2)
        screen = torch.cat([self._places(mesh.vertices) * _SIZE - 0.5, mesh.vertices[:, 2:] + 1], dim=1)
        spread(screen, mesh.faces, mesh.uv, nearest, uv)
        self._colour = F.grid_sample(skin.texture[None, :3], uv[None] * 2 - 1, align_corners=False)[0]
        self._z = nearest[None] - 1
        self.skin, self.bases = Mesh(mesh.vertices, mesh.faces[~inner[mesh.faces].any(1)], mesh.uv), bases
        self.behind_m = self.z(mesh.vertices[None])[0] - mesh.vertices[:, 2]  # each vertex, of what is seen there
        self._seen = (self.behind_m < _HIDDEN_M) & (self.skin.normals[:, 2] > _SQUARELY)

    def _places(self, points: Tensor) -> Tensor:
        return (points[..., :2] - self._centre) * torch.tensor([1, -1]) / (_SIZE * _PIXEL_M) + 0.5

    def colour(self, points: Tensor) -> Tensor:
        return sample_image(self._colour, self._places(points))

    def z(self, points: Tensor) -> Tensor:
        return sample_image(self._z, self._places(points))[0]

    def skin_at(self, points: Tensor, among: Tensor | bool = True) -> tuple[Tensor, Tensor]:
        """Points on a smooth continuation of the skin, or of some of its vertices, and their offsets [52, ..., 3]."""
        middle = points.mean((0, 1))
        places = self.skin.vertices[:, :2] - middle
        near = self._seen & among & (places.abs() < (points - middle).abs().amax((0, 1)) + _SMOOTH_M).all(1)
        values = torch.cat([self.skin.vertices[near, 2:], self.bases[:, near].transpose(0, 1).flatten(1)], dim=1)
        found = values.mean(0) + interpolate(places[near], values - values.mean(0), points - middle, {_SMOOTH_M: 1})
        return torch.cat([points, found[..., :1]], dim=-1), found[..., 1:].unflatten(-1, (-1, 3)).permute(2, 0, 1, 3)

    def skin_colour(self, points: Tensor) -> Tensor:
        """The typical colour [3] among these points, which a few dark or shiny ones do not change."""
        colours = self.colour(points).flatten(1)
        order = luminance(colours)[0].argsort()
        middle, few = round(_BRIGHTER * len(order)), len(order) // 8 + 1
        return colours[:, order[middle - few : middle + few]].mean(1)

    def inside_m(self, outline: Tensor, points: Tensor) -> Tensor:
        """How far the points lie within an outline [corner, 2 or more]: [rows, columns]."""
        corners, places = self._places(outline), self._places(points)
        # Distances are measured only in the box that holds both.
        low, high = (torch.cat([corners, places.flatten(0, 1)]) * _SIZE).aminmax(dim=0)
        (left, top), (right, bottom) = torch.stack([low - 2, high + 3]).clamp(0, _SIZE).int().tolist()
        distances = torch.zeros(1, _SIZE, _SIZE)
        distances[0, top:bottom, left:right] = signed_distance(polygon(corners, _SIZE)[top:bottom, left:right])
        return -sample_image(distances, places)[0] * _PIXEL_M


def patch_of_points(centre: Tensor, across_m: Tensor, up_m: Tensor) -> Tensor:
    """Points [up, across, 2] about a centre."""
    return centre[:2] + torch.stack(torch.meshgrid(across_m, up_m, indexing="xy"), dim=-1)
