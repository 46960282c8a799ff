"""Where the skin's outline and an observation's disagree."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.imaging.maps import blur, sample_image
from nerf_diffusion.perception.observation import SIDE_M
from nerf_diffusion.reconstruction.view import Masks, distance_m

_MOST_POINTS = 160
_HAIR_M = 0.007  # the least that hair or a hat adds to the skull, where it makes the outline
_NECK_M = 0.06  # above the chin and below it
_NECKLINE = 0.25  # the sine of the slope from which an edge of skin is closing in towards the chest
_BAND_M, _REACH_M = 0.003, 0.016  # along an outline and across it, within which a vertex may answer for a point


@dataclass(frozen=True)
class Outline:
    """Points on the edge of a region, in picture widths, and their outward normals."""

    points: Tensor
    normals: Tensor

    @classmethod
    def of(cls, distance: Tensor, counted: Tensor) -> "Outline":
        """From a signed distance and a mask, [1, size, size] each."""
        size = distance.shape[-1]
        places = ((distance[0].abs() < SIDE_M / size) & (distance[0] < 0) & counted[0]).nonzero()
        rows, columns = places[:: len(places) // _MOST_POINTS + 1].T
        slopes = torch.stack(torch.gradient(blur(distance, 2)[0])[::-1], dim=-1)
        normals = F.normalize(slopes[rows, columns], dim=-1)
        return cls((torch.stack([columns, rows], dim=-1) + 0.5 + normals / 2) / size, normals)

    def overshoots(self, projected: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """For each point, the outermost of these vertices beside it, and how far past it that is in metres.

        Also returns the points' normals. Points with no vertex near are left out.
        """
        sideways = self.normals.flip(-1) * self.normals.new_tensor([1, -1])
        across, along = (
            (axis @ projected[:, :2].T - (axis * self.points).sum(-1, keepdim=True)) * SIDE_M
            for axis in (self.normals, sideways)
        )
        past, vertices = across.masked_fill((along.abs() > _BAND_M) | (across > 2 * _REACH_M), -1).max(1)
        near = past.abs() < _REACH_M
        return vertices[near], past[near], self.normals[near]


@dataclass(frozen=True)
class Outlines:
    """The skin must stay within the first two, and reach the others."""

    person: Outline
    neck: Outline
    skin: Outline
    ears: Outline

    @classmethod
    def of(cls, masks: Masks, jaw: Tensor) -> "Outlines":
        """`jaw` is where the chin is seen. A collar or hair beside the neck bounds it, but a neckline does not."""
        size, parts = masks.matte.shape[-1], masks.parts
        places = (torch.arange(size) + 0.5) / size
        below_m, known = (places[:, None] - jaw[1]) * SIDE_M, blur(masks.known, 2) > 0.99
        counted, earless = known & (below_m < 2 * _REACH_M), blur(parts.ears, 2) < 0.1
        bearded = parts.skin + parts.beard + parts.mask
        face = blur(bearded, 2) * masks.matte
        neck = Outline.of(distance_m(bearded * masks.matte), counted & earless & (below_m > -_NECK_M))
        upright = neck.normals[:, 1] < _NECKLINE
        skull_m = masks.outside_m + _HAIR_M * blur(parts.hair + parts.headwear, 2)
        return cls(
            Outline.of(skull_m, known & (below_m < _NECK_M)),
            Outline(neck.points[upright], neck.normals[upright]),
            Outline.of(distance_m((parts.skin + parts.ears) * masks.matte), counted & earless),
            Outline.of(distance_m(parts.ears * masks.matte), counted & (face < 0.2)),
        )


def at(image: Tensor, projected: Tensor) -> Tensor:
    """A map [channel, size, size] at points [point, 2 or more]: [channel, point]."""
    return sample_image(image, projected[None])[:, 0]
