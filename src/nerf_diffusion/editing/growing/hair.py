"""Draw a hairstyle on a bald person's front view, and build it in 3D as a photo's would be."""

from dataclasses import dataclass, replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import USUAL_SKIN_ROUGHNESS, HairMaps
from nerf_diffusion.editing.growing.alignment import Morph, Window
from nerf_diffusion.editing.growing.baring import usual_light
from nerf_diffusion.editing.growing.bristles import with_bristles
from nerf_diffusion.editing.growing.finishing import finished
from nerf_diffusion.editing.growing.measuring import HAIR_WINDOW, in_portrait
from nerf_diffusion.editing.growing.strands import with_strands_behind
from nerf_diffusion.editing.makeup.sheet import Sheet, painted, scaled
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, polygon, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.perception.observation import SIDE_M, Observation, Parts
from nerf_diffusion.priors.compact.hairstyle import tousled_flow
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.priors.compact.sketch import SKETCH_SIZE, Guides, combed
from nerf_diffusion.priors.compact.warping import FRONT, LAYOUT_SIZE, PORTRAIT_SIDE_M, depth_mm, lumps, place_mm
from nerf_diffusion.reconstruction.fit import Fit
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.reconstruction.view import Masks, View
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.seeds import generator

_THINNEST_MM, _OVERLAP_MM, _EYES_CLEAR_MM = 2.5, 5, 5
_ABOVE_EARS_MM, _EARLOBES_MM = 32, -5
_SHADOW, _SHADOW_PX = 0.45, 7
_CURL = {"straight": 0.0, "wavy": 0.25, "curly": 0.85, "afro": 1.0}
_ROUGHNESS = {"straight": (-2.65, -2.65), "wavy": (-2.65, -2.55), "curly": (-2.55, -2.5), "afro": (-2.3, -2.7)}
_HELD, _SHADING = 0.7, 0.75
_REACH_MM = 180  # from the middle of the head, upward
_LOCKS_MM, _CURLS_ACROSS, _CURL_SHADE = 1.6, 44, 0.13
_BUZZ_DENSITY, _BUZZ_MM = 0.7, 0.0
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
    places = Morph(marks, FRONT.project(average))(Window(PORTRAIT_SIDE_M, 0, LAYOUT_SIZE).places())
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


def _with_hair(bare: Observation, style: Hairstyle, average: Tensor, own: Observation | None) -> Observation:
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


def _front_view(bare: Person) -> Observation:
    """With what is left of the hair's shell labelled as the beard that it is."""
    seen = observe_person(replace(bare, worn={}, glasses=None))
    if bare.hair is None:
        return seen
    meshes = [bare.hair.mesh, bare.skin.mesh]
    marks = [torch.full((len(mesh.vertices), 1), float(mesh is meshes[0])) for mesh in meshes]
    beard = interpolate_view(meshes, marks, seen.camera, seen.known.shape[-1])[0][None, ..., 0]
    return replace(seen, parts=replace(Parts.unpack(seen.parts.pack() * (1 - beard)), beard=beard))


def _shaded(part: Part, seen: Observation) -> Part:
    sheet = Sheet(part)
    shadow = blur(seen.parts.hair * resize(seen.matte, seen.known.shape[-1]), _SHADOW_PX)
    gain = (-_SHADOW * sample_image(shadow, seen.camera.project(sheet.points))).exp()
    return scaled(part, enlarged(gain, part.texture.shape[1:]), torch.zeros(1, 1, 1))


def _draped(clothes: Part, seen: Observation) -> Part:
    """Hair that lies flat on the chest is too thin for the shell, so it is painted there, as a photo's is."""
    sheet, own = Sheet(clothes), Materials.unpack(clothes.materials)
    places, in_view = seen.camera.project(sheet.points), Visibility([clothes.mesh], seen.camera).at(sheet.points)[0]
    share = smoothstep(sample_image(seen.parts.hair, places), 0.3, 0.7) * in_view
    colour = sample_image(seen.colour, enlarged(places.permute(2, 0, 1), sheet.fine).permute(1, 2, 0))
    hair = resize(share, (own.hair.shape[1], own.hair.shape[2]))
    draped = painted(clothes, colour, enlarged(share, sheet.fine))
    return replace(draped, materials=Materials(hair, own.cloth * (1 - hair), own.cover).pack())


def _clipped(skin: Part, built: Sheet, style: Hairstyle) -> Part:
    """Hair too short to have a shape of its own, over the scalp that was built for it."""
    density = _BUZZ_DENSITY * smoothstep(blur(built.shares[HAIR, None], 3), 0.0, 0.8)
    tone = log_colour(style.colour)[:, None, None] + usual_light(skin, built.coarse)
    return with_bristles(skin, tone, density, torch.zeros(2, *built.coarse), _BUZZ_MM, style.noise_seed)


def grown(prior: CompactPrior, bare: Person, style: Hairstyle, kept: Observation | None = None) -> Person:
    """`bare` is bald and on the template. A front view of the hair to be `kept` leaves only the fringe to be drawn."""
    assert bare.identity is not None and bare.expression is not None
    seen = _with_hair(_front_view(bare), style, prior.average_face, kept)
    view = View(seen, Masks(seen), seen.camera, torch.zeros(3), bare.expression)
    built = prior.reconstructor.person(Fit(bare.identity, [view], []))
    sheet, own = Sheet(built.skin), Materials.unpack(bare.skin.materials)
    share = resize(Materials.unpack(built.skin.materials).hair, (own.hair.shape[1], own.hair.shape[2]))
    materials = Materials(share, own.cloth * (1 - share), own.cover).pack()
    if style.haircut == "buzz cut":
        return replace(bare, skin=replace(_clipped(bare.skin, sheet, style), materials=materials))
    scalp = enlarged(smoothstep(blur(sheet.shares[HAIR, None], 1), 0.02, 0.4), sheet.fine)
    skin, hair = replace(_shaded(painted(bare.skin, sheet.colour, scalp), seen), materials=materials), built.hair
    if hair and kept is None:
        hair = with_strands_behind(hair, style.colour, style.roughness, style.curl, style.noise_seed)
    clothes = bare.clothes and _draped(_shaded(bare.clothes, seen), seen)
    return replace(bare, skin=skin, hair=hair, fringe=built.fringe, clothes=clothes)
