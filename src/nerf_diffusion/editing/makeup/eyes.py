"""Eyeliner, and the colour of the irises."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.makeup.face import PIXEL_MM, FrontFace, Painting, curve, filled
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, smoothstep
from nerf_diffusion.imaging.shading import Ramp, tone_of
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.seeds import generator

EYES = (anatomy.RIGHT_EYE, anatomy.LEFT_EYE)
_KOHL = (0.07, 0.055, 0.055)
_LINER_MM, _WING_MM, _WING_RISE = 1.7, 7.5, 0.5
_IRIS_MM, _PUPIL_MM = (5.2, 5.6, 6.0, 6.4, 6.8), 1.9  # radii
_FIBRES, _FIBRE_TONE = 90, 0.1
_RIM_MM, _PUPIL_EDGE_MM, _LID_EDGE_MM = (0.2, -0.7), (-0.3, 0.5), (-0.2, 0.6)  # over which the new colour fades in
_CATCHLIGHT = (0.15, 0.4)  # so much brighter than the iris
_LID_SHADOW, _LID_SHADOW_MM, _LIMBUS, _LIMBUS_MM = 0.7, 4.5, 0.5, 1.6  # tones, and how far they reach
_DETAIL_MM, _MOST_DETAIL = 1.5, 0.35
_WHITES = (0.45, 0.9)  # the range of their brightness that is believed
_OWN_IRIS = 0.1  # the share of it that shows through


def _liner(face: FrontFace, eye: Sequence[int], edit: Edit) -> Tensor:
    """Its outline. A lid runs from the outer corner to the inner, and the line thins that way."""
    lid = face.lids(eye)[0]
    outward = F.normalize(lid[0] - lid[-1], dim=0)
    up = torch.stack([outward[1], -outward[0]]) * outward[0].sign()
    width = _LINER_MM * edit.strength / PIXEL_MM * torch.linspace(1, 0, len(lid))[:, None].sqrt()
    winged, top = edit.kind == "winged eyeliner", lid + up * width
    tip = lid[0] + (outward + _WING_RISE * up) * (_WING_MM if winged else _LINER_MM) * edit.strength**0.5 / PIXEL_MM
    if winged:
        join = len(lid) // 4
        top = torch.cat(
            [curve(torch.stack([tip, tip.lerp(top[join], 0.5) - up * 0.5 / PIXEL_MM, top[join]])), top[join:]]
        )
    return torch.cat([tip[None], top, lid.flip(0)])


def eyeliner(painting: Painting, edit: Edit) -> None:
    face = painting.face
    cover = blur(filled([_liner(face, eye, edit) for eye in EYES]), 1)
    painting.paint(torch.tensor(edit.colour or _KOHL)[:, None, None], cover)


def find_iris(face: FrontFace, eye: Sequence[int]) -> tuple[Tensor, float]:
    """The centre and the radius in mm of the circle that is darkest against what lies beside it (Daugman)."""
    corners = face.marks[list(eye)]
    middle, half_width = (corners.amin(0) + corners.amax(0)) / 2, (corners.amax(0) - corners.amin(0))[0] / 2
    across, down = torch.linspace(-0.5, 0.5, 41) * half_width, torch.linspace(-2.5, 1, 8) / PIXEL_MM
    centres, radii = middle + torch.cartesian_prod(across, down), torch.tensor(_IRIS_MM)
    turns = torch.linspace(-0.3, 0.9, 9)
    rays = torch.cat([torch.stack([side * turns.cos(), turns.sin()], -1) for side in (-1, 1)])
    maps = blur(torch.cat([tone_of(face.colour), (face.in_eyes_mm > 0).float()]), 1)

    def ring(beyond_mm: float) -> Tensor:
        places = centres[:, None, None] + (radii[:, None, None] + beyond_mm) / PIXEL_MM * rays
        x, y = places.round().long().clamp(0, maps.shape[-1] - 1).unbind(-1)
        return maps[:, y, x]

    (inner, _), (outer, is_open) = ring(-_LIMBUS_MM / 2), ring(_LIMBUS_MM / 2)
    best = int(((outer - inner).clamp_max(0.5) * is_open).sum(-1).argmax())
    return centres[best // len(radii)], _IRIS_MM[best % len(radii)]


def _iris_tones(face: FrontFace, eye: Sequence[int], offsets_mm: Tensor, radius_mm: float) -> Tensor:
    """What a dark iris hides and a light one shows: fibres, a dark rim and the lid's shadow."""
    spoke = (torch.atan2(*offsets_mm) / (2 * torch.pi) * _FIBRES).long() % _FIBRES
    fibres = _FIBRE_TONE * torch.randn(_FIBRES, generator=generator("iris"))[spoke]
    lid = face.lids(eye)[0][:, 1].min()
    shadow = _LID_SHADOW * smoothstep(face.down, lid + _LID_SHADOW_MM / PIXEL_MM, lid)
    return fibres - shadow - _LIMBUS * smoothstep(torch.hypot(*offsets_mm), radius_mm - _LIMBUS_MM, radius_mm)


def colour_irises(painting: Painting, edit: Edit) -> None:
    assert edit.colour is not None
    face, colour = painting.face, painting.colour
    tone, brightness = tone_of(colour), luminance(colour)
    for eye in EYES:
        centre, radius_mm = find_iris(face, eye)
        offsets_mm = (torch.stack([face.across, face.down]) - centre[:, None, None]) * PIXEL_MM
        out_mm = torch.hypot(*offsets_mm)[None]
        ring = smoothstep(out_mm - radius_mm, *_RIM_MM) * smoothstep(out_mm - _PUPIL_MM, *_PUPIL_EDGE_MM)
        cover = ring * smoothstep(face.in_eyes_mm, *_LID_EDGE_MM)
        if not (iris := cover > 0.5).any():
            continue
        cover = cover * (1 - smoothstep(brightness - brightness[iris].median(), *_CATCHLIGHT))
        detail = (tone - masked_blur(tone, cover, _DETAIL_MM / PIXEL_MM)).clamp(-_MOST_DETAIL, _MOST_DETAIL)
        tones = detail + _iris_tones(face, eye, offsets_mm, radius_mm)
        # An iris lies in the shade of its lid and brow, which the white beside it shows.
        white = brightness[(face.in_eyes_mm > 0) & (out_mm < 3 * radius_mm)].quantile(0.9).clamp(*_WHITES)
        ramp = Ramp(torch.tensor(edit.colour) * white, tones[iris])
        painting.paint(ramp(tones), cover * (1 - _OWN_IRIS**edit.strength))
