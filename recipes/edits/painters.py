"""Each edit's painter, and the order in which they are laid on."""

from collections.abc import Callable, Collection
from functools import partial

from torch import Tensor

from nerf_diffusion.diffusion.compact.vocabulary import DYES, EDITS
from nerf_diffusion.priors.compact.features import Traits
from recipes.edits import colours, covers, eyewear, features
from recipes.edits.canvas import Canvas, rgb

PAINTERS: dict[str, Callable[[Canvas], None]] = {
    "skull": covers.skull,
    "metal mask": partial(covers.metal_mask, metal=rgb(0.8, 0.83, 0.88)),
    "gold mask": partial(covers.metal_mask, metal=rgb(0.98, 0.74, 0.3)),
    "monkey": covers.monkey,
    "smile": features.smile,
    "older": features.older,
    "tanned": colours.tan,
    "pale": colours.pale,
    "blue skin": partial(colours.stain_skin, colour=rgb(0.33, 0.5, 0.74)),
    "green skin": partial(colours.stain_skin, colour=rgb(0.42, 0.6, 0.33)),
    "freckles": colours.freckles,
    "blush": colours.blush,
    "eyeshadow": colours.eyeshadow,
    "beard": features.beard,
    "stubble": features.stubble,
    "moustache": features.moustache,
    "goatee": features.goatee,
    **{name: partial(colours.dye, colour=rgb(*colour)) for name, colour in DYES.items()},
    "lipstick": partial(colours.lipstick, colour=rgb(0.58, 0.09, 0.13)),
    "pink lipstick": partial(colours.lipstick, colour=rgb(0.8, 0.3, 0.46)),
    "black lipstick": partial(colours.lipstick, colour=rgb(0.1, 0.07, 0.09)),
    "glasses": partial(eyewear.wear, frames=eyewear.PLAIN),
    "round glasses": partial(eyewear.wear, frames=eyewear.ROUND),
    "sunglasses": partial(eyewear.wear, frames=eyewear.DARK),
}


def paint(traits: Traits, edits: Collection[str], strength: float = 1.0, variation: float = 0.0) -> Tensor:
    """The packed retouch fields of a view with these edits."""
    canvas = Canvas(traits, strength, variation)
    for name, painter in PAINTERS.items():
        if name in edits:
            painter(canvas)
            canvas.covered |= EDITS[name].group == "face"
    return canvas.edit.pack()
