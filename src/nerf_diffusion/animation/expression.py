"""ARKit's blendshapes, the named expressions made of them, and how users write both. It loads no PyTorch."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from nerf_diffusion import options
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option

SIDES = ("Right", "Left")
"""The subject's, in the order of +x."""

_PAIRED = """browDown browOuterUp cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp eyeSquint eyeWide
    mouthDimple mouthFrown mouthLowerDown mouthPress mouthSmile mouthStretch mouthUpperUp noseSneer""".split()
_SINGLE = """browInnerUp cheekPuff jawForward jawLeft jawOpen jawRight mouthClose mouthFunnel mouthLeft mouthPucker
    mouthRight mouthRollLower mouthRollUpper mouthShrugLower mouthShrugUpper tongueOut""".split()
_SHAPES = {name: [name + side for side in SIDES] for name in _PAIRED}
NAMES = tuple(sorted([*_SINGLE, *(name for pair in _SHAPES.values() for name in pair)]))
_SHAPES |= {name: [name] for name in NAMES}

_NAMED: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"mouthSmile": 0.55, "mouthDimple": 0.1, "cheekSquint": 0.3, "eyeSquint": 0.15},
    "grin": {
        "mouthSmile": 0.65,
        "mouthUpperUp": 0.35,
        "mouthLowerDown": 0.5,
        "mouthStretch": 0.15,
        "jawOpen": 0.08,
        "cheekSquint": 0.4,
        "eyeSquint": 0.25,
    },
    "laugh": {
        "mouthSmile": 0.7,
        "mouthUpperUp": 0.4,
        "mouthLowerDown": 0.3,
        "jawOpen": 0.32,
        "cheekSquint": 0.55,
        "eyeSquint": 0.55,
        "browOuterUp": 0.1,
    },
    "serious": {"browDown": 0.3, "mouthPress": 0.2, "mouthFrown": 0.1},
    "sad": {"browInnerUp": 0.8, "browDown": 0.3, "mouthFrown": 0.65, "mouthShrugLower": 0.25, "eyeBlink": 0.15},
    "surprised": {"browInnerUp": 0.7, "browOuterUp": 0.6, "eyeWide": 0.65, "jawOpen": 0.3, "mouthFunnel": 0.15},
    "wink": {"eyeBlinkLeft": 1, "cheekSquintLeft": 0.5, "browDownLeft": 0.3, "mouthSmileLeft": 0.45},
    "eyes closed": {"eyeBlink": 1},
}
_OVER_THE_PHOTO, _BROAD = ("wink", "eyes closed"), ("grin", "laugh")


@dataclass(frozen=True)
class Expression:
    values: Mapping[str, float] = field(default_factory=dict)  # each takes the place of the photo's own
    relaxed: float = 0  # how much of the photo's own expression leaves all the other shapes
    at_least: frozenset[str] = frozenset()  # shapes that keep the photo's value if it is the greater

    def __or__(self, other: "Expression") -> "Expression":
        at_least = self.at_least.difference(other.values) | other.at_least
        return Expression({**self.values, **other.values}, max(self.relaxed, other.relaxed), at_least)


def shape_numbers(*names: str) -> list[int]:
    """Places in `NAMES`. A name without its side gives the right and then the left."""
    return [NAMES.index(shape) for name in names for shape in _SHAPES[name]]


def named_expression(kind: str, strength: float = 1) -> Expression:
    values = {shape: min(value * strength, 1) for name, value in _NAMED[kind].items() for shape in _SHAPES[name]}
    relaxed = min(strength, 1) if kind == "neutral" else kind not in _OVER_THE_PHOTO
    return Expression(values, relaxed, frozenset(values if kind in _BROAD and strength >= 1 else ()))


def spelling(name: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name).lower()


_SPELLINGS = {spelling(name): name for name in (*_SHAPES, *_NAMED)}


def parse_expression(written: str | Mapping[str, float]) -> Expression:
    """`NAME=VALUE,...`, where a name alone means 1. Shapes override named expressions, and one side overrides both."""
    if isinstance(written, Mapping):
        pairs: list[tuple[str, float | str]] = list(written.items())
    else:
        items = (item.partition("=") for item in options.text("expression", written).split(",") if item.strip())
        pairs = [(name, _number(value) if equals else 1) for name, equals, value in items]
    values: dict[str, float] = {}
    for given, value in pairs:
        name, value = _known(str(given).strip()), options.plain(value)
        if name in values:
            raise UserError(f"{option('expression')} gives {name} twice.")
        if not (isinstance(value, int | float) and 0 <= value <= 1):
            raise UserError(f"In {option('expression')}, {name} must be a number from 0 to 1, not {value!r:.40}.")
        values[name] = float(value)
    result = Expression()
    for name in sorted(values, key=lambda name: (name in _SHAPES, name in NAMES)):
        if name in _NAMED:
            result |= named_expression(name, values[name])
        else:
            result |= Expression(dict.fromkeys(_SHAPES[name], values[name]))
    return result


def _number(written: str) -> float | str:
    try:
        return float(written)
    except ValueError:
        return written.strip()


def _known(name: str) -> str:
    if spelling(name) in _SPELLINGS:
        return _SPELLINGS[spelling(name)]
    near = get_close_matches(spelling(name)[:40], _SPELLINGS, 1)
    advice = f"did you mean {_SPELLINGS[near[0]]}?" if near else f"write jawOpen=0.6, or one of {', '.join(_NAMED)}."
    raise UserError(f"{option('expression')} has no shape named {name!r:.40}: {advice}")
