"""A part's texture, with where each texel lies and what it is made of."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import cv2
import torch
from torch import Tensor

from nerf_diffusion.editing.transfer import material_shares
from nerf_diffusion.geometry.extrapolation import Extrapolation
from nerf_diffusion.head.parts import Part, Person
from nerf_diffusion.head.regions import texel_mm, texture_size
from nerf_diffusion.imaging.maps import blur, enlarged, masked_blur, resize, smoothstep
from nerf_diffusion.rendering.interpolation import interpolate_texture, texel_points

PURE = 0.9
"""A share of one material that is enough to measure it by."""
_COARSE_MM, _FINE_MM = 2.2, 0.5
_EDGE_MM = 3.0  # how far a label may be from the edge that the colours show
_TOLD_APART = (0.08, 0.25)  # distances between sRGB colours


class Sheet:
    """Maps are `coarse`, for what varies slowly, or `fine`: the texture's own size, unless that is very large."""

    def __init__(self, part: Part, fine_mm: float = _FINE_MM) -> None:
        self.part, (_, height, width) = part, part.texture.shape
        self.coarse = texture_size(part, _COARSE_MM)
        wanted = texture_size(part, fine_mm)
        self.fine = wanted if 2 * wanted[0] * wanted[1] < height * width else (height, width)  # resampling blurs
        self.coarse_mm, self.fine_mm = (texel_mm(part) * width / size[1] for size in (self.coarse, self.fine))
        self.shares = material_shares(part, self.coarse)

    @cached_property
    def points(self) -> Tensor:
        """Coarse: [height, width, 3]."""
        return texel_points(self.part.mesh, self.coarse)

    @cached_property
    def shown(self) -> Tensor:
        """Coarse: 0 for texels that no face uses, or that are see-through."""
        used = interpolate_texture(self.part.mesh, self.part.mesh.uv[:, :0], self.coarse)[1]
        return used * self.coarsened(self.part.texture[3:])

    @cached_property
    def colour(self) -> Tensor:
        """Fine."""
        colour = self.part.texture[:3]
        return colour if colour.shape[1:] == self.fine else resize(colour, self.fine)

    @cached_property
    def coarse_colour(self) -> Tensor:
        return self.coarsened(self.colour)

    @cached_property
    def pure(self) -> Tensor:
        """Coarse: where it shows only skin, only hair and only cloth [3, height, width]."""
        return self.shares * self.shown > PURE

    def coarsened(self, maps: Tensor) -> Tensor:
        """`resize` of fine maps, several times as fast."""
        planes = (
            cv2.resize(plane, self.coarse[::-1], interpolation=cv2.INTER_AREA) for plane in maps.contiguous().numpy()
        )
        return torch.stack(list(map(torch.from_numpy, planes)))

    def at_texels(self, field: Extrapolation) -> Tensor:
        """Coarse."""
        return field(self.points.flatten(0, 1)).unflatten(1, self.coarse)

    def matte(self, share: Tensor) -> tuple[Tensor, Tensor]:
        """Sharpen a region's share to the edge that the colours show. Both maps that it gives are fine.

        Returns the region's opacity, and what to add to the colour so that its edge holds only what lies under it.
        """
        coarse, sigma = resize(share, self.coarse), _EDGE_MM / self.coarse_mm
        inside, outside = (smoothstep(each, 2 * PURE - 1, 1) * self.shown for each in (coarse, 1 - coarse))
        opacity = smoothstep(enlarged(share, self.fine), 1 - PURE, PURE)
        if not (inside.any() and outside.any()):
            return opacity, torch.zeros(3, 1, 1)
        own, other = (masked_blur(self.coarse_colour, weight, sigma) for weight in (inside, outside))
        distance = (own - other).norm(dim=0, keepdim=True)
        doubt = smoothstep(blur(torch.cat([coarse, 1 - coarse]) * self.shown, sigma).amin(0, keepdim=True), 0, 0.2)
        maps = [other, (own - other) / (distance**2).clamp_min(1e-6), doubt * smoothstep(distance, *_TOLD_APART)]
        other, direction, doubt = enlarged(torch.cat(maps), self.fine).split([3, 3, 1])
        unmixed = smoothstep(((self.colour - other) * direction).sum(0, keepdim=True), 1 - PURE, 1)
        opacity = opacity.lerp(unmixed, doubt)
        return opacity, (other - self.colour) * doubt * smoothstep(opacity, 0, 0.5)


def purest(share: Tensor) -> Tensor:
    """A mask that is never empty."""
    return share >= PURE * share.max()


def painted(part: Part, colour: Tensor, opacity: Tensor, under: Tensor | None = None) -> Part:
    """Lay a colour over a part. The maps may be smaller than its texture. `under` is added to that first."""
    size = part.texture.shape[1:]
    paint = colour * opacity if under is None else under.lerp(colour, opacity)
    return scaled(part, *(each if each.shape[1:] == size else enlarged(each, size) for each in (1 - opacity, paint)))


def scaled(part: Part, gain: Tensor, offset: Tensor) -> Part:
    return replace(part, texture=torch.cat([offset.addcmul(part.texture[:3], gain).clamp_min_(0), part.texture[3:]]))


def own_parts(person: Person) -> dict[str, Part]:
    """All but what they wear on the head, by the names of their fields."""
    return {name: part for name in ("skin", "hair", "clothes", "fringe") if (part := getattr(person, name))}


def with_parts(person: Person, parts: Mapping[str, Part]) -> Person:
    fields: dict[str, Any] = dict(parts)
    return replace(person, **fields)
