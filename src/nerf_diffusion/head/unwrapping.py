"""A person's outermost surface over capsule coordinates: one layout for every head, whatever its meshes are."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.geometry import capsule
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.head.regions import texture_size
from nerf_diffusion.imaging.maps import fill, resize
from nerf_diffusion.rendering.interpolation import numbered_uv, sample_textures, spread

_SIZE, _TEXEL_MM = 193, 2.4


@dataclass(frozen=True)
class Unwrapped:
    radius: Tensor  # [rows, columns]
    colour: Tensor  # [3, rows, columns]
    materials: Materials


def unwrap(person: Person) -> Unwrapped:
    """Rays that meet nothing, such as those below the bust, continue their neighbours."""
    radius, places, maps = torch.zeros(_SIZE, _SIZE), torch.zeros(_SIZE, _SIZE, 3), []
    for part, uv in zip(person.opaque, numbered_uv([part.mesh for part in person.opaque]), strict=True):
        where, distance = capsule.locate(part.mesh.vertices)
        columns = where[part.mesh.faces, 0]
        on_one_side = part.mesh.faces[columns.amax(1) - columns.amin(1) < 1]
        screen = torch.cat([(where + 1) / 2 * (_SIZE - 1), distance[:, None]], dim=1)
        spread(screen, on_one_side, uv, radius, places)
        size = texture_size(part, _TEXEL_MM)
        maps.append(torch.cat([resize(part.texture[:3], size), resize(part.materials, size)]))
    values = fill(torch.cat([radius[None], sample_textures(maps, places)]), (radius > 0).float()[None])
    return Unwrapped(values[0], values[1:4], Materials.unpack(values[4:]))
