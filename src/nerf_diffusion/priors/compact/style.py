"""What the paper's w is projected from: a coarse picture of the whole head's colour and shape."""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.unwrapping import unwrap
from nerf_diffusion.imaging.maps import resize

_SIZE = 32


def outline(person: Person) -> Tensor:
    """A vector in which colour, hair, bulk and the face's proportions all count."""
    around = unwrap(person)
    maps = torch.cat([around.colour, 0.4 * around.materials.hair, 12 * around.radius[None]])
    return torch.cat([resize(maps, _SIZE).flatten(), 120 * person.landmarks[anatomy.KEYPOINTS].flatten()])
