"""Measure a person by what shows of them from the front, which is what their photo showed."""

from collections.abc import Mapping

import torch
from torch import Tensor

from nerf_diffusion.editing.transfer import material_shares
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.head.parts import Person
from nerf_diffusion.rendering.interpolation import interpolate_view, numbered_uv, sample_textures

_FOCAL, _SIZE = 2.85, 128


class FrontView:
    """Of their skin, hair and clothes, without the things that they wear on the head."""

    camera = Camera.orbit(0, 0, DISTANCE_M, _FOCAL)

    def __init__(self, person: Person) -> None:
        self.parts = {name: part for name in ("skin", "hair", "clothes") if (part := getattr(person, name))}
        meshes = [part.mesh for part in self.parts.values()]
        self._places, depth = interpolate_view(meshes, numbered_uv(meshes), self.camera, _SIZE)
        self.points, self.pixel_m2 = self.camera.points(depth), (depth / _FOCAL / _SIZE) ** 2
        self.shares = self.of({name: material_shares(part) for name, part in self.parts.items()})

    def of(self, maps: Mapping[str, Tensor]) -> Tensor:
        """Maps over some parts' textures, as they show [channel, size, size]. Elsewhere it is 0."""
        nothing = torch.zeros(len(next(iter(maps.values()))), 1, 1)
        return sample_textures([maps.get(name, nothing) for name in self.parts], self._places)
