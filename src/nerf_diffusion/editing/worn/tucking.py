"""Tuck hair behind the ears, so that earrings are seen to hang from them."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.accessories.earrings import covering
from nerf_diffusion.accessories.relief import FRONT
from nerf_diffusion.accessories.skull import SIDES, Skull
from nerf_diffusion.editing.growing.baring import usual_light
from nerf_diffusion.editing.growing.uncovering import skin_grain
from nerf_diffusion.editing.makeup.sheet import Sheet, painted
from nerf_diffusion.head.parts import Materials, Part, Person
from nerf_diffusion.head.regions import texel_mm
from nerf_diffusion.head.template import Appearance
from nerf_diffusion.imaging.maps import blur, enlarged, fill, resize, smoothstep
from nerf_diffusion.imaging.shading import weighted_mean
from nerf_diffusion.reconstruction.canvas import ear_folds, spread_over

_SOFTNESS_M = 0.005
_TIGHT_BOW_M, _LOOSE_BOW_M = 0.01, 0.08  # how hair comes forward again: toward the face and the temple, and below
_HAIRLINE = (0.55, 0.3)  # the shares of portraits with hair at a place, between which it ends
_TEMPLE_M, _BEHIND_THE_EAR_M = (0.06, 0.035), (-0.024, 0)  # from the ear's middle: how far up and back skin is bared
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


def _bared(skin: Part, skull: Skull) -> Part:
    """The ears and the cheeks, up to the usual hairline. They have the colour of the hair that lay on them."""
    sheet, made_of, usual = Sheet(skin), Materials.unpack(skin.materials), Appearance.load()
    size = (skin.materials.shape[1], skin.materials.shape[2])
    _, above, before = (skin.mesh.vertices - skull.ear(1).mean(0)).T
    cheeks = smoothstep(above, *_TEMPLE_M) * smoothstep(before, *_BEHIND_THE_EAR_M)
    ears, cheeks, scalp = spread_over(skin.mesh, torch.stack([skull.ears, cheeks, usual.hair], dim=1), size)[0].split(1)
    shaded = (4 * blur(made_of.hair, _SHADOW_MM * size[1] / skin.texture.shape[2] / texel_mm(skin))).clamp_max(1)
    bared = smoothstep(shaded, 0, 1) * ears.maximum(cheeks * smoothstep(scalp, *_HAIRLINE)) * (1 - made_of.cloth)
    colour, light = fill(resize(sheet.colour, size), (made_of.skin * (1 - shaded)) ** 4), usual_light(skin, size)
    colour = colour * (ears * (light - weighted_mean(light, ears[0])[:, None, None])).exp()
    detail = skin_grain(sheet) + ear_folds(usual, sheet.fine[0])
    skin = painted(skin, enlarged(colour, sheet.fine) * detail.exp(), enlarged(bared, sheet.fine))
    return replace(skin, materials=replace(made_of, hair=made_of.hair * (1 - bared)).pack())


def tucked_behind_ears(person: Person) -> Person:
    """For one who wears earrings. Hair that leaves the lobes bare stays as it is."""
    if person.hair is None or covering(person).hair.max() <= 0.5:
        return person
    skull, pair = Skull.of(person), person.worn["earrings"].mesh.vertices
    # Hair still falls over the top of each ear.
    ears = [ear[ear[:, 1] < ear[:, 1].median()] for ear in map(skull.ear, SIDES)]
    things = [torch.cat([ear, pair[side * pair[:, 0] > 0]]) for side, ear in zip(SIDES, ears, strict=True)]
    return replace(
        person,
        skin=person.skin if skull.guessed else _bared(person.skin, skull),
        hair=_moved_back(person.hair, things),
        fringe=person.fringe and _moved_back(person.fringe, things),
    )
