"""Tuck hair behind the ears, so that earrings are seen to hang from them."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.lighting import GAMMA, Lighting
from nerf_diffusion.accessories.patches import texel_frames
from nerf_diffusion.accessories.relief import FRONT
from nerf_diffusion.accessories.skull import SIDES, Skull
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import texel_mm
from nerf_diffusion.imaging.maps import blur, enlarged, fill, resize, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture

_SOFTNESS_M = 0.005
_TIGHT_BOW_M, _LOOSE_BOW_M = 0.01, 0.08  # how hair comes forward again: toward the face and the temple, and below
_SIDEBURN_M = 0.012  # how gradually it ends
_SHADOW_MM = 5  # hair darkens the skin beside it


def _moved_back(hair: Part, things: list[Tensor]) -> Part:
    """Behind each side's points [point, 3]. It moves straight back, so its outline from the front stays."""
    points = hair.mesh.vertices
    for side, thing in zip(SIDES, things, strict=True):
        low, high = thing.aminmax(dim=0)
        across, up, _ = (points - points.clamp(low, high)).T
        aside = torch.where(side * across > 0, across.abs(), across**2 / _TIGHT_BOW_M)
        limit = low[2] + _SOFTNESS_M + aside + up**2 / torch.where(up > 0, 2 * _TIGHT_BOW_M, _LOOSE_BOW_M)
        points = points - F.softplus(points[:, 2] - limit, beta=1 / _SOFTNESS_M)[:, None] * FRONT
    return replace(hair, mesh=replace(hair.mesh, vertices=points))


def _bared(skin: Part, skull: Skull, lighting: Lighting) -> Part:
    """The ears and the cheeks before them, which have the colour of the hair that lay on them."""
    size, middle = (skin.materials.shape[1], skin.materials.shape[2]), skull.ear(1).mean(0)
    (points, normals), made_of = texel_frames(skin.mesh, size), Materials.unpack(skin.materials)
    ears = interpolate_texture(skin.mesh, skull.ears[:, None], size)[0][..., 0]
    _, above, before = (points - middle).unbind(-1)
    cheeks = smoothstep(above, _SIDEBURN_M, -_SIDEBURN_M) * smoothstep(before, -2 * _SIDEBURN_M, 0)
    shaded = (4 * blur(made_of.hair, _SHADOW_MM * size[1] / skin.texture.shape[2] / texel_mm(skin))).clamp_max(1)
    bared = smoothstep(shaded, 0, 1) * ears.maximum(cheeks) * (1 - made_of.cloth)
    colour = fill(resize(skin.texture[:3], size), (made_of.skin * (1 - shaded)) ** 4)
    colour = colour * lighting.diffuse(normals) ** (ears / GAMMA)
    colour, opacity = enlarged(torch.cat([colour, bared]), skin.texture.shape[1:]).split([3, 1])
    texture = torch.cat([skin.texture[:3].lerp(colour, opacity), skin.texture[3:]])
    return replace(skin, texture=texture, materials=replace(made_of, hair=made_of.hair * (1 - bared)).pack())


def tucked_behind_ears(person: Person, lighting: Lighting, earrings: list[Tensor]) -> Person:
    """`earrings` are a grid for each side."""
    assert person.hair is not None
    skull = Skull.of(person)
    # Hair still falls over the top of each ear.
    ears = [ear[ear[:, 1] < ear[:, 1].median()] for ear in map(skull.ear, SIDES)]
    things = [torch.cat([ear, earring.flatten(0, 1)]) for ear, earring in zip(ears, earrings, strict=True)]
    return replace(
        person,
        skin=person.skin if skull.guessed else _bared(person.skin, skull, lighting),
        hair=_moved_back(person.hair, things),
        fringe=person.fringe and _moved_back(person.fringe, things),
    )
