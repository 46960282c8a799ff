"""Draw a hairstyle on a bald person's front view."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import USUAL_SKIN_ROUGHNESS, HairMaps
from nerf_diffusion.editing.growing.alignment import MapWindow, Morph
from nerf_diffusion.editing.growing.measuring import HAIR_WINDOW, in_portrait
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import enlarged, masked_blur, polygon, resize, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.priors.compact.hair_guides import DrawnHair, shaded_hair, with_drawn_hair
from nerf_diffusion.priors.compact.sketch import Guides
from nerf_diffusion.priors.compact.strands import with_strands
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm, place_mm
from nerf_diffusion.seeds import generator

_OWN_HAIR_MM = (22, 40)  # beyond the face's outline, where a new fringe gives way to the hair that was there
_SIZE = 704
_WARMER = torch.tensor([0.08, 0, -0.08])[:, None, None]


@dataclass(frozen=True)
class Hairstyle:
    maps: HairMaps
    haircut: str
    curl: float  # a place among the decoder's textures
    colour: Tensor  # sRGB
    noise_seed: int

    def drawn(self, maps: HairMaps) -> DrawnHair:
        return DrawnHair(maps.depth, maps.flow, maps.shading, maps.roughness, self.curl, self.haircut == "tied back")


def _guides(bare: Observation, style: Hairstyle, average: Tensor) -> tuple[Guides, Tensor]:
    """Over the portrait, with how the hair's log colour differs from its mean."""
    marks = FRONT.project(bare.landmarks)
    places = Morph(marks, FRONT.project(average))(MapWindow(PORTRAIT_SIDE_M, 0, LAYOUT_SIZE).places())
    own = HairMaps.unpack(HAIR_WINDOW.sample(style.maps.pack(), places))
    body = depth_mm(in_portrait(bare.matte, LAYOUT_SIZE)[0] > 0.5)[None]
    face = depth_mm(polygon(marks[anatomy.OVAL], LAYOUT_SIZE))[None].clamp(-45, 25)
    cloth, skin = in_portrait(bare.parts.clothes, LAYOUT_SIZE), torch.full_like(own.flow, USUAL_SKIN_ROUGHNESS)
    bald = Guides(body, own.depth, face, cloth, own.flow, skin, place_mm(places.permute(2, 0, 1)))
    guides, shading = with_drawn_hair(bald, marks, style.drawn(own), generator("locks", style.noise_seed))
    return guides, shading + _WARMER * own.tint


def _above_the_eyes(guides: Guides) -> Tensor:
    return resize(smoothstep(guides.place[1:], 0, 20), _SIZE)


def _widened(maps: Tensor, size: int) -> Tensor:
    """A portrait's maps in an observation's wider frame."""
    margin = round(size * (1 - PORTRAIT_SIDE_M / SIDE_M) / 2)
    return F.pad(F.interpolate(maps[None], size - 2 * margin, mode="bicubic").clamp(0, 1), (margin,) * 4)[0]


def with_hair(bare: Observation, style: Hairstyle, average: Tensor, own: Observation | None) -> Observation:
    guides, shading = _guides(bare, style, average)
    skin = log_colour(in_portrait(bare.colour, _SIZE))
    depth, shading, face = enlarged(torch.cat([guides.hair_depth, shading, guides.face_depth]), skin.shape[1:]).split(
        [1, 3, 1]
    )
    hairy = smoothstep(depth, -3, 3)
    # It is lit from the side that the face is.
    broad = masked_blur(skin.mean(0, keepdim=True), smoothstep(face, 0, 10) + 1e-6, 50)
    locks = shaded_hair(log_colour(style.colour), shading + broad, hairy)
    marks, random = FRONT.project(bare.landmarks), generator("hairs", style.noise_seed)
    tone, matte, share, near = with_strands(skin.lerp(locks, hairy), guides, marks, style.curl, random)
    drawn = torch.cat([tone.exp() - BLACK_LEVEL, smoothstep(near, 0, 1 / 2), share * near, share * matte * near])
    drawn, size = _widened(drawn, bare.colour.shape[-1]), bare.colour.shape[-1]
    if own is not None:
        its_share = resize(own.parts.hair, size)
        kept = torch.cat([own.colour, smoothstep(its_share, 0, 0.4), its_share, its_share * own.matte])
        drawn = kept.lerp(drawn, _widened(smoothstep(-face, *_OWN_HAIR_MM[::-1]) * _above_the_eyes(guides), size))
    drawn, near, share, matte = drawn.split([3, 1, 1, 1])
    share = resize(share, bare.known.shape[-1])
    parts = Parts.unpack(bare.parts.pack() * (1 - share))
    return replace(
        bare,
        colour=bare.colour.lerp(drawn, near),
        matte=bare.matte.maximum(matte),
        parts=replace(parts, hair=parts.hair + share),
    )
