"""Painters that cover the whole face and change its shape."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import log_colour
from recipes.edits.canvas import EYE, MOUTH_Y, Canvas, rgb


def _face(canvas: Canvas, margin_mm: float) -> Tensor:
    """How far inside the face, up to the hairline."""
    forehead = 30 * smoothstep(canvas.y, 25, 70) * canvas.front
    return torch.minimum(canvas.traits.face_depth + forehead - margin_mm, 1 - canvas.traits.hair_depth)


def metal_mask(canvas: Canvas, metal: Tensor) -> None:
    traits, edit = canvas.traits, canvas.edit
    across, up, out = traits.normal.split(1)
    # A studio reflected in polished metal: a bright ceiling, two softboxes and a dark floor.
    sky = 0.55 * (-(((up - 0.42) / 0.26) ** 2)).exp() * smoothstep(out, 0.2, 0.7)
    boxes = 0.5 * (-(((across + 0.42) / 0.2) ** 2)).exp() + 0.3 * (-(((across - 0.6) / 0.18) ** 2)).exp()
    shine = 0.2 + 0.2 * out + (sky + boxes) * smoothstep(up, -0.55, 0.0) + 0.015 * canvas.variation
    colour = metal * shine.clamp_max(1) + 0.5 * (shine - 0.75).clamp(0, 0.4)
    canvas.coat(
        torch.minimum(_face(canvas, 4), traits.face_depth + 6), colour, 0.1 + 0.5 * canvas.spot(9, -23, 10, 6), bevel=1
    )
    eyes = smoothstep(canvas.y, -20, 0)
    edit.gap_width = torch.lerp(traits.gap_width.clamp(-2, 2) + 1.6, traits.gap_width * 1.25 + 1.2, eyes)
    edit.gap_width = edit.gap_width - 2 * smoothstep(traits.gap_width, -1, -2)
    edit.gap_shade = torch.lerp(torch.tensor(0.9), torch.tensor(0.15), eyes)
    inside = smoothstep(edit.coat_depth, -4, 6)
    canvas.crease(
        traits.face_depth.clamp(0, 22) / 22 - 0.5, 0.5 * inside * smoothstep(traits.face_depth, 21, 16), inside > -1
    )
    edit.shift = edit.shift + 2 * inside * traits.normal


def skull(canvas: Canvas) -> None:
    traits, edit = canvas.traits, canvas.edit
    slant = canvas.y - EYE[1] + 0.12 * (canvas.side - EYE[0])
    socket = (((canvas.side - EYE[0] - 0.5) / 20.5).abs() ** 2.5 + (slant / 17.5).abs() ** 2.5) ** 0.4 * 18 - 18
    nose = canvas.distance(0, -12, 0.72 - 0.017 * (canvas.y + 12).clamp(-18, 18), 1) - 16
    cavity = torch.minimum(socket, 0.75 * nose) + 60 * (1 - canvas.front)
    cheek = canvas.spot(53, -47, 15, 23)
    hollows = (
        0.85 * cheek
        + 0.5 * canvas.spot(63, 42, 11, 20)
        + 0.3 * smoothstep(cavity, 9, 0)
        + 0.25 * canvas.spot(24, -24, 9, 12)
    )
    bite = (
        canvas.y - MOUTH_Y + (traits.gap_offset - canvas.y + MOUTH_Y) * smoothstep((canvas.y - MOUTH_Y).abs(), 18, 10)
    )
    teeth = smoothstep(bite.abs(), 15, 9) * smoothstep(canvas.side, 38, 31) * canvas.front
    gums = (-(((bite.abs() - 14) / 4) ** 2)).exp() * smoothstep(canvas.side, 40, 30) * canvas.front
    shade = (canvas.light() * (1 - hollows - 0.25 * gums)).clamp_min(0.06)
    bone = rgb(0.9, 0.85, 0.74) * shade ** rgb(0.95, 1.05, 1.2) + 0.01 * canvas.variation
    canvas.coat(
        _face(canvas, -2),
        torch.lerp(bone, rgb(0.9, 0.87, 0.78) * (1 - 0.009 * canvas.side), teeth),
        0.18 * (1 - teeth) * (1 - traits.brows),
        bevel=0.3,
    )

    above = smoothstep(canvas.y, -40, -31)
    edit.gap_offset = torch.lerp(bite.clamp(-16, 16), (cavity + 8).clamp(0, 16), above)
    edit.gap_width = torch.lerp(
        3.2 * smoothstep(canvas.side, 44, 32) * canvas.front - 2, torch.tensor(8.0), smoothstep(canvas.y, -39, -32)
    )
    edit.gap_shade = edit.gap_shade + 0.97
    canvas.crease((canvas.side / 7.5) * (1 + 0.003 * canvas.side) - 2, 1.1 * teeth, canvas.y < -25)
    edit.speckle = edit.speckle + 0.05 * smoothstep(edit.coat_depth, 0, 6)
    flattened = traits.relief.clamp_min(0) * canvas.spot(0, -12, 24, 26) * 1.3 + 5 * canvas.spot(0, -15, 13, 14)
    canvas.move(outward=-6 * cheek, forward=-11 * smoothstep(socket, 3, -11) * canvas.front - flattened - 3 * cheek)


def monkey(canvas: Canvas) -> None:
    traits, edit = canvas.traits, canvas.edit
    # The bare skin is a heart round the eyes and an oval round the muzzle.
    brows, snout = (1 - canvas.distance(25, 16, 29, 28)) * 28, (1 - canvas.distance(0, -43, 47, 47)) * 45
    bare = torch.logaddexp(brows / 4, snout / 4) * 4 - 60 * (1 - canvas.front)
    fur = smoothstep(bare, 11, 0) * (traits.skin + traits.hair + smoothstep(traits.face_depth, -8, 0)).clamp_max(1)
    pelt = (
        log_colour(rgb(0.27, 0.19, 0.13) * canvas.light() * (1 + 0.7 * smoothstep(bare, -22, 0)))
        + 0.03 * canvas.variation
    )
    usual = torch.lerp(traits.skin_tone, traits.hair_tone, traits.hair)
    edit.wash = torch.lerp(edit.wash, pelt - torch.lerp(traits.tone, usual, 0.35), fur)
    edit.strands = torch.maximum(edit.strands, (0.36 - 0.2 * traits.hair) * smoothstep(fur, 0, 0.6))

    muzzle = (-(canvas.distance(0, -48, 40, 35) ** 3)).exp() * canvas.front
    hollows = (
        0.6 * canvas.spot(EYE[0] - 3, EYE[1], 19, 11)
        + 0.35 * canvas.spot(0, -14, 16, 10)
        + 0.3 * canvas.spot(28, -8, 14, 9)
    )
    round_lit = 0.95 + 0.004 * (canvas.y + 48).clamp(-40, 15) * muzzle - 0.25 * smoothstep(bare, 14, 0)
    hide = (
        torch.lerp(rgb(0.66, 0.47, 0.38), rgb(0.8, 0.64, 0.52), muzzle)
        * round_lit
        * (1 - hollows)
        * (0.5 + 0.5 * canvas.light())
    )
    nostrils, lips = canvas.spot(9, -23, 11, 7), smoothstep(traits.lip_depth, -7, -1)
    detail = (0.45 + 0.9 * nostrils) * (1 - 0.85 * lips) * (1 - 0.8 * traits.brows)
    canvas.coat(torch.minimum(bare - 1, 2 - traits.hair_depth), hide, detail)
    eyes = smoothstep(canvas.y, -20, 0)
    edit.gap_width = torch.lerp(3 * smoothstep(canvas.side, 42, 31) * canvas.front - 2, traits.gap_width + 0.3, eyes)
    edit.gap_shade = torch.lerp(torch.tensor(0.85), torch.tensor(0.3), eyes)
    rings = (canvas.distance(EYE[0] - 3, EYE[1], 1.25, 1) - 18) / 5.5
    canvas.crease(
        rings, 0.22 * smoothstep(bare, 0, 8) * smoothstep(canvas.y, -24, -10) * (1 - canvas.opening), canvas.y > -27
    )
    edit.speckle = edit.speckle + 0.08 * muzzle
    flattened = traits.relief.clamp_min(0) * canvas.spot(0, -8, 22, 28) * 1.3 + 4 * canvas.spot(0, -14, 13, 13)
    forward = 21 * muzzle - flattened + 6 * canvas.spot(22, 35, 28, 9)
    canvas.move(
        outward=4 * muzzle + 3 * canvas.spot(14, -20, 12, 10), up=5 * canvas.spot(0, -22, 22, 14), forward=forward
    )
