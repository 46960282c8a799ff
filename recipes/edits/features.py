"""Painters of facial hair, age and expression."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from recipes.edits.canvas import EYE, MOUTH_Y, Canvas, rgb
from recipes.edits.colours import dye


def _upper_lip(canvas: Canvas) -> Tensor:
    top = -28 - 0.013 * canvas.side**2
    return (
        smoothstep(canvas.y - top, 3, -3)
        * smoothstep(canvas.y, MOUTH_Y - 4, MOUTH_Y + 2)
        * smoothstep(canvas.side, 35, 27)
        * canvas.front
    )


def _jaw(canvas: Canvas) -> Tensor:
    cheek_line = -37 + 12 * smoothstep(canvas.side, 30, 60) + 36 * smoothstep(canvas.side, 56, 73)
    region = (
        smoothstep(canvas.y - cheek_line, 8, -10)
        * smoothstep(canvas.traits.face_depth, -22, -4)
        * smoothstep(canvas.z, 14, 32)
    )
    return region * (1 - 0.65 * canvas.spot(15, -65, 9, 5))


def _grow(canvas: Canvas, region: Tensor, density: float, length_mm: float) -> None:
    traits, edit = canvas.traits, canvas.edit
    region = region * smoothstep(traits.lip_depth, 0.5, -3.5) * (1 - traits.hair)
    skin = traits.skin_tone.mean(0, keepdim=True)
    colour = torch.lerp(log_colour(rgb(0.2, 0.145, 0.11)) + 0.55 * (skin + 0.6), traits.hair_tone.clamp_max(-0.9), 0.3)
    # A beard hides what is under it, but is lit like the face.
    wash = colour - traits.skin_tone - 0.4 * (traits.tone - traits.skin_tone).clamp(-1, 0.5) - edit.wash
    canvas.tint(region * min(density * canvas.strength, 1.1) * (wash + 0.04 * canvas.variation))
    edit.strands = torch.maximum(edit.strands, (region * (2 - region)) * (0.1 + 0.22 * min(length_mm / 3, 1)))
    edit.speckle = edit.speckle + 0.06 * region * (length_mm == 0)
    edit.shift = edit.shift + region * length_mm * traits.normal * (0.5 + canvas.spot(0, -90, 40, 25))


def beard(canvas: Canvas) -> None:
    _grow(canvas, torch.maximum(_jaw(canvas), _upper_lip(canvas)), 0.95, 5)


def stubble(canvas: Canvas) -> None:
    _grow(canvas, torch.maximum(_jaw(canvas), _upper_lip(canvas)), 0.36, 0)


def moustache(canvas: Canvas) -> None:
    _grow(canvas, _upper_lip(canvas), 1.05, 3)


def goatee(canvas: Canvas) -> None:
    chin = _jaw(canvas) * smoothstep(canvas.distance(0, -66, 36, 44), 1.12, 0.85)
    _grow(canvas, torch.maximum(chin, _upper_lip(canvas)), 0.95, 4)


def _folds(canvas: Canvas, depth: float) -> None:
    """The lines from the nose's wings round the mouth."""
    ring = canvas.distance(0, -52, 34, 41)
    phase = ((ring - 1) * 1.7).clamp(-0.5, 0.5)
    fade = (
        smoothstep(canvas.y, -13, -22)
        * smoothstep(canvas.y, -70, -45)
        * smoothstep(canvas.side, 15, 21)
        * smoothstep(phase.abs(), 0.5, 0.25)
    )
    canvas.crease(phase, depth * fade * canvas.front * canvas.skin, canvas.y < -9)


def older(canvas: Canvas) -> None:
    edit, skin, strength = canvas.edit, canvas.skin * smoothstep(canvas.traits.face_depth, -25, 0), canvas.strength
    dye(canvas, rgb(0.56, 0.55, 0.54), 0.9)
    hollows = canvas.spot(27, 5, 15, 5) + 0.8 * canvas.spot(50, -38, 11, 18) + 0.9 * canvas.spot(29, -62, 5, 11)
    canvas.tint(
        strength * (skin * (rgb(-0.06, -0.035, -0.02) - 0.15 * hollows) + canvas.traits.brows * rgb(0.16, 0.22, 0.26))
    )
    canvas.tint(strength * smoothstep(canvas.traits.lip_depth, -2, 2) * (1 - canvas.opening) * rgb(-0.04, 0.07, 0.07))
    edit.contrast = edit.contrast + 0.5 * strength * skin
    edit.speckle = edit.speckle + 0.06 * strength * skin

    brow = (canvas.y - 58 + 0.0016 * canvas.x**2 - 1.5 * (canvas.x / 11).cos()) / 9
    fade = smoothstep(canvas.y, 40, 48) * smoothstep(canvas.y, 80, 64) * smoothstep(canvas.side, 56, 30)
    canvas.crease(brow, 0.2 * strength * fade * skin * canvas.front, canvas.y > 37)
    # Rings under the eye open out into crow's feet.
    rings = (canvas.distance(EYE[0] - 1, EYE[1] + 3, 1.5, 1) - 15) / 5.5
    feet = torch.atan2(canvas.y - EYE[1] + 1, (canvas.side - 36).clamp_min(1)) * -3.2
    fade = canvas.spot(30, 5, 15, 7) + canvas.spot(55, 15, 8, 11)
    around_eyes = (canvas.y <= 37) & (canvas.y >= -9)
    canvas.crease(torch.lerp(rings, feet, smoothstep(canvas.side, 42, 51)), 0.26 * strength * fade * skin, around_eyes)
    _folds(canvas, 0.32 * strength)
    sag = 2.6 * canvas.spot(46, -68, 18, 20) + 1.3 * canvas.spot(27, MOUTH_Y, 10, 10) + 1.3 * canvas.spot(42, 31, 14, 8)
    canvas.move(outward=1.8 * strength * canvas.spot(50, -70, 16, 16), up=-strength * sag)


def smile(canvas: Canvas) -> None:
    corners, cheeks = canvas.spot(28, MOUTH_Y, 17, 15) * canvas.strength, canvas.spot(38, -12, 22, 20) * canvas.strength
    canvas.move(outward=5 * corners + cheeks, up=6 * corners + 2.2 * cheeks, forward=2.5 * cheeks - 3 * corners)
    canvas.tint(canvas.skin * (0.05 * cheeks - 0.13 * canvas.spot(30, MOUTH_Y, 6, 7)))
    _folds(canvas, 0.2 * canvas.strength)
