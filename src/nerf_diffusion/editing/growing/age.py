"""Make a person older or younger: the lines of their face, its shape, and the grey in their hair."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.diffusion.portrait.maps import FaceMaps
from nerf_diffusion.editing.growing.complexion import Complexion, moved
from nerf_diffusion.editing.growing.describing import regressions
from nerf_diffusion.editing.growing.own import Own, hair_colour
from nerf_diffusion.editing.makeup.beard import above_jaw_m, beard_share, dyed_beard
from nerf_diffusion.editing.makeup.hair import Hair
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.geometry.interpolation import interpolate
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, smoothstep
from nerf_diffusion.prompts.look import OWN, Edit, Look

_GREYING_YEARS = (42, 78)
_GREY, _BEFORE_GREY = torch.tensor([0.6, 0.59, 0.58]), torch.tensor([0.2, 0.15, 0.12])
_LEAST_CHANGE = 0.05
_BANDS_PX, _BROAD_PX = (1.5, 5), 12
_DEEPEST, _RIDGES, _CREASE_COLOUR = 0.12, 0.5, torch.tensor([0.65, 0.9, 1.0])[:, None, None]
_SMOOTHING, _PORES, _FEATURE_CONTRAST = 8.0, 0.2, (1.3, 0.7)  # a nostril is darker than any crease
_JAW_M, _NECK = (-0.012, 0.004), 0.25
_SAG_SCALES_M = {0.012: 1.0}


def aged(face: Complexion, now: FaceMaps, then: FaceMaps, noise_seed: int) -> Person:
    """The maps are one drawn face at two ages. What they share cancels, so the person keeps their own features."""
    older = bool((then.roughness - now.roughness).mean() > 0)
    now, then, weight = face.spread(now), face.spread(then), blur(face.plain, 1) * face.plain
    fine, soft = (masked_blur(face.tone, face.plain + 1e-6, sigma) for sigma in _BANDS_PX)
    if older:
        # Both ages were drawn in some light of their own, which is broader and harder than any line.
        lines = then.lines - now.lines
        lines = _DEEPEST * ((lines - blur(lines, _BANDS_PX[1])) / _DEEPEST).tanh() * weight * face.off_the_nose
        before = face.finished(face.tone.lerp(fine, weight), now.roughness, noise_seed)
        change = (face.finished(face.tone.lerp(fine, weight) + lines, then.roughness, noise_seed) - before).mean(0)
        change = change - blur(change[None], _BROAD_PX)
        # Creases are warm shadows, and the skin between them does not glow.
        change = (change * _CREASE_COLOUR).minimum(change * _RIDGES)
        # The front view's maps run into streaks under the jaw.
        on_face = smoothstep(above_jaw_m(face.person.landmarks, face.points), *_JAW_M)
        change = torch.lerp(_NECK * change, change, on_face)
    else:
        # The drawn face's lines are not where this one's are, so it only says how much of them goes.
        lost = 1 - (_SMOOTHING * blur(then.roughness - now.roughness, _BROAD_PX).mean(0)).exp().clamp_max(1)
        creases = (soft - face.tone).mean(0, keepdim=True)
        change = lost * creases.lerp((soft - fine).mean(0), _PORES) * smoothstep(creases.abs(), *_FEATURE_CONTRAST)
    return replace(face.person, skin=face.toned(face.tone + change * weight, torch.ones_like(weight)))


def sagged(person: Person, years: float) -> Person:
    """Moved as the portraits' landmarks move with age: lips thin, and the nose and the jowls drop."""
    sites, moves = person.landmarks[anatomy.KEYPOINTS], years * regressions()["ageing"][anatomy.KEYPOINTS]

    def field(points: Tensor) -> Tensor:
        return interpolate(sites, moves, points, _SAG_SCALES_M, 0.02)

    skin = moved(person.skin, field(person.skin.mesh.vertices))
    return replace(person, skin=skin, landmarks=person.landmarks + field(person.landmarks))


def hair_at_age(colour: Tensor, years: float, wanted: float) -> Tensor:
    """Hair goes grey over some decades. Going back, only as much as is grey takes a colour."""
    now, then = smoothstep(torch.tensor([years, wanted]), *_GREYING_YEARS)
    if wanted > years:
        return colour.lerp(_GREY.maximum(luminance(colour)), (then - now) / (1 - now).clamp_min(1e-3))
    colourless = smoothstep((colour.max() - colour.min()) / colour.max(), 0.35, 0.2)
    return colour.lerp(_BEFORE_GREY.minimum(colour), colourless * (now - then) / now.clamp_min(0.2))


def greyed(person: Person, own: Own, look: Look, wanted: float) -> Person:
    """But for a colour that the look keeps or names."""
    colour = hair_at_age(own.hair_colour, own.description.age, wanted)
    if (colour - own.hair_colour).abs().max() < _LEAST_CHANGE:
        return person
    if own.has_beard and "facial hair" not in {*look.kept, *look.edits}:
        red, green, blue = colour.tolist()
        person = replace(person, skin=dyed_beard(person.skin, beard_share(own.person), Edit(OWN, (red, green, blue))))
    if "hair colour" in {*look.kept, *look.edits} or hair_colour(person) is None:
        return person
    return evenly_dyed(person, colour)


def evenly_dyed(person: Person, colour: Tensor) -> Person:
    return Hair(person).dyed(person, colour, Extrapolation(torch.zeros(1, 3), torch.zeros(1, 1), torch.ones(1)))
