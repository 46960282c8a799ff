"""Build a drawn hairstyle in 3D, as a photo's would be."""

from dataclasses import replace

import torch

from nerf_diffusion.editing.growing.baring import usual_light
from nerf_diffusion.editing.growing.bristles import with_bristles
from nerf_diffusion.editing.growing.front_hair import Hairstyle, with_hair
from nerf_diffusion.editing.growing.lining import lined
from nerf_diffusion.editing.growing.requests import HANGING
from nerf_diffusion.editing.growing.strands import with_strands_behind
from nerf_diffusion.editing.makeup.sheet import Sheet, painted, scaled
from nerf_diffusion.editing.transfer import HAIR
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.imaging.maps import blur, enlarged, resize, sample_image, smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.perception.observation import Observation, Parts
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.reconstruction.fit import Fit
from nerf_diffusion.reconstruction.rendered import observe_person
from nerf_diffusion.reconstruction.view import Masks, View
from nerf_diffusion.rendering.interpolation import interpolate_view
from nerf_diffusion.rendering.projection import Visibility

_ON_THE_SHOULDERS = ("shoulder-length", "long")
_SHADOW, _SHADOW_PX = 0.45, 7
_BUZZ_DENSITY, _BUZZ_MM = 0.7, 0.0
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
    tone = log_colour(_ROOTS * style.colour)[:, None, None] + usual_light(skin, built.coarse)
    return with_bristles(skin, tone, density, torch.zeros(2, *built.coarse), _BUZZ_MM, style.noise_seed)


def grown(prior: CompactPrior, bare: Person, style: Hairstyle, kept: Observation | None = None) -> Person:
    """`bare` is bald and on the template. A front view of the hair to be `kept` leaves only the fringe to be drawn."""
    assert bare.identity is not None and bare.expression is not None
    seen = with_hair(_front_view(bare), style, prior.average_face, kept)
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
        hair = with_strands_behind(hair, style)
    clothes = bare.clothes and _shaded(bare.clothes, seen)
    if clothes and (style.haircut in _ON_THE_SHOULDERS or kept is not None):
        clothes = _draped(clothes, seen)
    if hair and style.haircut in HANGING:
        hair = lined(hair, seen)
    return replace(bare, skin=skin, hair=hair, fringe=built.fringe, clothes=clothes)
