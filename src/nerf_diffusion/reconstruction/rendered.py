"""Observe a finished head, as perception would a photo of it."""

import torch

from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import fill, resize
from nerf_diffusion.perception.observation import SIDE_M, Observation
from nerf_diffusion.reconstruction.drawn import drawn_parts
from nerf_diffusion.reconstruction.view import WORK_SIZE
from nerf_diffusion.rendering.interpolation import sample_view
from nerf_diffusion.rendering.raster import draw

_SIZE = 1152
_LOWEST_M = -0.2  # below this a bust ends, where a person would go on


def observe_person(person: Person, yaw_deg: float = 0) -> Observation:
    camera = Camera.orbit(yaw_deg, 0, DISTANCE_M, DISTANCE_M / SIDE_M)
    colour, matte = (torch.from_numpy(draw(person.surface(), camera, _SIZE).rgba).permute(2, 0, 1) / 255).split([3, 1])
    maps, depth = sample_view(
        [part.mesh for part in person.opaque], [part.materials for part in person.opaque], camera, WORK_SIZE
    )
    materials = Materials.unpack(fill(maps, (depth[None] > 0).float()))
    known = (camera.points(torch.full_like(depth, DISTANCE_M))[None, ..., 1] > _LOWEST_M).float()
    parts = drawn_parts(camera, person.landmarks, materials.hair, materials.cloth)
    return Observation(
        camera,
        person.landmarks,
        fill(colour, (matte > 0).float()),
        resize(matte, _SIZE),
        known,
        parts,
        torch.zeros_like(known),
    )
