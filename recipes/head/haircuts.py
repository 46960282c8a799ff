"""Random hair and beards as signed distances."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from recipes.head.frame import Frame
from recipes.head.shapes import Dice, blended, ellipsoid


def below_hairline(at: Frame, dice: Dice) -> Tensor:
    brow = dice.uniform(0.075, 0.105) if dice.chance(0.85) else dice.uniform(0.04, 0.13)
    ear, nape = dice.uniform(0.025, 0.045), dice.uniform(-0.065, -0.04)
    line = brow.lerp(ear, smoothstep(at.around, 0.55, 1.15)).lerp(nape, smoothstep(at.around, 1.7, 2.3))
    return line - dice.uniform(0.01, 0.05) * (-(((at.around - 1.2) / 0.16) ** 2)).exp() - at.y


def _on_scalp(at: Frame, dice: Dice, top: Tensor, quiff: Tensor | float = 0) -> Tensor:
    """`top` is its thickness on the crown."""
    sides = top * dice.uniform(0.15, 1.1)
    around = sides.lerp(sides.maximum(0.7 * top), smoothstep(at.around, 1.9, 2.8)) * smoothstep(at.y, -0.09, 0.03)
    thickness = around.lerp(top + quiff * smoothstep(at.z, -0.03, 0.06), smoothstep(at.y + 0.3 * at.z, 0.04, 0.13))
    edge = below_hairline(at, dice)
    return (at.head - thickness.minimum(0.003 - edge * dice.uniform(0.7, 3))).maximum(edge)


def _short(at: Frame, dice: Dice) -> Tensor:
    if dice.chance(0.08):
        balding = at.y + 0.35 * at.z - dice.uniform(0.04, 0.09)
        return (at.head - 0.005).maximum(below_hairline(at, dice)).maximum(balding)
    top = dice.uniform(0.06, 0.2) ** 2 if dice.chance(0.9) else dice.uniform(0.04, 0.08)
    return _on_scalp(at, dice, top, dice.uniform(-0.02, 0.022).clamp_min(0))


def _tied(at: Frame, dice: Dice) -> Tensor:
    """Drawn back into a bun, on the crown or behind it, or into a ponytail."""
    high, radius = dice.chance(0.75), dice.uniform(0.032, 0.056)
    angle = dice.uniform(0.2, 0.55) if high else dice.uniform(0.9, 2)
    aside = dice.normal() * (0.008 if dice.chance(0.7) else 0.04)
    out = ((0.103 + 0.008 * high + dice.uniform(0.4, 0.9) * radius) ** 2 - aside**2).clamp_min(0.06**2).sqrt()
    x, y, z = at.x - aside, at.y - 0.03 - out * angle.cos(), at.z + out * angle.sin()
    if high or dice.chance(0.4):
        knot = ellipsoid((x, radius * dice.uniform(0.95, 1.3)), (y, radius * dice.uniform(0.8, 1)), (z, radius))
    else:
        length = dice.uniform(0.07, 0.14)
        knot = ellipsoid((x + 0.25 * dice.normal() * y, radius), (y + 0.8 * length, length), (z, 0.7 * radius))
    return blended(_on_scalp(at, dice, dice.uniform(0.006, 0.018)), knot, 0.006)


def drape(at: Frame, dice: Dice, body: Tensor, thickness: Tensor) -> Tensor:
    """What hangs from the crown all round."""
    flare = (0.03 - at.y).clamp(0, 0.14) * dice.uniform(-0.1, 0.3)
    column = ellipsoid((at.x, 0.074 + thickness + flare), (at.z + 0.012, 0.078 + thickness + flare / 2))
    whole = blended(at.head - thickness * dice.uniform(0.6, 1), column.maximum(at.y - 0.03), 0.02)
    beside = (at.x.abs() - 0.085 - thickness - flare).maximum(at.y + 0.08)
    return blended(whole, (body - dice.uniform(0.012, 0.03)).maximum(beside), 0.03)


def _loose(at: Frame, dice: Dice, body: Tensor) -> Tensor:
    """On each side it falls before the shoulder, behind it, or behind the ear too."""
    arch = ellipsoid(
        (at.x - dice.normal() * 0.008, dice.uniform(0.055, 0.074)), (at.y.clamp_min(0), dice.uniform(0.06, 0.1))
    )
    opening = blended(arch.maximum(dice.uniform(-0.04, 0.01) - at.z), (0.075 - at.z).maximum(at.y - 0.05), 0.02)
    tucked = dice.chance(0.35)
    for side in (at.x, -at.x):
        if dice.chance(0.85 if tucked else 0.35):
            top = dice.uniform(0.015, 0.04) if tucked else dice.uniform(-0.08, 0)
            opening = opening.minimum((dice.uniform(-0.04, -0.02) - at.z).maximum(at.y - top).maximum(-side))
    ends = at.y - dice.uniform(-0.34, -0.05) + 0.012 * dice.lumps(8)[..., 0]
    return -blended(blended(-drape(at, dice, body, dice.uniform(0.08, 0.22) ** 2), opening, 0.03), ends, 0.04)


def _modelled(at: Frame, dice: Dice) -> Tensor:
    cards = at.worn("hair", dice, dice.uniform(-0.5, 0.45)).maximum(dice.uniform(-0.7, -0.06) - at.y)
    return cards.minimum((at.head - 0.003).maximum(below_hairline(at, dice) + 0.008))  # cards leave gaps


def hair(at: Frame, dice: Dice, body: Tensor) -> Tensor:
    """Buns are far commoner here than in life, so that a short training meets enough of them."""
    if dice.chance(0.3):
        cut = _tied(at, dice)
    elif dice.chance(0.4):
        cut = _short(at, dice)
    else:
        cut = _loose(at, dice, body) if dice.chance(0.6) else _modelled(at, dice)
    return cut + dice.uniform(0, 0.004) * dice.lumps(14)[..., 0] * smoothstep(at.head, 0, 0.02)


def beard(at: Frame, dice: Dice) -> Tensor:
    """Full, up to the ears, or only about the mouth. What shows below the chin hangs from it."""
    length, goatee = dice.uniform(0.08, 0.36) ** 2, dice.chance(0.3)
    line = at.y + dice.uniform(0.025, 0.045) - 9 * (at.x.abs() - 0.015).clamp_min(0) ** 2
    cheeks = line.maximum(0.008 - at.z).maximum(-0.072 - at.neck)
    width = dice.uniform(0.025, 0.04) if goatee else dice.uniform(0.04, 0.055) + length / 5
    hanging = ellipsoid((at.x, width), (at.y + 0.08, 0.012 + length), (at.z - 0.068, 0.026 + length / 8))
    grown = blended(at.head - 0.002 - length / 9, hanging, 0.02).maximum(cheeks.minimum(hanging.maximum(at.y + 0.06)))
    mouth = ellipsoid((at.x, dice.uniform(0.022, 0.034)), (at.y + 0.05, dice.uniform(0.008, 0.018)))
    return grown.maximum(torch.maximum(-mouth, at.x.abs() - width) if goatee else -mouth)
