"""Dye clothes. Their folds stay, and a pattern stays as tone on tone."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, painted, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.imaging.maps import enlarged, luminance, resize, smoothstep
from nerf_diffusion.imaging.shading import Ramp, tone_of
from nerf_diffusion.prompts.look import Edit

_SPREADS = (0.36, 0.13)  # the most that tone deviates on black cloth, and on white
_WHITE_GAIN = 1.8  # a camera flattens the folds of white cloth
_COLLAR_M = (-0.02, -0.05)  # cloth on the skin above this is the lining of a hat


def _cloth(name: str, sheet: Sheet) -> Tensor:
    cloth = Materials.unpack(sheet.part.materials).cloth
    return (
        cloth
        if name == "clothes"
        else cloth * resize(smoothstep(sheet.points[None, ..., 1], *_COLLAR_M), cloth.shape[1:])
    )


def dyed_clothes(person: Person, edit: Edit) -> Person:
    assert edit.colour is not None
    sheets = {name: Sheet(part) for name, part in own_parts(person).items() if name in ("skin", "clothes")}
    shares = {name: _cloth(name, sheet) for name, sheet in sheets.items()}
    in_front = (
        (sheet.colour, resize(shares[name], sheet.coarse) * sheet.shown * (sheet.points[..., 2] > -0.04), sheet.fine)
        for name, sheet in sheets.items()
    )
    seen = torch.cat([colour[:, enlarged(weight, size)[0] > 0.9] for colour, weight, size in in_front], dim=1)
    if not seen.numel():
        return person
    wanted, tones = at_strength(seen.mean(1), torch.tensor(edit.colour), edit.strength), tone_of(seen)
    middle, most = tones.median(), _SPREADS[0] + (_SPREADS[1] - _SPREADS[0]) * luminance(wanted)
    gain = (most / tones.std(correction=0).clamp_min(1e-3)).clamp_max(1 + _WHITE_GAIN * middle.exp())
    ramp, dyed = Ramp(wanted, gain * (tones - middle)), {}
    for name, sheet in sheets.items():
        opacity, under = sheet.matte(shares[name])
        tone = gain * (tone_of(sheet.colour) - middle) * opacity
        dyed[name] = painted(sheet.part, ramp(tone), opacity, under)
    return with_parts(person, dyed)
