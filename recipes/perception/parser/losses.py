"""What the parser is trained to minimise."""

import torch.nn.functional as F
from torch import Tensor

from nerf_diffusion.perception.parser import Regions
from recipes.labels.classes import UNSURE

Labels = dict[str, Tensor]
"""The maps of `Scene`, as bytes [scene, size, size]."""

_PART_WEIGHTS = (1.0, 3.0, 1.3, 1.0, 1.5, 1.0, 1.5)


def _mean(losses: Tensor, weight: Tensor) -> Tensor:
    return (losses * weight).sum() / weight.sum().clamp_min(1)


def _entropy(logits: Tensor, wanted: Tensor, weight: Tensor) -> Tensor:
    shrink = wanted.shape[-1] // logits.shape[-1]
    wanted, weight = F.avg_pool2d(wanted, shrink), F.avg_pool2d(weight, shrink)
    return _mean(F.binary_cross_entropy_with_logits(logits, wanted, reduction="none"), weight)


def losses(found: Regions, labels: Labels) -> dict[str, Tensor]:
    framed, matte, glasses, hidden = (labels[name][:, None] / 255 for name in ("framed", "matte", "glasses", "hidden"))
    seen = framed * (1 - 0.7 * hidden)
    labelled, parts = framed * ~labels["glasses_unknown"][:, None], labels["parts"].long()
    shrink = parts.shape[-1] // found.parts.shape[-1]
    parts, logits = parts[:, shrink // 2 :: shrink, shrink // 2 :: shrink], found.parts
    wrong = F.cross_entropy(logits, parts, logits.new_tensor(_PART_WEIGHTS), ignore_index=UNSURE, reduction="none")
    return {
        "matte": 5 * _entropy(found.matte, matte, seen * labels["matte_known"][:, None]),
        "parts": 3 * _mean(wrong[:, None], F.avg_pool2d(seen * (0.03 + matte), shrink)),
        "hidden": 6 * _entropy(found.hidden, hidden, framed),
        "glasses": 12 * _entropy(found.glasses, glasses, labelled),
    }


def edge_losses(found: Regions, labels: Labels) -> dict[str, Tensor]:
    """Cross-entropy alone leaves outlines soft, and thin frames faint."""
    framed, matte, glasses = (labels[name][:, None] / 255 for name in ("framed", "matte", "glasses"))
    labelled, chance = framed * ~labels["glasses_unknown"][:, None], found.glasses.sigmoid()
    # Each scene counts alike, or dark lenses would outweigh all the wire.
    shared, both = ((each * labelled).sum((1, 2, 3)) for each in (chance * glasses, chance**2 + glasses**2))
    return {
        "outline": 4 * _mean((found.matte.sigmoid() - matte).abs(), framed * labels["matte_known"][:, None]),
        "dice": 1.5 * (1 - (2 * shared + 50) / (both + 50)).mean(),
    }
