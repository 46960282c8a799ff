"""Tan, pale or stain all the skin."""

from dataclasses import replace

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import FrontFace
from nerf_diffusion.editing.makeup.mouth import teeth
from nerf_diffusion.editing.makeup.sheet import Sheet, own_parts, with_parts
from nerf_diffusion.editing.makeup.strength import at_strength
from nerf_diffusion.editing.transfer import SKIN, material_shares
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Person
from nerf_diffusion.imaging.maps import enlarged
from nerf_diffusion.imaging.retouch import log_colour, relit, rolled_off
from nerf_diffusion.imaging.shading import chroma_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit

_OWN_LIGHTNESS = 0.5  # the share of it that shows through a stain
_PALLOR = 0.7  # all that the sampler gives looks overexposed
_EVENED, _MATT = 0.8, 0.35


def washed_skin(person: Person, face: FrontFace, edit: Edit, wash: Extrapolation) -> Person:
    """`wash` is what the sampler adds to log colour. For a stain, its mean is moved to give the named colour."""
    own = weighted_mean(face.colour, face.skin)

    def change(sheet: Sheet) -> Tensor:
        washed = sheet.at_texels(wash)
        if edit.colour is None:
            return washed * edit.strength * (_PALLOR if edit.kind == "pale" else 1)
        named = torch.tensor(edit.colour)
        stain = relit(named, _OWN_LIGHTNESS * (tone_of(own) - tone_of(named))).clamp(0, 1)
        usual = wash(face.points[::8, ::8][face.skin[0, ::8, ::8] >= face.skin.max() / 2]).mean(1)
        shift = log_colour(at_strength(own, stain, edit.strength)) - log_colour(own) - usual
        # Multiplied by the stain, the skin's pale highlights would glow.
        colour = sheet.coarse_colour
        uneven = chroma_of(colour) - chroma_of(own)[:, None, None] + _MATT * (tone_of(colour) - tone_of(own)).relu()
        return washed + shift[:, None, None] - _EVENED * min(edit.strength, 1) * uneven

    washed = {}
    for name, part in own_parts(person).items():
        if (skin := material_shares(part)[SKIN, None]).max() < 0.5:
            continue
        sheet, size = Sheet(part), part.texture.shape[1:]
        cover = enlarged(1 - (1 - sheet.matte(skin)[0]) ** 2, size)
        if name == "skin":
            cover = cover * (1 - face.on_texture(torch.maximum(face.openings, teeth(face))))
        log_gain = enlarged(change(sheet), size) * cover
        colour, alpha = part.texture.split([3, 1])
        washed[name] = replace(part, texture=torch.cat([rolled_off(relit(colour, log_gain), colour), alpha]))
    return with_parts(person, washed)
