"""Lipstick, eyeshadow, blush and freckles. The sampler's fields say where each goes, and its colour is set here."""

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.makeup.face import PIXEL_MM, SIZE, Painting
from nerf_diffusion.editing.makeup.mouth import teeth
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, enlarged, luminance, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.shading import Ramp, chroma_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.seeds import generator

_RED_LIPS, _SMOKY, _ROSY = (0.6, 0.1, 0.14), (0.24, 0.16, 0.17), (0.85, 0.4, 0.42)
_BARE_LIPS = 0.14  # the share of their own colour that shows through lipstick
_LIP_LINES_MM, _CREASES, _GLOSS = 2.0, 1.3, 0.4
_OWN_LIGHTNESS = 0.4  # the share of it that shows through powder
_FLUSH, _NAMED = 0.3, 1.6  # a share of the skin's own chroma, and how much more of a colour that is asked for by name
_FLUSH_RANGE, _RICHER, _DEEPER = (0.08, 0.14), 0.07, 0.03  # changes of log colour
_SWEEP_MM = (-4, 4, 12, 20)
_SHEER = 0.25  # the share of the lid that shows through eyeshadow
_MELANIN = torch.tensor([0.28, 0.45, 0.6])[:, None, None]  # what a freckle takes from log colour
_FRECKLES = ((0.3, 0.13), (0.5, 0.03), (0.8, 0.004))  # the radius in mm, and how many lie on each mm²


def _peaked(field: Tensor) -> Tensor:
    """From 0, where it is no more than the sampler's error, to 1."""
    return ((field / field.max().clamp_min(1e-6) - 0.08) / 0.92).clamp_min(0)


def lipstick(painting: Painting, edit: Edit, depth_mm: Tensor) -> None:
    face, colour = painting.face, painting.colour
    cover = smoothstep(depth_mm, -0.3, 1.5) * smoothstep(face.in_mouth_mm, 1.2, 0.2) * (1 - teeth(face))
    if not (lips := cover > 0.5).any():
        return
    tone, wanted = tone_of(colour), torch.tensor(edit.colour or _RED_LIPS)
    smooth, usual = masked_blur(tone, cover, _LIP_LINES_MM / PIXEL_MM), tone[lips].median()
    wanted = wanted * (_OWN_LIGHTNESS / 2 * (usual - tone_of(wanted)).clamp_max(0)).exp()
    tones = smooth - usual + _CREASES * (tone - smooth)
    # The lips' own gloss is the colour of the light, and stays so.
    gloss = _GLOSS * (tone.exp() - smooth.exp()).relu()
    painting.paint(Ramp(wanted, tones[lips])(tones) + gloss, cover * (1 - _BARE_LIPS ** (edit.strength**1.3)))


def eyeshadow(painting: Painting, edit: Edit, field: Tensor) -> None:
    face, colour = painting.face, painting.colour
    under_brows = smoothstep(face.depth_mm(anatomy.RIGHT_BROW, anatomy.LEFT_BROW), 0, -4)
    level = face.marks[anatomy.EYE_CORNERS, 1].mean()
    lids = torch.maximum(
        smoothstep(face.down, level + 2 / PIXEL_MM, level - 2 / PIXEL_MM), 0.6 * smoothstep(face.in_eyes_mm, -3.5, -1)
    )
    cover = smoothstep(_peaked(field), 0.1, 0.85) * smoothstep(face.in_eyes_mm, 0, -1) * under_brows * lids
    if not (core := cover > 0.4).any():
        return
    tone = tone_of(colour)
    usual, wanted = tone[core].mean(), torch.tensor(edit.colour or _SMOKY)
    # Powder is thin, so the lid's own lightness shows through it.
    wanted = wanted * (_OWN_LIGHTNESS * (usual - tone_of(wanted))).exp()
    lid = weighted_mean(colour, cover)
    wanted = (wanted - _SHEER * (lid - luminance(lid))).clamp(0, 1)  # so that the lid's own hue is cancelled
    painting.paint(Ramp(wanted, tone[core] - usual)(tone - usual), cover * (1 - _SHEER**edit.strength))


def blush(painting: Painting, edit: Edit, field: Tensor) -> None:
    """Swept from the apples of the cheeks up to the temples, as a brush would."""
    face, small = painting.face, SIZE // 8
    spots = resize(_peaked(field), small)
    places = resize(torch.stack([face.across, face.down]), small).permute(1, 2, 0)
    outward = (places[..., :1] - face.marks[anatomy.NOSE_TIP, 0]).sign()
    stroke = torch.cat([outward, torch.full_like(outward, -0.45)], -1) / PIXEL_MM
    swept = torch.stack([sample_image(spots, (places - mm * stroke) / SIZE) for mm in _SWEEP_MM]).sum(0)
    cover = enlarged(_peaked(blur(swept, 1.5)), (SIZE, SIZE)) * smoothstep(face.in_eyes_mm, -2, -10)
    skin, named = (
        chroma_of(weighted_mean(painting.colour, cover * face.skin)),
        chroma_of(torch.tensor(edit.colour or _ROSY)),
    )
    # Blush is sheer: it turns the skin's hue towards its own, and hardly makes it more vivid.
    flush = F.normalize(named, dim=0) * (skin.norm() + _RICHER) - skin
    most = (_FLUSH * skin.norm()).clamp(*_FLUSH_RANGE) * (1 if edit.colour is None else _NAMED)
    flush = flush * most / flush.norm().clamp_min(most) - _DEEPER
    painting.tint(flush[:, None, None] * cover * edit.strength)


def freckles(painting: Painting, edit: Edit, field: Tensor, seed: int) -> None:
    density, draws = _peaked(field) * smoothstep(painting.face.in_eyes_mm, -2, -6), generator("freckles", seed)
    density = density * smoothstep(painting.face.depth_mm(anatomy.LIPS), 0, -3)
    spots = torch.zeros_like(density)
    for radius_mm, per_mm2 in _FRECKLES:
        chance, depth = torch.rand(2, 1, SIZE, SIZE, generator=draws)
        centres = (chance < density * edit.strength * per_mm2 * PIXEL_MM**2) * (0.25 + 0.75 * depth**2)
        sigma = radius_mm / PIXEL_MM
        spots += blur(centres, sigma) * 2 * torch.pi * sigma**2
    painting.tint(-_MELANIN * (1.2 * spots).tanh() * 0.65 * edit.strength**0.5)
