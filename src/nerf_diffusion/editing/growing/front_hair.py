"""Draw a hairstyle on a bald person's front view."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import USUAL_SKIN_ROUGHNESS, HairMaps
from nerf_diffusion.editing.growing.alignment import MapWindow, Morph
from nerf_diffusion.editing.growing.finishing import finished
from nerf_diffusion.editing.growing.measuring import HAIR_WINDOW, in_portrait
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, polygon, resize, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.priors.compact.hairstyle import tousled_flow
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides, combed
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm, lumps, place_mm
from nerf_diffusion.seeds import generator

_THINNEST_MM, _OVERLAP_MM, _EYES_CLEAR_MM = 2.5, 5, 5
_ABOVE_EARS_MM, _EARLOBES_MM = 32, -5
_CURL = {"straight": 0.0, "wavy": 0.25, "curly": 0.85, "afro": 1.0}
_ROUGHNESS = {"straight": (-2.65, -2.65), "wavy": (-2.65, -2.55), "curly": (-2.55, -2.5), "afro": (-2.3, -2.7)}
_HELD, _SHADING = 0.7, 0.75
_REACH_MM = 180  # from the middle of the head, upward
_LOCKS_MM, _CURLS_ACROSS, _CURL_SHADE = 1.6, 44, 0.13
_OWN_HAIR_MM = (22, 40)  # beyond the face's outline, where a new fringe gives way to the hair that was there


@dataclass(frozen=True)
class Hairstyle:
    maps: HairMaps
    haircut: str
    texture: str
    strength: float  # of the texture
    colour: Tensor  # sRGB
    noise_seed: int

    @property
    def curl(self) -> float:
        return min(_CURL[self.texture] * self.strength**0.5, 1)

    @property
    def roughness(self) -> Tensor:
        """The drawn roughness [2], held near that of the style, since the portraits' own follows their light."""
        drawn = weighted_mean(self.maps.roughness, smoothstep(self.maps.depth, 0, 6) + 1e-4)
        return drawn.lerp(torch.tensor(_ROUGHNESS[self.texture]), _HELD)


def _fitted(depth: Tensor, body: Tensor, face: Tensor, eyes: Tensor, height_mm: Tensor) -> Tensor:
    """A hairstyle's depth, made to cover this skull, to hang behind this neck, and to leave these eyes clear."""
    half = depth.shape[-1] // 2
    outward = torch.cat(
        [depth[..., :half].flip(-1).cummax(-1).values.flip(-1), depth[..., half:].cummax(-1).values], -1
    )
    upward = depth.where(height_mm > _ABOVE_EARS_MM, depth.min()).flip(1).cummax(1).values.flip(1)
    over_skull = outward.minimum(-face).maximum(upward).minimum(body + _THINNEST_MM)
    between = depth.cummax(-1).values.minimum(depth.flip(-1).cummax(-1).values.flip(-1))
    added = torch.where(height_mm > _ABOVE_EARS_MM, over_skull, between.minimum(_OVERLAP_MM - body))
    return blur(depth.maximum(added), 1).minimum(-eyes - _EYES_CLEAR_MM)


def _guides(bare: Observation, style: Hairstyle, average: Tensor) -> tuple[Guides, Tensor]:
    """Over the portrait, with the hair's shading."""
    marks = FRONT.project(bare.landmarks)
    places = Morph(marks, FRONT.project(average))(MapWindow(PORTRAIT_SIDE_M, 0, LAYOUT_SIZE).places())
    own, place = HairMaps.unpack(HAIR_WINDOW.sample(style.maps.pack(), places)), place_mm(places.permute(2, 0, 1))
    body = depth_mm(in_portrait(bare.matte, LAYOUT_SIZE)[0] > 0.5)[None]
    eyes = depth_mm(polygon(marks[anatomy.RIGHT_EYE], LAYOUT_SIZE) | polygon(marks[anatomy.LEFT_EYE], LAYOUT_SIZE))
    face = depth_mm(polygon(marks[anatomy.OVAL], LAYOUT_SIZE))[None].clamp(-45, 25)
    # The maps are too coarse for the locks that stand out from the outline.
    random, curl = generator("locks", style.noise_seed), style.curl
    own = replace(own, flow=own.flow.lerp(tousled_flow(own.flow, curl, random), 0.5 + curl / 2))
    locks, curls = combed(lumps(72, random)[None], own.flow[None], (4, 9))[0], curl * lumps(_CURLS_ACROSS, random)
    depth = _fitted(own.depth + _LOCKS_MM * (locks + curls).clamp(-2, 2), body, face, eyes, place[1:])
    depth = depth.minimum(_REACH_MM - torch.hypot(place[:1], place[1:].relu()))
    if style.haircut == "tied back":  # what hangs lower in the portraits is the tail, which is a mesh here
        depth = depth.minimum(place[1:] - _EARLOBES_MM)
    drawn, hairy = smoothstep(own.depth, -1, 3) + 1e-4, smoothstep(depth, -3, 3)
    flow, shading = masked_blur(torch.cat([own.flow, own.shading]), drawn, 1).split([2, 1])
    outline, depth = (depth_mm(each[0] > 0)[None].clamp(-14, 25) for each in (depth.maximum(body), depth))
    cloth = in_portrait(bare.parts.clothes, LAYOUT_SIZE) * (1 - hairy)
    roughness = USUAL_SKIN_ROUGHNESS + (style.roughness[:, None, None] - USUAL_SKIN_ROUGHNESS) * hairy
    return Guides(
        outline, depth, face, cloth, flow * smoothstep(depth, -10, -4), roughness, place
    ), _SHADING * shading + _CURL_SHADE * curls


def _above_the_eyes(guides: Guides) -> Tensor:
    return resize(smoothstep(guides.place[1:], 0, 20), SKETCH_SIZE)


def _widened(maps: Tensor, size: int) -> Tensor:
    """A portrait's maps in an observation's wider frame."""
    margin = round(size * (1 - PORTRAIT_SIDE_M / SIDE_M) / 2)
    return F.pad(F.interpolate(maps[None], size - 2 * margin, mode="bicubic").clamp(0, 1), (margin,) * 4)[0]


def with_hair(bare: Observation, style: Hairstyle, average: Tensor, own: Observation | None) -> Observation:
    guides, shading = _guides(bare, style, average)
    skin = log_colour(in_portrait(bare.colour, SKETCH_SIZE))
    depth, shading, face = enlarged(torch.cat([guides.hair_depth, shading, guides.face_depth]), skin.shape[1:]).split(1)
    hairy = smoothstep(depth, -3, 3)
    # It is lit from the side that the face is.
    broad = masked_blur(skin.mean(0, keepdim=True), smoothstep(face, 0, 10) + 1e-6, 50)
    locks = log_colour(style.colour)[:, None, None] + shading + broad - weighted_mean(broad, hairy)
    tone, logits = finished(skin.lerp(locks, hairy), guides, style.noise_seed)
    matte, hair = smoothstep(logits.sigmoid(), 0.05, 0.95).split(1)
    share = (hair / matte.clamp_min(0.01)).clamp_max(1) * smoothstep(depth, -12, -6)
    drawn = torch.cat([tone.exp() - BLACK_LEVEL, smoothstep(blur(share, 2), 0, 0.4), share, share * matte])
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
