"""What every painter works on: a view's traits, and the edit so far. Places are on the average head, in millimetres."""

import torch
from torch import Tensor

from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import BLACK_LEVEL, CHANNELS, Retouch, log_colour
from nerf_diffusion.priors.compact.features import Traits

EYE = (31.0, 19.0)
MOUTH_Y = -50.0


def rgb(red: float, green: float, blue: float) -> Tensor:
    return torch.tensor([red, green, blue])[:, None, None]


class Canvas:
    def __init__(self, traits: Traits, strength: float = 1.0, variation: float = 0.0) -> None:
        """`variation` is a unit normal draw, which painters turn into a lighter or darker shade."""
        self.traits, self.strength, self.variation = traits, strength, variation
        self.x, self.y, self.z = traits.place.split(1)
        self.side = self.x.abs()
        self.front = smoothstep(self.z, 35, 55)
        self.edit = Retouch.unpack(torch.zeros(CHANNELS, *self.x.shape[1:]))
        self.opening = smoothstep(traits.gap_width - traits.gap_offset.abs(), -2.5, 1.5)
        self.covered = False  # a cover keeps its own lines
        self.skin = traits.skin * (1 - self.opening)

    def distance(self, side: float, y: float, wide: float = 1.0, tall: float = 1.0) -> Tensor:
        """From a place on either side of the face, in units of an ellipse's radii."""
        return torch.hypot((self.side - side) / wide, (self.y - y) / tall)

    def spot(self, side: float, y: float, wide: float, tall: float) -> Tensor:
        return (-self.distance(side, y, wide, tall).square()).exp() * self.front

    def light(self) -> Tensor:
        """A soft lamp in front and above: about 1 where the surface faces it."""
        across, up, out = self.traits.normal.split(1)
        return (0.52 + 0.45 * out + 0.27 * up - 0.06 * across).clamp_min(0.3)

    def tint(self, wash: Tensor) -> None:
        """Stain the person, and any coat that they wear."""
        self.edit.wash = self.edit.wash + wash
        coated = smoothstep(self.edit.coat_depth, -8, -4)
        self.edit.coat_colour = (log_colour(self.edit.coat_colour) + wash * coated).exp() - BLACK_LEVEL

    def coat(self, depth: Tensor, colour: Tensor, detail: Tensor | float, bevel: float = 0.0) -> None:
        """Cover the person where `depth` is positive, over any earlier coat. Eyes and mouth are left open."""
        edit = self.edit
        first = edit.coat_depth.max() < -7.99
        share = torch.ones_like(depth) if first else smoothstep(depth, -3, 1.5)
        edit.coat_colour = torch.lerp(edit.coat_colour, colour.expand_as(edit.coat_colour), share)
        edit.coat_detail = edit.coat_detail + (detail - edit.coat_detail) * share
        edit.coat_depth = torch.maximum(edit.coat_depth, depth.clamp_max(8))
        if first:
            edit.coat_bevel = edit.coat_bevel + bevel
            edit.gap_offset, edit.gap_width = self.traits.gap_offset, self.traits.gap_width

    def crease(self, phase: Tensor, depth: Tensor, region: Tensor) -> None:
        """Lines within a boolean region, whose depth should fade before the region ends."""
        if self.covered:
            return
        self.edit.line_phase = torch.where(region, phase.clamp(-4, 4), self.edit.line_phase)
        self.edit.line_depth = torch.where(region, depth, self.edit.line_depth)

    def move(self, outward: Tensor | float = 0.0, up: Tensor | float = 0.0, forward: Tensor | float = 0.0) -> None:
        zero = torch.zeros_like(self.x)
        self.edit.shift = self.edit.shift + torch.cat([outward * (self.x / 12).tanh(), zero + up, zero + forward])
