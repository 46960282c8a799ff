"""Painters of glasses, which stand on the visor."""

from dataclasses import dataclass

from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from recipes.edits.canvas import Canvas, rgb


@dataclass(frozen=True)
class Frames:
    half_width: float
    half_height: float
    squareness: float  # the exponent of a superellipse
    rim: float  # half its thickness
    tint: float
    colour: Tensor


PLAIN = Frames(25.5, 17.5, 3.4, 1.6, 0.07, rgb(0.07, 0.06, 0.06))
ROUND = Frames(23.5, 22, 2.0, 0.95, 0.07, rgb(0.62, 0.46, 0.2))
DARK = Frames(27, 21, 3.0, 1.9, 0.93, rgb(0.04, 0.04, 0.045))


def wear(canvas: Canvas, frames: Frames) -> None:
    edit = canvas.edit
    along, up = canvas.traits.visor.split(1)
    across, above = along - frames.half_width - 8.5, up + frames.half_height - 14.5 - 2 * (frames.squareness < 2.5)
    taper = 1 + 0.005 * (frames.squareness - 2) * above.clamp(-25, 25) / 1.4
    power = frames.squareness
    radius = ((across / (frames.half_width * taper)).abs() ** power + (above / frames.half_height).abs() ** power) ** (
        1 / power
    )
    edit.lens_depth = ((1 - radius) * (frames.half_height + frames.half_width) / 2).clamp(-10, 8)
    edit.rim_width = frames.rim * (1 + 0.2 * (frames.squareness > 2.5) * (up / 14).clamp(-1, 1))
    edit.lens_tint = frames.tint + (0.035 if frames.tint < 0.5 else 0.05) * (up / 18).clamp(-1.3, 0.6)
    bridge = 6.5 - 0.02 * along.clamp_max(12) ** 2 + 2.5 * smoothstep(along, 20, 50)
    edit.wire_offset = (up - bridge + 5 * smoothstep(along, 110, 160)).clamp(-12, 12)
    edit.wire_width = frames.rim * (1 + 0.35 * smoothstep(along, 30, 60) * smoothstep(along, 140, 80))
    edit.rim_colour = frames.colour.expand_as(edit.rim_colour)
    shadow = canvas.spot(31, 8, 24, 14) * (0.2 if frames.tint > 0.5 else 0.06)
    canvas.tint(-shadow.expand(3, -1, -1))
