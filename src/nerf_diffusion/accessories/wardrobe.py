"""What a seed happens to wear."""

from collections.abc import Mapping
from typing import TypeVar

import torch

from nerf_diffusion.accessories.glasses import with_glasses
from nerf_diffusion.accessories.hats import fitted_hat, in_hats_shadow, under_hat
from nerf_diffusion.accessories.lighting import Lighting
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.look import Colour, Edit
from nerf_diffusion.seeds import generator

T = TypeVar("T")

_GLASSES_CHANCE, _HAT_CHANCE = 1 / 8, 1 / 14
# Each choice, and how often it is made. None is the thing's usual colour.
_SHAPES = {"rectangular": 8, "square": 4, "round": 3, "rimless": 2, "cat-eye": 1, "aviator": 1}
_FRAMES: dict[Colour | None, int] = {
    None: 8,
    (0.25, 0.14, 0.08): 4,
    (0.3, 0.3, 0.32): 3,
    (0.1, 0.14, 0.26): 1,
    (0.36, 0.08, 0.12): 1,
}
_HATS = {"cap": 9, "beanie": 7, "fedora": 2, "bucket hat": 2, "sun hat": 1}
_CLOTHS: dict[Colour | None, int] = {
    None: 5,
    (0.11, 0.11, 0.12): 4,
    (0.55, 0.55, 0.56): 2,
    (0.3, 0.34, 0.23): 2,
    (0.76, 0.7, 0.59): 2,
    (0.45, 0.13, 0.15): 1,
    (0.72, 0.53, 0.2): 1,
}


def _chosen(weights: Mapping[T, int], draw: torch.Generator) -> T:
    return list(weights)[int(torch.multinomial(torch.tensor(list(weights.values())).float(), 1, generator=draw))]


def outfit(seed: int, spread: float = 1) -> dict[str, Edit]:
    """By slot. Fewer wear anything as `spread` falls, and at 0, the average person, nobody does."""
    draw = generator("wardrobe", seed)
    glasses, hat = torch.rand(2, generator=draw).tolist()
    choices = (
        ("glasses", glasses / _GLASSES_CHANCE, Edit(_chosen(_SHAPES, draw), _chosen(_FRAMES, draw))),
        ("hat", hat / _HAT_CHANCE, Edit(_chosen(_HATS, draw), _chosen(_CLOTHS, draw))),
    )
    return {slot: edit for slot, luck, edit in choices if luck < min(spread, 1)}


def in_outfit(person: Person, edits: Mapping[str, Edit]) -> Person:
    if not edits:
        return person
    lighting = Lighting.of(person)
    if hat := edits.get("hat"):
        person = in_hats_shadow(under_hat(person, fitted_hat(person, lighting, hat.kind, hat.colour)), lighting)
    if glasses := edits.get("glasses"):
        person = with_glasses(person, lighting, glasses.kind, glasses.colour)
    return person
