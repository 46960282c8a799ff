"""Everything around a new person's face, laid out on the average head and then moved onto their own."""

from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.bust import Bust
from nerf_diffusion.priors.compact.hair_guides import DrawnHair, shaded_hair, with_drawn_hair
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, depth_mm, grid_mm

_SKIN_GRAIN = -0.85  # how far the log strength of grain lies below that of lines, as in the sharper portraits


@dataclass(frozen=True)
class Surroundings(Channels):
    body: Annotated[Tensor, Stored(3)]  # log colours
    locks: Annotated[Tensor, Stored(3)]
    light: Annotated[Tensor, Stored()]
    guides: Annotated[Tensor, Stored(Guides.channel_count())]


def surroundings(
    skin: Tensor,
    lines: Tensor,
    average: Tensor,
    bust: Bust,
    hair: DrawnHair | None,
    hair_tone: Tensor,
    draw: torch.Generator,
) -> Surroundings:
    """`skin` is log colour and `lines` its log roughness, both over the whole portrait."""
    marks, (x, y), maps = FRONT.project(average), grid_mm(LAYOUT_SIZE), bust.maps
    face_depth, lines = depth_mm(polygon(marks[anatomy.OVAL], LAYOUT_SIZE))[None], resize(lines, LAYOUT_SIZE)
    depth, cloth = maps.depth.maximum(face_depth), smoothstep(maps.cloth_depth.minimum(-face_depth), -2, 2)
    flesh = masked_blur(resize(skin, LAYOUT_SIZE), smoothstep(face_depth, -25, 10) * smoothstep(depth, 0, 4), 15)
    guides = Guides(
        depth.clamp(-14, 25),
        torch.full_like(depth, -14),
        face_depth.clamp(-45, 25),
        cloth,
        torch.zeros(2, LAYOUT_SIZE, LAYOUT_SIZE),
        torch.cat([lines + _SKIN_GRAIN, lines]).lerp(maps.roughness, cloth),
        torch.stack(torch.broadcast_tensors(x.abs(), y)),
    )
    guides, shading = with_drawn_hair(guides, marks, hair, draw) if hair else (guides, torch.zeros_like(depth))
    body = torch.lerp(flesh + maps.neck, bust.cloth_tone, cloth)
    locks = shaded_hair(hair_tone, shading, smoothstep(guides.hair_depth, -3, 3))
    return Surroundings(body, locks, bust.light, guides.pack())


def sketched(face: Tensor, around: Surroundings, moving: Tensor) -> tuple[Tensor, Guides]:
    """The log colour and guides of a `face` that has been moved already, among surroundings that move likewise."""
    places = resize(moving.permute(2, 0, 1), SKETCH_SIZE).permute(1, 2, 0)
    around = Surroundings.unpack(sample_image(around.pack(), places))
    guides = Guides.unpack(around.guides)
    tone = torch.lerp(around.body, log_colour(resize(face, SKETCH_SIZE)), smoothstep(guides.face_depth, -3, 3))
    tone = torch.lerp(tone, around.locks, smoothstep(guides.hair_depth, -3, 3))
    return tone + around.light, Guides.unpack(resize(around.guides, GUIDE_SIZE))
