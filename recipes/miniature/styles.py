"""The prior's w: whitened principal components of people's shapes, and then of their colouring."""

from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.unwrapping import unwrap
from nerf_diffusion.imaging.maps import resize
from nerf_diffusion.imaging.retouch import log_colour
from nerf_diffusion.priors.compact.prior import CompactPrior
from recipes.miniature.colours import tones
from recipes.miniature.people import person
from recipes.miniature.plan import Plan
from recipes.miniature.views import Views

SHAPE_SIZE, COLOUR_SIZE = 55, 9
STYLE_SIZE = SHAPE_SIZE + COLOUR_SIZE
_PART_SIZES = (20, 15, 20)  # of the hair and bulk, the landmarks and the face's shading
_FACE = (slice(None), slice(64, 176), slice(72, 184))  # of an unwrapped head, 256 texels wide
_FLIP = torch.tensor([-1, 1, 1])


@dataclass(frozen=True)
class Styles:
    shapes: Tensor  # [person, mirrored or not, SHAPE_SIZE]
    tones: Tensor  # [person, region, 3]

    def colouring(self, style: Tensor) -> Tensor:
        """The tones that a unit normal style [COLOUR_SIZE] stands for."""
        flat = self.tones.flatten(1)
        return (flat.mean(0) + torch.linalg.cholesky(flat.T.cov()) @ style).view(3, 3)


def _whitened(rows: Tensor, count: int) -> Tensor:
    return torch.linalg.svd(rows - rows.mean(0), full_matrices=False)[0][:, :count] * len(rows) ** 0.5


def mirror_order(symmetric: Tensor) -> Tensor:
    """Each landmark's opposite number, from a symmetric face [468, 3]."""
    return ((symmetric * _FLIP)[:, None] - symmetric).norm(dim=-1).argmin(1)


def _descriptions(head: Person, mirror: Tensor) -> list[Tensor]:
    """Each part, as it is and mirrored: [2, length]. None holds a colour."""
    around = unwrap(head)
    bulk = torch.cat([0.4 * resize(around.materials.hair, 40), 25 * resize(around.radius[None], 40)])[:, :30, 4:-4]
    shading = resize(log_colour(resize(around.colour, 256)[_FACE]).mean(0, keepdim=True), 56)
    bare = 1 - resize(resize(around.materials.hair, 256)[_FACE], 56)
    shading = (shading - (shading * bare).sum() / bare.sum()) * bare
    landmarks = torch.stack([head.landmarks, head.landmarks[mirror] * _FLIP])
    # A seed's light falls from either side, which would take up components that faces need.
    shading = shading.lerp(shading.flip(-1), 0.3)
    pairs = (
        torch.stack([bulk, bulk.flip(-1)]),
        landmarks[:, anatomy.KEYPOINTS],
        torch.stack([shading, shading.flip(-1)]),
    )
    return [pair.flatten(1) for pair in pairs]


def describe(plan: Plan, views: list[Views]) -> Styles:
    prior = CompactPrior()
    mirror = mirror_order(prior.average_face)
    people = [_descriptions(person(plan.build, prior, index), mirror) for index in range(plan.people)]
    parts = [
        _whitened(torch.cat(rows), size) for rows, size in zip(zip(*people, strict=True), _PART_SIZES, strict=True)
    ]
    # Whitened again as a whole, so that independent noise gives parts that go together.
    left, _, right = torch.linalg.svd(torch.cat(parts, dim=1), full_matrices=False)
    shapes = left @ right * len(left) ** 0.5
    return Styles(shapes.view(plan.people, 2, -1), torch.stack(list(map(tones, views))))
