"""What the paper's w is projected from: a coarse picture of the whole head's colour and shape."""

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.priors.compact.head import Head

_SIZE = 32


def outline(head: Head) -> Tensor:
    """A vector in which colour, hair, bulk and the face's proportions all count."""
    maps = [resize(head.texture, _SIZE), 0.4 * resize(head.hair, _SIZE), 12 * resize(head.radius[None], _SIZE)]
    return torch.cat([torch.cat(maps).flatten(), 120 * head.landmarks[anatomy.KEYPOINTS].flatten()])
