"""Lipstick, eyeshadow, blush and freckles. The sampler's fields say where each goes, and its colour is set here."""

import torch
from torch import Tensor

from nerf_diffusion.editing.makeup.face import PIXEL_MM, SIZE, Painting
from nerf_diffusion.editing.makeup.mouth import teeth
from nerf_diffusion.head import anatomy
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, resize, sample_image, smoothstep
from nerf_diffusion.imaging.shading import Ramp, chroma_of, lab_of, srgb_of, tone_of, weighted_mean
from nerf_diffusion.prompts.look import Edit
from nerf_diffusion.seeds import generator

_RED_LIPS, _SMOKY, _ROSY = (0.6, 0.1, 0.14), (0.24, 0.16, 0.17), (0.85, 0.4, 0.46)
_BARE_LIPS = 0.14  # the share of their own colour that shows through lipstick
_LINES_MM, _CREASES, _GLOSS = 2.0, 1.3, 0.4
_OWN_LIGHTNESS = 0.4  # the share of it that shows through powder
_DEEPER = 0.06  # a tone
_RICHER, _FLUSH = 6, 10  # CIELAB chroma: what blush adds, and the most that plain blush changes
_SWEEP_MM = (-6, 2, 10, 18, 26)
_SHEER = 0.25  # the share of the lid that shows through eyeshadow
_MELANIN = torch.tensor([0.2, 0.32, 0.43])[:, None, None]  # what a freckle takes from log colour
_FRECKLES = ((0.3, 0.13), (0.5, 0.03), (0.8, 0.004))  # the radius in mm, and how many lie on each mm²


def _peaked(field: Tensor) -> Tensor:
    """From 0, where it is no more than the sampler's error, to 1."""
    field = (field - 0.08 * field.max()).relu()
    return field / field.max().clamp_min(1e-6)


def lipstick(painting: Painting, edit: Edit, depth_mm: Tensor) -> None:
    face, colour = painting.face, painting.colour
    cover = smoothstep(depth_mm, 0, 1) * (1 - face.openings) * (1 - teeth(face))
    if not (lips := cover > 0.5).any():
        return
    tone, wanted = tone_of(colour), torch.tensor(edit.colour or _RED_LIPS)
    smooth, usual = masked_blur(tone, cover, _LINES_MM / PIXEL_MM), tone[lips].median()
    wanted = wanted * (_OWN_LIGHTNESS / 2 * (usual - tone_of(wanted)).clamp_max(0)).exp()
    tones = smooth - usual + _CREASES * (tone - smooth)
    # The lips' own gloss is the colour of the light, and stays so.
    gloss = _GLOSS * (tone.exp() - smooth.exp()).relu()
    painting.paint(Ramp(wanted, tones[lips])(tones) + gloss, cover * (1 - _BARE_LIPS**edit.strength))


def eyeshadow(painting: Painting, edit: Edit, field: Tensor) -> None:
    face, colour = painting.face, painting.colour
    under_brows = smoothstep(face.depth_mm(anatomy.RIGHT_BROW, anatomy.LEFT_BROW), 0, -4)
    level = face.marks[anatomy.EYE_CORNERS, 1].mean()
    lids = smoothstep((level - face.down) * PIXEL_MM, -2, 2).maximum(smoothstep(face.in_eyes_mm, -4, 0))
    cover = smoothstep(_peaked(field), 0, 1) * (1 - face.openings) * under_brows * lids
    if not (core := cover > 0.5).any():
        return
    tone = tone_of(colour)
    usual, wanted = tone[core].mean(), torch.tensor(edit.colour or _SMOKY)
    # Powder is thin, so the lid's own lightness shows through it.
    wanted = wanted * (_OWN_LIGHTNESS * (usual - tone_of(wanted))).exp()
    painting.coat(wanted, tone - usual, cover * (1 - _SHEER**edit.strength))


def blush(painting: Painting, edit: Edit, field: Tensor) -> None:
    """Swept from the apples of the cheeks up to the temples, as a brush would."""
    face, small = painting.face, SIZE // 8
    spots = resize(_peaked(field), small)
    places = resize(torch.stack([face.across, face.down]), small).permute(1, 2, 0)
    outward = (places[..., :1] - face.marks[anatomy.NOSE_TIP, 0]).sign()
    stroke = torch.cat([outward, -outward.abs() / 2], -1) / PIXEL_MM
    swept = torch.stack([sample_image(spots, (places - mm * stroke) / SIZE) for mm in _SWEEP_MM]).sum(0)
    cover = smoothstep(enlarged(_peaked(blur(swept, 3)), (SIZE, SIZE)), 0, 1) * smoothstep(face.in_eyes_mm, -2, -10)
    skin = weighted_mean(painting.colour, cover * face.skin)
    # Blush is sheer: it turns the skin's hue to its own, and hardly makes it more vivid.
    (lightness, own), (_, named) = lab_of(skin), lab_of(torch.tensor(edit.colour or _ROSY))
    flush = named * min((abs(own) + _RICHER) / max(abs(named), 1), 1) - own
    share = _FLUSH / max(abs(flush), _FLUSH) if edit.colour is None else 1
    # Each place is turned to the same hue. Changed as much as the rest, a pale highlight would go lilac.
    soft = chroma_of(blur(painting.colour, 2 * _LINES_MM / PIXEL_MM))
    vividness = (soft.norm(dim=0) / chroma_of(skin).norm().clamp_min(1e-6)).clamp(1, 2)
    wanted = chroma_of(srgb_of(lightness, own + flush))[:, None, None] * vividness
    painting.tint((wanted - soft - _DEEPER) * (share * cover * edit.strength).clamp_max(1))


def freckles(painting: Painting, edit: Edit, field: Tensor, seed: int) -> None:
    density, draws = _peaked(field) * smoothstep(painting.face.in_eyes_mm, -2, -6), generator("freckles", seed)
    density = density * smoothstep(painting.face.depth_mm(anatomy.LIPS), 0, -3)
    spots = torch.zeros_like(density)
    for radius_mm, per_mm2 in _FRECKLES:
        chance, depth = torch.rand(2, 1, SIZE, SIZE, generator=draws)
        centres = (chance < density * edit.strength * per_mm2 * PIXEL_MM**2) * depth
        sigma = radius_mm / PIXEL_MM
        spots += blur(centres, sigma) * 2 * torch.pi * sigma**2
    painting.tint(-_MELANIN * spots.tanh() * edit.strength**0.5)
