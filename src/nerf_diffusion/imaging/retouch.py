"""An edit as smooth fields, and how they become colour at any resolution.

A latent pixel is 5 mm wide, too coarse for a lip's edge or a rim. So edges are stored as distances, which can be
interpolated, and the person's own detail is scaled, never redrawn. Nothing here knows any edit: the
fields all come from the sampler.
"""

import math
from dataclasses import dataclass
from typing import Annotated

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.channels import Channels, Stored
from nerf_diffusion.imaging.maps import blur, luminance, masked_blur, resize, smoothstep
from nerf_diffusion.seeds import generator

BLACK_LEVEL = 0.05
"""Added to colours before their logarithm, so that noise in the shadows stays small."""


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
    size = colour.shape[-1] // max(1, round(1 / pixel_mm))
    guide, values = log_colour(resize(colour, size)), resize(values, size)
    step = max(1, round(4.5 / pixel_mm * size / colour.shape[-1]))
    around = F.pad(torch.cat([blur(guide, 0.5 * step), values]), (2 * step,) * 4, "replicate")
    # A neighbour that is itself on an edge holds a mixture, which says little.
    mixed = (around[3:] - blur(around[3:], 0.7 * step)).square().sum(0, keepdim=True)
    total, weights, guide = torch.zeros_like(values), torch.zeros(1, size, size), blur(guide, 0.6)
    for down in range(5):
        for across in range(5):
            window = (slice(None), slice(down * step, down * step + size), slice(across * step, across * step + size))
            unlike = (around[window][:3] - guide).square_().sum(0, keepdim=True) + mixed[window]
            weight = (unlike / 0.08 + 1).pow_(-3) * math.exp(-((down - 2) ** 2 + (across - 2) ** 2) / 2)
            total.addcmul_(around[window][3:], weight)
            weights += weight
    return resize(total / weights, colour.shape[-1])


def _noise(name: str, size: int, down: float, across: float) -> Tensor:
    """Unit noise [1, size, size] with features so many pixels long and wide."""
    cells = torch.randn(1, 1, int(size / max(down, 1)), int(size / max(across, 1)), generator=generator("grain", name))
    return F.interpolate(cells, size, mode="bicubic")[0]


def _grain(edit: Retouch, size: int, pixel_mm: float) -> Tensor:
    """What strands, speckle and lines add to log colour."""
    strands = 0.9 * _noise("hairs", size, 3.5 / pixel_mm, 0.5 / pixel_mm) + 0.3 * _noise(
        "locks", size, 8 / pixel_mm, 1.4 / pixel_mm
    )
    places = torch.linspace(-1, 1, size)
    sway = places + _noise("sway", size, 7 / pixel_mm, 3 / pixel_mm)[0] * 1.1 / (pixel_mm * size)
    strands = F.grid_sample(
        strands[None], torch.stack([sway, places[:, None].expand(size, size)], -1)[None], align_corners=True
    )[0]
    spots = (
        smoothstep(_noise("spots", size, 1.3 / pixel_mm, 1.3 / pixel_mm), 0.7, 2.4)
        * torch.tensor([1.0, 1.4, 1.75])[:, None, None]
    )
    # Faint lines wander and break, as creases do; deep ones are cut clean.
    faint = smoothstep(edit.line_depth, 0.45, 0.3)
    phase = edit.line_phase + 0.035 * faint * _noise("wander", size, 5 / pixel_mm, 6 / pixel_mm)
    turn = phase - phase.round()
    lines = (-((turn / 0.09) ** 2)).exp() + 0.5 * (-((turn / 0.25) ** 2)).exp() - 0.3
    lines = lines * (1 + 0.4 * faint * _noise("breaks", size, 5 / pixel_mm, 11 / pixel_mm)).clamp_min(0.1)
    return (
        significant(edit.strands, 0.025) * strands
        - significant(edit.speckle, 0.03).clamp_min(0) * spots
        - significant(edit.line_depth, 0.025) * lines
    )


def develop(colour: Tensor, edit: Retouch, pixel_mm: float) -> Tensor:
    """A square picture or texture [3, size, size] with the fields, of the same size, applied."""
    wash, contrast = significant(_along_edges(torch.cat([edit.wash, edit.contrast]), colour, pixel_mm), 0.03).split(
        [3, 1]
    )
    own = log_colour(colour)
    brightness = log_colour(luminance(colour))
    fine = own - masked_blur(own, torch.ones_like(brightness), 3.5 / pixel_mm)
    grey = luminance(fine)
    gentle = 0.45 * (grey / 0.6).tanh()
    # A dark colour's glints are shine and its hue is mostly noise. Brightened with it, they would look like metal.
    washed = (
        own
        + wash
        + torch.lerp(contrast * grey.clamp(-0.5, 0.3), gentle - fine, 0.85 * smoothstep(wash.mean(0), 0.3, 1.1))
    )

    gap = edit.gap_width - edit.gap_offset.abs()
    coated, opened = _edge(edit.coat_depth, max(pixel_mm, 0.6)), _edge(gap, max(pixel_mm, 0.6))
    detail = brightness - masked_blur(brightness, 1.001 - opened, 5 / pixel_mm)
    to_edge = torch.minimum(edit.coat_depth, 6 * smoothstep(edit.gap_width, 0, -1.5) - gap)
    bevel = edit.coat_bevel * (0.3 * (-((to_edge - 1.8) ** 2)).exp() - 0.9 * (-((to_edge / 1.1) ** 2)).exp())
    coat = log_colour(edit.coat_colour.clamp_min(0)) + edit.coat_detail * detail.clamp(-1.5, 0.8)
    washed = washed + (1 - edit.gap_shade.clamp(0, 0.97) * coated * smoothstep(edit.gap_shade, 0.05, 0.15)).log()
    washed = torch.lerp(washed, log_colour(torch.zeros(3, 1, 1)), coated * smoothstep(edit.gap_shade, 0.6, 0.95))
    mixed = torch.lerp(washed.exp(), coat.exp(), coated * (1 - opened)).log() + bevel * smoothstep(
        edit.coat_depth, -4, -2
    )
    result = (mixed + _grain(edit, colour.shape[-1], pixel_mm) * (1 - opened * coated)).exp() - BLACK_LEVEL

    # Brightened highlights roll off, so that strands are not clipped away.
    knee = colour.clamp(0.72, 0.999)
    return torch.where(result > knee, knee + (1 - knee) * ((result - knee) / (1 - knee)).tanh(), result).clamp(0, 1)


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
    tint = edit.lens_tint.clamp(0, 0.97)
    lens = _edge(edit.lens_depth, pixel_mm) * present * (1 - frame) * tint
    glass = torch.lerp(
        torch.tensor([0.75, 0.8, 0.85])[:, None, None],
        0.03 + 0.5 * (1 - tint) * edit.rim_colour.clamp(0.15, 1),
        smoothstep(tint, 0.12, 0.35),
    )
    alpha = frame + lens
    return torch.cat([torch.lerp(glass, colour, frame / alpha.clamp_min(1e-6)), alpha]).clamp(0, 1)
