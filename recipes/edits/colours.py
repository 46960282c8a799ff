"""Painters that change colour alone: hair, skin and make-up."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, log_colour
from recipes.edits.canvas import EYE, Canvas, rgb


def dye(canvas: Canvas, colour: Tensor, share: float = 1.0) -> None:
    """Dyed hair keeps most of its light and shade. Its shadows are richer and its shine is paler."""
    traits, edit = canvas.traits, canvas.edit
    apart = traits.tone - traits.hair_tone
    hue, lit, wanted = apart - apart.mean(0), apart.mean(0, keepdim=True).clamp(-1, 1), log_colour(colour)
    roots = 0.12 * smoothstep(canvas.y, 40, 130) * smoothstep(wanted.mean(), -2, -1)
    wash = wanted - traits.hair_tone - 0.15 * lit - 0.2 * lit.relu() - 0.9 * hue + 0.3 * lit * (wanted.mean() - wanted)
    wash = (wash - roots + 0.03 * canvas.variation) * share * min(canvas.strength, 1.15)
    hair = smoothstep(traits.hair, 0.1, 0.9)
    edit.wash = torch.lerp(edit.wash, wash, hair)
    change = (wanted - traits.hair_tone).mean(0, keepdim=True)
    edit.contrast = torch.lerp(edit.contrast, 0.25 + 0.6 * smoothstep(change, 0, -1.2), hair)
    edit.strands = torch.maximum(edit.strands, hair * (0.02 + 0.05 * smoothstep(traits.hair_tone.mean(0), -1.5, -2.3)))


def tan(canvas: Canvas) -> None:
    fair = smoothstep(canvas.traits.skin_tone.mean(0, keepdim=True), -1.5, -0.5)
    sun = 1 + 0.2 * canvas.spot(0, -5, 60, 25) + 0.04 * canvas.variation
    canvas.tint(
        canvas.skin * sun * canvas.strength * torch.lerp(rgb(-0.12, -0.21, -0.32), rgb(-0.13, -0.235, -0.36), fair)
    )


def pale(canvas: Canvas) -> None:
    toward = (log_colour(rgb(0.92, 0.83, 0.8)) - canvas.traits.skin_tone) * 0.55
    canvas.tint(canvas.skin * canvas.strength * (toward.clamp(0, 0.6) + rgb(0.02, 0.05, 0.07)))


def stain_skin(canvas: Canvas, colour: Tensor) -> None:
    wash = log_colour(colour) - canvas.traits.skin_tone
    wash = wash - 0.45 * wash.mean(0, keepdim=True)
    canvas.tint(canvas.skin * min(canvas.strength, 1.15) * wash)


def lipstick(canvas: Canvas, colour: Tensor) -> None:
    traits = canvas.traits
    lit = 0.25 * (traits.skin_tone.mean(0, keepdim=True) + 0.6) + 0.35 * (traits.tone - traits.skin_tone).mean(0) + 0.08
    canvas.coat(traits.lip_depth + 0.2, (log_colour(colour) + lit + 0.03 * canvas.variation).exp() - BLACK_LEVEL, 1.35)


def blush(canvas: Canvas) -> None:
    canvas.tint(canvas.spot(43, -15, 20, 15) * canvas.skin * canvas.strength * rgb(0.08, -0.26, -0.14))


def eyeshadow(canvas: Canvas) -> None:
    lids = canvas.spot(EYE[0] + 4, EYE[1] + 6, 19, 9) * (1 - canvas.opening) * (1 - canvas.traits.hair)
    canvas.tint(lids * canvas.strength * rgb(-0.85, -1.0, -0.55))


def freckles(canvas: Canvas) -> None:
    dense = (
        canvas.spot(30, -7, 32, 18) + 0.8 * canvas.spot(0, 0, 16, 20) + 0.3 * canvas.spot(0, 10, 70, 70)
    ).clamp_max(1)
    canvas.edit.speckle = canvas.edit.speckle + 0.33 * canvas.strength * dense * canvas.skin
