"""The head between two others."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.accessories.glasses import with_glasses_of, without_built_glasses
from nerf_diffusion.accessories.hats import in_hats_shadow, under_hat, without_built_hat
from nerf_diffusion.accessories.lighting import Lighting
from nerf_diffusion.accessories.pressing import pressed
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.template import Template
from nerf_diffusion.imaging.maps import blur, resize, smoothstep
from nerf_diffusion.imaging.retouch import log_colour, relit
from nerf_diffusion.reconstruction.canvas import spread_over

_FACE_M = (0.03, 0.012)  # from the nearest landmark: where the face ends, and where it counts in full


def _bare(part: Part, size: torch.Size) -> Tensor:
    return resize(Materials.unpack(part.materials).skin, (size[0], size[1]))


def _toned(part: Part, gain: Tensor) -> Part:
    """With another colour of skin."""
    colour = relit(part.texture[:3], gain * _bare(part, part.texture.shape[1:])).clamp(0, 1)
    return replace(part, texture=torch.cat([colour, part.texture[3:]]))


def _unshaded(person: Person) -> Person:
    for name, without in (("frames", without_built_glasses), ("hat", without_built_hat)):
        person = without(person, Lighting.of(person)) if name in person.worn else person
    return person


def blended(first: Person, second: Person, share: float, template: Template) -> Person:
    """Faces and skin colours mix. Hair, clothes and things worn would show through each other: the nearer's stay."""
    kept, other, share = (first, second, share) if share <= 0.5 else (second, first, 1 - share)
    person = _mixed(_unshaded(kept), _unshaded(other), share, template)
    if hat := kept.worn.get("hat"):
        person = under_hat(replace(person, skin=pressed(person.skin, hat.mesh)), hat)
        person = in_hats_shadow(person, Lighting.of(person))
    return with_glasses_of(kept, person, Lighting.of(person)) if "frames" in kept.worn else person


def _mixed(kept: Person, other: Person, share: float, template: Template) -> Person:
    assert (
        kept.identity is not None
        and other.identity is not None
        and kept.expression is not None
        and other.expression is not None
    )
    size, marks = kept.skin.texture.shape[1:], template.landmarks(template.neutral)
    inside = torch.cdist(marks, marks[anatomy.OVAL]).amin(1) > _FACE_M[1]
    face = smoothstep(torch.cdist(template.neutral, marks[inside]).amin(1, keepdim=True), *_FACE_M)
    both_bare = smoothstep(blur(_bare(kept.skin, size) * _bare(other.skin, size), size[0] / 100), 0.6, 1)
    mixing = spread_over(kept.skin.mesh, face, size)[0] * both_bare
    own, theirs = (log_colour(resize(each.skin.texture[:3], (size[0], size[1]))) for each in (kept, other))
    gain = ((theirs - own) * mixing).sum((1, 2), keepdim=True) / mixing.sum().clamp_min(1)
    skin = _toned(kept.skin, share * gain)
    colour = relit(skin.texture[:3], share * mixing * (theirs - own - gain)).clamp(0, 1)
    mesh = replace(skin.mesh, vertices=skin.mesh.vertices.lerp(other.skin.mesh.vertices, share * face))
    return replace(
        kept,
        skin=replace(skin, mesh=mesh, texture=torch.cat([colour, skin.texture[3:]])),
        clothes=kept.clothes and _toned(kept.clothes, share * gain),
        landmarks=kept.landmarks.lerp(other.landmarks, share),
        identity=kept.identity.lerp(other.identity, share),
        expression=kept.expression.lerp(other.expression, share),
    )
