"""Build a drawn hairstyle in 3D, as a photo's would be."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.editing.growing.baring import usual_light
from nerf_diffusion.editing.growing.front_hair import Hairstyle, with_hair
from nerf_diffusion.editing.growing.lining import lined
from nerf_diffusion.editing.growing.repainting import Repainting
from nerf_diffusion.editing.growing.requests import HANGING
from nerf_diffusion.editing.makeup.sheet import Sheet, painted, scaled
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import face_depth_mm, texture_size
from nerf_diffusion.imaging.maps import blur, enlarged, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from nerf_diffusion.perception.observation import Observation, Parts
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.reconstruction.fit import Fit
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.reconstruction.view import Masks, View
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.projection import Visibility
from nerf_diffusion.seeds import generator

_ON_THE_SHOULDERS = ("shoulder-length", "long")
_BUZZ_DENSITY, _HAIR_MM, _CONTRAST = 0.7, 0.45, 0.17
_BESIDE_FACE_MM, _TEMPLES_M = (-6, -20), (-0.005, 0.02)
_SHADOW, _SHADOW_PX = 0.6, 7
_TO_THE_CROWN, _TO_THE_KNOT = torch.tensor([[0, 1, 0.1], [0, 0.25, -1]])
_ROOTS = 0.65  # clipped hair is all roots, and has no shine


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
    gain = (-_SHADOW * sample_image(shadow, seen.camera.project(sheet.points)) * (1 - sheet.shares[HAIR])).exp()
    return scaled(part, enlarged(gain, part.texture.shape[1:]), torch.zeros(1, 1, 1))


def _draped(clothes: Part, seen: Observation) -> Part:
    """Hair that lies flat on the chest is too thin for the shell, so it is painted there, as a photo's is."""
    sheet, own = Sheet(clothes), Materials.unpack(clothes.materials)
    places, in_view = seen.camera.project(sheet.points), Visibility([clothes.mesh], seen.camera).at(sheet.points)[0]
    share = smoothstep(sample_image(seen.parts.hair, places), 0.3, 0.7) * in_view
    hair = resize(share, (own.hair.shape[1], own.hair.shape[2]))
    draped = painted(clothes, sample_image(seen.colour, places), share)
    return replace(draped, materials=Materials(hair, own.cloth * (1 - hair), own.cover).pack())


def _clipped(skin: Part, hairy: Tensor, style: Hairstyle) -> Part:
    """Hair too short to have a shape of its own. Each hair either hides the skin or does not."""
    size = min(texture_size(skin, _HAIR_MM), tuple(skin.texture.shape[1:]))
    light, density = enlarged(torch.cat([usual_light(skin, (hairy.shape[1], hairy.shape[2])), blur(hairy, 3)]), size)
    density = _BUZZ_DENSITY * smoothstep(density, 0, _BUZZ_DENSITY)
    hairs = torch.randn(1, *size, generator=generator("bristles", style.noise_seed))
    hidden = smoothstep(2 * (2 * density - 1) + hairs, -1, 1) * smoothstep(density, 0, _BUZZ_DENSITY / 4)
    tone = log_colour(_ROOTS * style.colour)[:, None, None] + light - _CONTRAST * hairs
    return painted(skin, tone.exp() - BLACK_LEVEL, (density + hidden) / 2)


def grown(prior: CompactPrior, bare: Person, style: Hairstyle, kept: Observation | None = None) -> Person:
    """`bare` is bald and on the template. A front view of the hair to be `kept` leaves only the fringe to be drawn."""
    assert bare.identity is not None and bare.expression is not None
    seen = with_hair(_front_view(bare), style, prior.average_face, kept)
    view = View(seen, Masks(seen), seen.camera, torch.zeros(3), bare.expression)
    built = prior.reconstructor.person(Fit(bare.identity, [view], []))
    sheet, own = Sheet(built.skin), Materials.unpack(bare.skin.materials)
    # Hair that hangs beside the face only lines up with the cheeks and the throat.
    beside = smoothstep(face_depth_mm(bare.landmarks, sheet.points), *_BESIDE_FACE_MM)
    hairy = sheet.shares[HAIR, None] * beside.maximum(smoothstep(sheet.points[..., 1], *_TEMPLES_M))
    share = resize(hairy, (own.hair.shape[1], own.hair.shape[2]))
    skin = replace(bare.skin, materials=Materials(share, own.cloth * (1 - share), own.cover).pack())
    if style.haircut == "buzz cut":
        return replace(bare, skin=_clipped(skin, hairy, style))
    scalp = enlarged(smoothstep(blur(hairy, 1), 0.02, 0.4), sheet.fine)
    clothes = bare.clothes
    if clothes and (style.haircut in _ON_THE_SHOULDERS or kept is not None):
        clothes = _draped(clothes, seen)
    guess = replace(
        bare, skin=painted(skin, sheet.colour, scalp), hair=built.hair, fringe=built.fringe, clothes=clothes
    )
    axis = _TO_THE_KNOT if style.haircut == "tied back" else _TO_THE_CROWN
    drawn = Repainting(bare, guess, style, axis).round_from(seen)
    drawn = replace(drawn, skin=_shaded(drawn.skin, seen), clothes=drawn.clothes and _shaded(drawn.clothes, seen))
    return replace(drawn, hair=lined(drawn.hair, seen)) if drawn.hair and style.haircut in HANGING else drawn
