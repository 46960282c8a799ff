"""Everything around a new person's face, laid out on the average head and then moved onto their own."""

from dataclasses import dataclass
from typing import Annotated

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.bust import bust
from nerf_diffusion.priors.compact.clothes import clothes
from nerf_diffusion.priors.compact.hairstyle import MeanHairstyle, tousled
from nerf_diffusion.priors.compact.sketch import GUIDE_SIZE, SKETCH_SIZE, Guides
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, depth_mm, grid_mm, lumps

# How far the log strength of grain lies below that of lines, as in the sharper portraits.
_SKIN_GRAIN, _HAIR_GRAIN, _CLOTH_GRAIN = -0.85, -0.3, -0.55


@dataclass(frozen=True)
class Surroundings(Channels):
    body: Annotated[Tensor, Stored(3)]  # log colours
    locks: Annotated[Tensor, Stored(3)]
    light: Annotated[Tensor, Stored()]
    guides: Annotated[Tensor, Stored(Guides.channel_count())]


def _roughness(lines: Tensor, grain: float) -> Tensor:
    return torch.cat([lines + grain, lines])


def surroundings(
    skin: Tensor,
    lines: Tensor,
    average: Tensor,
    broad: float,
    style: MeanHairstyle,
    hair_tone: Tensor,
    draw: torch.Generator,
) -> Surroundings:
    """`skin` is log colour and `lines` its log roughness, both over the whole portrait."""
    curlier, coarser, sidelight = torch.randn(3, generator=draw).clamp(-1.5, 1.5).tolist()
    x, y = grid_mm(LAYOUT_SIZE)
    face_depth = depth_mm(polygon(FRONT.project(average[anatomy.OVAL]), LAYOUT_SIZE))[None]
    body_depth, cloth_depth, cloth_tone = clothes(bust(face_depth, broad, draw), face_depth, broad, draw)
    curl = min(max(style.curl + 0.22 * curlier, 0), 1)
    hair_depth, flow = tousled(style.shape, curl, body_depth, draw)
    hair_depth = torch.minimum(hair_depth, 40 * smoothstep(y, 5, 35) - 2 * face_depth + 1)  # off the cheeks
    hairy, cloth = smoothstep(hair_depth, -3, 3), smoothstep(cloth_depth, -1.5, 1.5)

    flesh = masked_blur(resize(skin, LAYOUT_SIZE), smoothstep(face_depth, -25, 10) * smoothstep(body_depth, 0, 4), 15)
    body = torch.lerp(flesh - 0.12 * smoothstep(y, 60, -20), blur(cloth_tone, 0.6), cloth)
    locks = hair_tone[:, None, None] + resize(style.shading, LAYOUT_SIZE) + 0.17 * lumps(8, draw)
    # Hair is darker at its roots and in the shade of the neck, and its colour wanders.
    shade = 0.35 * smoothstep(face_depth, -45, -5) * smoothstep(y, 0, -70) + 0.2 * smoothstep(
        x.abs(), 45, 0
    ) * smoothstep(y, 70, 110)
    locks = locks + 0.08 - shade + 0.04 * lumps(6, draw) * torch.tensor([1, 0, -1])[:, None, None]
    # The scalp shows through hair that is thin.
    locks = torch.lerp(locks, flesh - 0.25, 0.6 * smoothstep(hair_depth.max(), 14, 5))
    light = 0.22 * sidelight * (x / 45).tanh() + 0.05 * lumps(14, draw) + 0.06 * (y / 90).tanh()

    roughness = _roughness(resize(lines, LAYOUT_SIZE) + 0.08 * lumps(20, draw), _SKIN_GRAIN)
    roughness = torch.lerp(roughness, _roughness(-2.95 + 0.3 * (coarser + lumps(12, draw)), _CLOTH_GRAIN), cloth)
    roughness = torch.lerp(roughness, _roughness(-2.35 + 0.25 * (curl + lumps(14, draw)), _HAIR_GRAIN), hairy)
    outline = blur(torch.maximum(body_depth, hair_depth), 1)
    depth, hair_depth = (depth_mm(each[0] > 0)[None].clamp(-14, 25) for each in (outline, hair_depth))
    place = torch.stack(torch.broadcast_tensors(x.abs(), y))
    flow = flow * smoothstep(hair_depth, -10, -4)
    guides = Guides(depth, hair_depth, face_depth.clamp(-45, 25), cloth * (1 - hairy), flow, roughness, place)
    return Surroundings(body, locks, light, guides.pack())


def sketched(face: Tensor, around: Surroundings, moving: Tensor) -> tuple[Tensor, Guides]:
    """The log colour and guides of a `face` that has been moved already, among surroundings that move likewise."""
    places = resize(moving.permute(2, 0, 1), SKETCH_SIZE).permute(1, 2, 0)
    around = Surroundings.unpack(sample_image(around.pack(), places))
    guides = Guides.unpack(around.guides)
    tone = torch.lerp(around.body, log_colour(resize(face, SKETCH_SIZE)), smoothstep(guides.face_depth, -3, 3))
    tone = torch.lerp(tone, around.locks, smoothstep(guides.hair_depth, -3, 3))
    return tone + around.light, Guides.unpack(resize(around.guides, GUIDE_SIZE))
