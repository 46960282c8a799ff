"""An observation once it is known how the person stood in it."""

from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.mesh import Mesh
from nerf_diffusion.head.rig import body_share, posed
from nerf_diffusion.imaging.maps import resize, sample_image, signed_distance
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts

WORK_SIZE = 448
_FRONTAL_DEG, _CHIN_M = 12, -0.09
_HAIRLINE_M = (0.0, 0.1, 0.08)


class Masks:
    """An observation's masks at one working size, and the distances to their outlines."""

    def __init__(self, observation: Observation, camera: Camera | None = None) -> None:
        """`camera` is a better one than the observation's own."""
        self.matte, self.known = (resize(each, WORK_SIZE) for each in (observation.matte, observation.known))
        self.parts = Parts(**{name: resize(each, WORK_SIZE) for name, each in vars(observation.parts).items()})
        self._camera = camera or observation.camera

    @cached_property
    def materials(self) -> Tensor:
        """In the order of the volume network's: [5, size, size]."""
        parts = self.parts
        return torch.cat([parts.skin + parts.ears + parts.mask, parts.beard, parts.hair, parts.headwear, parts.clothes])

    @cached_property
    def layout(self) -> Tensor:
        """Each material and then the background, all 0 where nothing is known.

        Seen from the front, a side of the head that is hidden is taken to be like the other.
        """
        seen = torch.cat([self.materials * self.matte, 1 - self.matte]) * self.known
        camera = self._camera
        points = camera.points(torch.full((WORK_SIZE, WORK_SIZE), float(camera.position.norm())))
        opposite = sample_image(seen, camera.project(points * torch.tensor([-1, 1, 1])), "zeros")
        alike = (points[..., 1] > _CHIN_M) & (abs(camera.angles_deg[0]) < _FRONTAL_DEG)
        return seen + opposite * (1 - self.known) * alike

    @cached_property
    def hairline_hidden(self) -> bool:
        """Whether the photo ends too low to tell hair from a bald head."""
        return bool(sample_image(self.known, self._camera.project(torch.tensor([[_HAIRLINE_M]]))) < 0.5)

    @cached_property
    def outside_m(self) -> Tensor:
        """How far each place is from where the person may be: [1, size, size], negative within."""
        return distance_m(1 - self.layout[-1:])


def distance_m(mask: Tensor) -> Tensor:
    return signed_distance(mask[0] > 0.5)[None] * SIDE_M / mask.shape[-1]


@dataclass(frozen=True)
class View:
    observation: Observation
    masks: Masks
    camera: Camera
    body_turn: Tensor  # [3]
    expression: Tensor

    def pose(self, mesh: Mesh, share: Tensor | None = None) -> Mesh:
        """An upright mesh as it stood for this view."""
        return Mesh(posed(mesh.vertices, self.body_turn, share), mesh.faces, mesh.uv)

    def upright(self, points: Tensor) -> Tensor:
        """Nearly the inverse of `pose`."""
        return posed(points, -self.body_turn, body_share(posed(points, -self.body_turn / 2)))

    def facing(self, mesh: Mesh) -> Tensor:
        """For a posed mesh, the cosine between each normal and its line of sight: [vertex, 1]."""
        return (mesh.normals * F.normalize(self.camera.position - mesh.vertices, dim=-1)).sum(-1, keepdim=True)
