"""Noise for the sketches that the finishing network learns from.

A portrait's sketch holds faint traces of its spots and lines. A network that learns to read them finds blotches in
every seed's sketch, whose faint traces mean nothing. Noise drowns them.
"""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import resize, sample_image, smoothstep
from nerf_diffusion.imaging.unet import GUIDE_SHRINK
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M, lumps, on_portrait
from recipes.people.likeness import Likeness

_KEPT = 240


class Blemishes:
    def __init__(self, likeness: Likeness) -> None:
        faces, draw, tone = likeness.faces, torch.Generator().manual_seed(0), torch.full((3,), -0.5)
        codes = torch.randn(_KEPT, len(faces.weights["brightness"]), generator=draw)
        none = torch.zeros_like(codes[0])
        usual, skin = (
            faces.face(none, torch.stack([none, none]), tone),
            1 - 0.8 * on_portrait(likeness.regions.features),
        )
        self._variations = [
            resize((faces.face(code, torch.stack([code, none]), tone) - usual) * skin, 384) for code in codes
        ]

    def __call__(self, guides: Guides, draw: torch.Generator) -> Tensor:
        """What to add to the log colour of the sketch that lies under `guides`."""
        size = GUIDE_SHRINK * guides.depth.shape[-1]
        on_face = smoothstep(guides.face_depth, -3, 3) * smoothstep(guides.hair_depth, 3, -3)
        across, up, on_face = resize(torch.cat([guides.place / (1000 * PORTRAIT_SIDE_M), on_face]), size)
        variation = self._variations[int(torch.randint(_KEPT, (), generator=draw))]
        strength, mottling = torch.rand(2, generator=draw)
        mottle = 0.04 * lumps(14, draw, size) + 0.015 * lumps(10, draw, size, channels=3)
        on_skin = (
            0.9 * strength * sample_image(variation, torch.stack([0.5 + across, 0.5 - up], dim=-1)) + mottling * mottle
        )
        return on_face * on_skin
