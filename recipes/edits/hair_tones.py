"""Measure the tones of real hair, for the table in `editing/makeup/hair.py`.

python -m recipes.edits.hair_tones SHARED
"""

from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import cyclopts
import torch
import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.editing.makeup.hair import QUANTILES
from nerf_diffusion.editing.makeup.tresses import LOCKS_MM, STRANDS_MM
from nerf_diffusion.imaging.maps import blur, luminance
from nerf_diffusion.imaging.shading import tone_of
from nerf_diffusion.priors.compact.warping import PORTRAIT_SIDE_M
from recipes.observations import cutout, face_box
from recipes.workshop import Workshop

_LUMINANCES = ((0, 0.12), (0.15, 0.25), (0.3, 0.4), (0.42, 0.55), (0.55, 1))
_LEAST_PIXELS = 15_000
_LEAST_FACE_PIXELS = 240  # a smaller photo is enlarged, and shows no strands


def measured(colour: Tensor, hair: Tensor, pixel_mm: float) -> Tensor | None:
    """A row of the table for one picture, if enough of its hair shows."""
    weight = -F.max_pool2d(-(hair > 0.9).float(), 5, stride=1, padding=2)
    if (inside := weight > 0).sum() < _LEAST_PIXELS:
        return None
    tone = tone_of(colour)
    smooth = [blur(tone * weight, mm / pixel_mm) / blur(weight, mm / pixel_mm) for mm in (STRANDS_MM, LOCKS_MM)]
    spreads = [(finer - coarser)[inside].std() for finer, coarser in pairwise([tone, *smooth])]
    levels = tone[inside].quantile(QUANTILES) - tone[inside].median()
    return torch.stack([luminance(colour)[inside].mean(), *spreads, *levels])


def table(pictures: Iterable[Tensor | None]) -> Tensor:
    """The median row in each range of luminance."""
    rows = torch.stack([row for row in pictures if row is not None])
    return torch.stack([rows[(rows[:, 0] >= low) & (rows[:, 0] < high)].median(0).values for low, high in _LUMINANCES])


def main(shared: Path, *, build: Path = Path("build/recipes")) -> None:
    """Print the table. `python -m recipes` must have labelled the portraits."""
    shop = Workshop(shared, build, build)
    cutouts = (cutout(shop, portrait) for portrait in shop.portraits if face_box(portrait).width >= _LEAST_FACE_PIXELS)
    side_mm = 1000 * PORTRAIT_SIDE_M
    print(
        table(
            measured(each.colour, each.hair * each.matte * each.known, side_mm / each.colour.shape[-1])
            for each in cutouts
        )
    )


if __name__ == "__main__":
    cyclopts.run(main)
