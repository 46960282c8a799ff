"""An edit as smooth fields, and how they become colour at any resolution.

A latent pixel is 5 mm wide, too coarse for a lip's edge or a rim. So edges are stored as distances, which can be
interpolated, and the person's own detail is scaled, never redrawn. Nothing here knows any edit: the
fields all come from the sampler.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, enlarged, luminance, masked_blur, resize, smoothstep
from nerf_diffusion.seeds import generator

BLACK_LEVEL = 0.05
"""Added to colours before their logarithm, so that noise in the shadows stays small."""

_LEAST_CHANGE, _LEAST_GRAIN = 0.03, 0.025  # the sampler's own error
_COAT_REACH_MM = -4  # its bevel shades the skin from here
_SPOT_COLOUR = torch.tensor([1.0, 1.4, 1.75])[:, None, None]


@dataclass
class Retouch(Channels):
    """Maps [channel, height, width]. Lengths are millimetres. Packed, zeros mean no edit."""

    wash: Annotated[Tensor, Stored(3)]  # added to log colour
    contrast: Annotated[Tensor, Stored(1)]  # extra gain on the person's own detail
    coat_depth: Annotated[Tensor, Stored(1, 8, -8)]  # how far inside an opaque coat
    coat_colour: Annotated[Tensor, Stored(3, 0.4)]
    coat_detail: Annotated[Tensor, Stored(1)]  # how much of the person's detail shows on it
    coat_bevel: Annotated[Tensor, Stored(1)]
    gap_offset: Annotated[Tensor, Stored(1, 8)]  # the coat is open where |offset| < width
    gap_width: Annotated[Tensor, Stored(1, 6, -2)]
    gap_shade: Annotated[Tensor, Stored(1)]
    strands: Annotated[Tensor, Stored(1, 0.4)]  # the strength of each kind of grain
    speckle: Annotated[Tensor, Stored(1, 0.4)]
    line_phase: Annotated[Tensor, Stored(1, 2)]  # a line runs wherever this is a whole number
    line_depth: Annotated[Tensor, Stored(1, 0.6)]
    shift: Annotated[Tensor, Stored(3, 10)]  # of the surface, in the head frame
    lens_depth: Annotated[Tensor, Stored(1, 8, -10)]  # on the visor, from here on
    lens_tint: Annotated[Tensor, Stored(1)]
    rim_width: Annotated[Tensor, Stored(1, 2)]
    wire_offset: Annotated[Tensor, Stored(1, 8)]
    wire_width: Annotated[Tensor, Stored(1, 3, -2)]
    rim_colour: Annotated[Tensor, Stored(3, 0.6)]


CHANNELS, VISOR_CHANNELS = Retouch.channel_count(), 8


def log_colour(colour: Tensor) -> Tensor:
    return (colour + BLACK_LEVEL).log()


def relit(colour: Tensor, log_gain: Tensor) -> Tensor:
    """The colour whose `log_colour` is greater by this much."""
    return (colour + BLACK_LEVEL) * log_gain.exp() - BLACK_LEVEL


def significant(values: Tensor, floor: float) -> Tensor:
    """Zero what is below the sampler's own error, so that untouched regions stay exactly as they were."""
    return values * smoothstep(values.abs().amax(-3, keepdim=True), floor, 2.5 * floor)


def _edge(depth_mm: Tensor, pixel_mm: float) -> Tensor:
    return smoothstep(depth_mm, -pixel_mm, pixel_mm)


def _along_edges(values: Tensor, colour: Tensor, pixel_mm: float) -> Tensor:
    """Sharpen a coarse map to the picture's own edges, by joint bilateral upsampling."""
    shrink = max(1, round(1 / pixel_mm))
    height, width = (max(side // shrink, 1) for side in colour.shape[1:])
    guide, values = log_colour(resize(colour, (height, width))), resize(values, (height, width))
    step = max(1, round(4.5 / pixel_mm / shrink))
    around = F.pad(torch.cat([blur(guide, 0.5 * step), values]), (2 * step,) * 4, "replicate")
    # A neighbour that is itself on an edge holds a mixture, which says little.
    mixed = (around[3:] - blur(around[3:], 0.7 * step)).square().sum(0, keepdim=True)
    total, weights, guide = torch.zeros_like(values), torch.zeros(1, height, width), blur(guide, 0.6)
    for down in range(5):
        for across in range(5):
            window = np.s_[:, down * step : down * step + height, across * step : across * step + width]
            unlike = (around[window][:3] - guide).square_().sum(0, keepdim=True) + mixed[window]
            weight = (unlike / 0.08 + 1).reciprocal_().pow_(3) * math.exp(-((down - 2) ** 2 + (across - 2) ** 2) / 2)
            total.addcmul_(around[window][3:], weight)
            weights += weight
    return total / weights


def _at(size: torch.Size, field: Tensor) -> Tensor:
    return field if field.shape[1:] == size else enlarged(field, size)


def _grain(edit: Retouch, size: torch.Size, pixel_mm: float) -> Tensor:
    """What strands, speckle and lines add to log colour."""
    height, width = size

    def noise(name: str, down_mm: float, across_mm: float) -> Tensor:
        """Of unit size, with features so long and wide: [1, height, width]."""
        counts = (max(int(side / max(mm / pixel_mm, 1)), 1) for side, mm in ((height, down_mm), (width, across_mm)))
        coarse = torch.randn(*counts, generator=generator("grain", name)).numpy()
        return torch.from_numpy(cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC))[None]

    grain = torch.zeros(1, 1, 1)
    if (strength := significant(edit.strands, _LEAST_GRAIN)).any():
        strands = 0.9 * noise("hairs", 3.5, 0.5) + 0.3 * noise("locks", 8, 1.4)
        sway = torch.linspace(-1, 1, width) + noise("sway", 7, 3)[0] * 1.1 / (pixel_mm * width)
        places = torch.stack([sway, torch.linspace(-1, 1, height)[:, None].expand(size)], -1)
        grain = grain + _at(size, strength) * F.grid_sample(strands[None], places[None], align_corners=True)[0]
    if (strength := significant(edit.speckle, _LEAST_CHANGE).clamp_min(0)).any():
        grain = grain - _at(size, strength) * smoothstep(noise("spots", 1.3, 1.3), 0.7, 2.4) * _SPOT_COLOUR
    if (strength := significant(edit.line_depth, _LEAST_GRAIN)).any():
        # Faint lines wander and break, as creases do; deep ones are cut clean.
        faint = _at(size, smoothstep(edit.line_depth, 0.45, 0.3))
        phase = _at(size, edit.line_phase) + 0.035 * faint * noise("wander", 5, 6)
        turn = phase - phase.round()
        lines = (-((turn / 0.09) ** 2)).exp() + 0.5 * (-((turn / 0.25) ** 2)).exp() - 0.3
        grain = grain - _at(size, strength) * lines * (1 + 0.4 * faint * noise("breaks", 5, 11)).relu()
    return grain


def tint(edit: Retouch) -> Tensor:
    """The wash and the contrast, less the sampler's error: [4, height, width]."""
    return significant(torch.cat([edit.wash, edit.contrast]), _LEAST_CHANGE)


def _washed(colour: Tensor, edit: Retouch, pixel_mm: float) -> Tensor:
    """In log colour."""
    own = log_colour(colour)
    if not tint(edit).any():
        return own
    sharpened = significant(_along_edges(torch.cat([edit.wash, edit.contrast]), colour, pixel_mm), _LEAST_CHANGE)
    wash, contrast = _at(colour.shape[1:], sharpened).split([3, 1])
    fine = own - masked_blur(own, torch.ones_like(contrast), 3.5 / pixel_mm)
    grey = (2 * luminance(fine)).tanh() / 2
    # A dark colour's glints are shine and its hue is mostly noise. Brightened with it, they would look like metal.
    brightened = 0.85 * smoothstep(wash.mean(0), 0.3, 1.1)
    return own + wash + torch.lerp(contrast * grey, 0.8 * grey - fine, brightened)


def _has_coat(edit: Retouch) -> bool:
    return bool(edit.coat_depth.max() > _COAT_REACH_MM)


def _coat_edges(edit: Retouch, size: torch.Size, pixel_mm: float) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Depth inside the coat and inside its gaps, and the masks of both."""
    depth, gap = _at(size, edit.coat_depth), _at(size, edit.gap_width) - _at(size, edit.gap_offset).abs()
    return depth, gap, _edge(depth, pixel_mm), _edge(gap, pixel_mm)


def kept_detail(edit: Retouch, size: torch.Size, pixel_mm: float) -> Tensor:
    """How much of the person's own detail shows through any coat, from 0 to 1."""
    if not _has_coat(edit):
        return torch.ones(1, *size)
    _, _, coated, opened = _coat_edges(edit, size, pixel_mm)
    return 1 - coated * (1 - opened) * (1 - _at(size, edit.coat_detail).clamp(0, 1))


def _coated(colour: Tensor, washed: Tensor, grain: Tensor, edit: Retouch, pixel_mm: float) -> Tensor:
    """In log colour."""
    size, brightness = colour.shape[1:], log_colour(luminance(colour))
    depth, gap, coated, opened = _coat_edges(edit, size, pixel_mm)
    detail = brightness - masked_blur(brightness, 1 - opened, 5 / pixel_mm)
    to_edge = torch.minimum(depth, 6 * smoothstep(_at(size, edit.gap_width), 0, -1.5) - gap)
    bevel = _at(size, edit.coat_bevel) * (0.3 * (-((to_edge - 1.8) ** 2)).exp() - 0.9 * (-((to_edge / 1.1) ** 2)).exp())
    coat = log_colour(_at(size, edit.coat_colour).clamp_min(0)) + _at(size, edit.coat_detail) * detail.clamp(-1, 1)
    shade = coated * _at(size, significant(edit.gap_shade, 2 * _LEAST_CHANGE)).relu()
    mixed = torch.lerp((washed.exp() * (1 - shade)).clamp_min(BLACK_LEVEL), coat.exp(), coated * (1 - opened)).log()
    return mixed + bevel * smoothstep(depth, _COAT_REACH_MM, -2) + grain * (1 - opened * coated)


def changes_colour(edit: Retouch) -> bool:
    grains = significant(torch.cat([edit.strands, edit.speckle, edit.line_depth]), _LEAST_GRAIN)
    return _has_coat(edit) or bool(tint(edit).any() or grains.any())


def develop(colour: Tensor, edit: Retouch, pixel_mm: float) -> Tensor:
    """A picture or texture [3, height, width] with the fields, which may be coarser, applied."""
    washed, grain = _washed(colour, edit, pixel_mm), _grain(edit, colour.shape[1:], pixel_mm)
    result = _coated(colour, washed, grain, edit, pixel_mm) if _has_coat(edit) else washed + grain
    return rolled_off(result.exp() - BLACK_LEVEL, colour)


def rolled_off(colour: Tensor, original: Tensor) -> Tensor:
    """Brightened highlights roll off, so that strands are not clipped away."""
    knee = original.clamp(0.72, 0.999)
    room = 1 - knee
    # This is tanh, which torch takes ten times as long over.
    over = 2 * (colour - knee).relu_().div_(room / 2).sigmoid_() - 1
    return colour.minimum(knee).addcmul_(over, room).clamp_(0, 1)


def overlay(edit: Retouch, pixel_mm: float) -> Tensor:
    """What stands on the visor: straight RGBA [4, height, width]."""
    rim_width = edit.rim_width.clamp_min(0)
    present = smoothstep(rim_width, 0.25, 0.45)
    rim = rim_width - edit.lens_depth.abs()
    wire = torch.minimum(edit.wire_width - edit.wire_offset.abs(), -edit.lens_depth)
    frame = _edge(torch.maximum(rim, wire), 0.7 * pixel_mm) * present
    # A rounded frame is lit on the slopes that face upward.
    slope = torch.gradient(blur(torch.maximum(rim, wire).clamp(-0.5, 1.2), 0.4 / pixel_mm), dim=1)[0] / pixel_mm
    colour = edit.rim_colour.clamp(0, 1) * (1 + 0.45 * slope) + 0.22 * smoothstep(slope, 0.3, 1)
    tint = edit.lens_tint.clamp(0, 1)
    lens = _edge(edit.lens_depth, pixel_mm) * present * (1 - frame) * tint
    glass = edit.rim_colour + (1 - edit.rim_colour) * (1 - tint) ** 3  # a clear lens shows only its glare
    alpha = frame + lens
    return torch.cat([torch.lerp(glass, colour, frame / alpha.clamp_min(1e-6)), alpha]).clamp(0, 1)
