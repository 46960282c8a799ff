"""Dye clothes. Their folds stay, and a pattern stays as tone on tone."""

import torch

from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.makeup.sheet import Sheet, painted, purest, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.editing.transfer import CLOTH, material_shares
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import luminance, resize, smoothstep
from nerf_diffusion.imaging.shading import Ramp, tone_of
from nerf_diffusion.prompts.look import Edit

_SPREADS = (0.36, 0.13)  # the most that tone deviates on black cloth, and on white
_WHITE_GAIN = 1.8  # a camera flattens the folds of white cloth
_COLLAR_M = (-0.02, -0.05)  # cloth above this is a hat
_LEAST_DRAPE_M2 = 0.002


def _is_hooded(person: Person, front: FrontView) -> bool:
    """A hood or a scarf runs from the head into the clothes, so it is dyed with them."""
    if person.hair is None:
        return False
    headwear_m2 = front.of({"hair": material_shares(person.hair)})[CLOTH] * front.pixel_m2
    chin, brow = person.landmarks[[anatomy.CHIN, anatomy.FOREHEAD], 1]
    height = front.points[..., 1]
    return all(headwear_m2[where].sum() > _LEAST_DRAPE_M2 for where in (height < chin, height > brow))


def dyed_clothes(person: Person, edit: Edit) -> Person:
    assert edit.colour is not None
    front = FrontView(person)
    sheets = {name: Sheet(part) for name, part in front.parts.items()}
    shares = {name: material_shares(part)[CLOTH, None] for name, part in front.parts.items()}
    if not _is_hooded(person, front):
        for name in shares.keys() - {"clothes"}:
            below = smoothstep(sheets[name].points[None, ..., 1], *_COLLAR_M)
            shares[name] = shares[name] * resize(below, (shares[name].shape[1], shares[name].shape[2]))
    cloth = front.of(shares)[0]
    seen = front.of({name: sheet.colour for name, sheet in sheets.items()})[:, purest(cloth)]
    wanted, tones = at_strength(seen.mean(1), torch.tensor(edit.colour), edit.strength), tone_of(seen)
    middle, most = tones.median(), _SPREADS[0] + (_SPREADS[1] - _SPREADS[0]) * luminance(wanted)
    gain = (most / tones.std(correction=0).clamp_min(1e-6)).clamp_max(1 + _WHITE_GAIN * middle.exp())
    ramp, dyed = Ramp(wanted, gain * (tones - middle)), {}
    for name, sheet in sheets.items():
        if shares[name].any():
            opacity, under = sheet.matte(shares[name])
            dyed[name] = painted(sheet.part, ramp(gain * (tone_of(sheet.colour) - middle) * opacity), opacity, under)
    return with_parts(person, dyed)
