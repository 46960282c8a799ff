"""Batches for the backbone: a rendered view, some edits, and how much each part of the target matters."""

import random
from dataclasses import dataclass

import torch
from torch import Tensor

from nerf_diffusion.diffusion.base import PROMPT_WEIGHT
from nerf_diffusion.diffusion.compact.vocabulary import EDITS
from nerf_diffusion.imaging.maps import smoothstep
from nerf_diffusion.imaging.retouch import Retouch
from nerf_diffusion.priors.compact.features import Traits, features
from recipes.edits.painters import paint

_CHANCES = {"face": 0.45, "hair": 0.5, "eyewear": 0.4, "skin": 0.3, "facial hair": 0.3, "lips": 0.28, "age": 0.2}
_OTHER_CHANCE, _EMPTY_PROMPT = 0.14, 0.05
_GROUPS = {edit.group: [name for name in EDITS if EDITS[name].group == edit.group] for edit in EDITS.values()}


@dataclass(frozen=True)
class Batch:
    latents: Tensor
    importance: Tensor
    hint: Tensor
    people: list[int]
    prompts: list[tuple[list[str] | None, float]]  # the edits, and their weight


def _prompt(draw: random.Random) -> tuple[list[str] | None, float]:
    if draw.random() < _EMPTY_PROMPT:
        return None, PROMPT_WEIGHT
    plenty = draw.uniform(0.35, 1.3)
    edits = [
        draw.choice(names)
        for group, names in _GROUPS.items()
        if draw.random() < plenty * _CHANCES.get(group, _OTHER_CHANCE)
    ]
    return edits, PROMPT_WEIGHT if draw.random() < 0.85 else draw.uniform(0.7, 2.2)


def _importance(retouch: Tensor, traits: Traits) -> Tensor:
    """A field matters where it shows, and an edge's distance matters most near the edge."""
    edit = Retouch.unpack(retouch)
    head, visor = 0.06 + traits.alpha, 0.03 + traits.on_visor * (traits.visor[:, 1:].abs() < 38)
    coated = smoothstep(edit.coat_depth, -8, -3)
    near_gap = coated * smoothstep((edit.gap_width - edit.gap_offset.abs()).abs(), 8, 2) * (edit.gap_width > -1.9)
    worn = (edit.rim_width > 0.1).float()
    near_wire = worn * smoothstep(edit.wire_offset.abs(), 10, 4) * smoothstep(edit.lens_depth, 6, 0)
    weights = {
        "wash": 3 * head,
        "contrast": 0.6 * head,
        "coat_depth": head * (1 + 5 * smoothstep(edit.coat_depth.abs(), 7.5, 3)),
        "coat_colour": head * (0.03 + 2.5 * coated),
        "coat_detail": head * (0.03 + coated),
        "coat_bevel": head * (0.03 + 0.6 * coated),
        "gap_offset": head * (0.03 + 0.7 * coated + 12 * near_gap),
        "gap_width": head * (0.03 + 2 * coated + 10 * near_gap),
        "gap_shade": head * (0.03 + 0.3 * coated + 2 * near_gap),
        "strands": 2 * head,
        "speckle": 2 * head,
        "line_phase": head * (0.02 + 14 * (edit.line_depth * 5).clamp(0, 1)),
        "line_depth": 3 * head,
        "shift": 2 * head,
        "lens_depth": visor * (0.3 + 12 * worn * smoothstep(edit.lens_depth.abs(), 8, 3)),
        "lens_tint": visor * (0.1 + 4 * smoothstep(edit.lens_depth, -8, -3)),
        "rim_width": 1.5 * visor,
        "wire_offset": visor * (0.1 + 8 * near_wire),
        "wire_width": visor * (0.4 + 3 * near_wire),
        "rim_colour": visor * (0.05 + 0.7 * worn),
    }
    return torch.cat([weights[name].expand_as(value) for name, value in vars(edit).items()], dim=1)


def draw_batch(views: dict[str, Tensor], draw: random.Random, count: int, stride: int) -> Batch:
    """Painters work ray by ray, so every `stride`th ray of a view is a smaller example of the same task."""
    people = [draw.randrange(len(views["cells"])) for _ in range(count)]
    picks: list[tuple[int | slice, ...]] = [
        (person, draw.randrange(4), slice(None), *(slice(draw.randrange(stride), None, stride) for _ in "yx"))
        for person in people
    ]
    cells, stored = (torch.stack([views[name][pick] for pick in picks]).float() for name in ("cells", "traits"))
    prompts = [_prompt(draw) for _ in people]
    painted = [
        paint(Traits.unpack(view), edits or (), weight / PROMPT_WEIGHT, draw.gauss(0, 1))
        for view, (edits, weight) in zip(stored, prompts, strict=True)
    ]
    retouch, traits = torch.stack(painted), Traits.unpack(stored)
    importance = torch.cat([(0.1 + 0.5 * traits.alpha).expand_as(cells), _importance(retouch, traits)], dim=1)
    return Batch(torch.cat([cells, retouch], dim=1), importance, features(cells, traits), people, prompts)
