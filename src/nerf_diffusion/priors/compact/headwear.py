"""How much of a head's hair can be edited: none of a bald one's, and none that may really be a hat or a scarf."""

import torch

from nerf_diffusion.geometry import capsule
from nerf_diffusion.imaging.maps import resize, smoothstep
from nerf_diffusion.priors.base import Code
from nerf_diffusion.priors.compact.head import Head

_LEAST_M2 = 0.002  # a patch 4 cm by 5
_ABOVE_COLLARS_M = -0.04


def without_headwear(code: Code) -> tuple[Code, bool]:
    """The code with cloth taken out of its mask of hair, and whether any hair is left to edit."""
    head = Head.from_code(code)
    points, size = capsule.points(head.radius), (head.hair.shape[1], head.hair.shape[2])
    # The area of each cell as the front sees it, since the back of a head is a guess.
    area = resize(torch.linalg.cross(*torch.gradient(points, dim=(0, 1)))[None, ..., 2].clamp_min(0), size)
    area = area * points[..., 0].numel() / head.hair.numel()
    high = resize(points[None, ..., 1], size) > _ABOVE_COLLARS_M
    cloth = resize(head.cloth, size)
    worn = smoothstep(cloth, 0.55, 0.8) * high
    headwear_m2, hair_m2 = float((worn * area).sum()), float((head.hair * (1 - worn) * area).sum())
    # Under more cloth than hair, what is taken for hair is mostly the cloth's own folds and shadows.
    shows = hair_m2 > max(_LEAST_M2, headwear_m2)
    if headwear_m2 < _LEAST_M2:
        return code, shows
    hair = head.hair * (1 - worn) * shows
    masks = {"hair": hair, "cloth": torch.maximum(cloth, head.hair - hair)}
    return {**code, **{name: (mask * 255).round().byte() for name, mask in masks.items()}}, shows
