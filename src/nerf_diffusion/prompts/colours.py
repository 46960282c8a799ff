"""From colour words to a colour, and back."""

import colorsys
import math
import re
from functools import cache

from PIL import ImageColor

from nerf_diffusion.prompts.look import SLIGHTLY, VERY, Colour
from nerf_diffusion.prompts.palettes import BY_SLOT, CSS, GENERAL, Palette, from_bytes

HEX = re.compile(r"#(?:[0-9a-f]{3}){1,2}")

# Each scales the saturation, and moves the value some of the way to black or white.
_TONES = {
    "light": (0.7, 0.45),
    "dark": (1.0, -0.4),
    "pastel": (0.5, 0.7),
    "pale": (0.45, 0.6),
    "bright": (1.25, 0.45),
    "deep": (1.15, -0.28),
    "neon": (1.6, 0.85),
    "muted": (0.6, 0.0),
    "soft": (0.75, 0.2),
    "warm": (1.1, 0.05),
}
TONES = {tone: tone for tone in _TONES} | {
    **dict.fromkeys(
        ("brighter", "vivid", "vibrant", "fiery", "flaming", "piercing", "sparkling", "shocking"), "bright"
    ),
    **dict.fromkeys(("dusty", "dusky", "faded", "dull", "earthy"), "muted"),
    **dict.fromkeys(("deeper", "rich"), "deep"),
    **dict.fromkeys(("fluorescent", "electric"), "neon"),
    **{"lighter": "light", "darker": "dark", "paler": "pale"},
}
AMOUNTS = {"slightly": SLIGHTLY, "very": VERY}

_NEUTRALS = ("brown", "blonde", "grey", "black", "white")
_BASICS = (*_NEUTRALS, "red", "orange", "yellow", "green", "blue", "purple", "pink")
_TINGES = {f"{name}ish": name for name in _BASICS} | {"reddish": "red", "bluish": "blue", "purplish": "purple"}
_NEIGHBOURING_HUES = 0.34  # of the colour wheel
_OF_HAIR, _FAMILY_RADIUS = ("brown", "blonde"), 0.2  # in sRGB: chocolate is a brown, and honey brown is a mix
_SPACED_CSS = {
    f"{name.removesuffix(end)} {end}": colour
    for name, colour in CSS.items()
    for end in _BASICS
    if name.endswith(end) and name != end and not name.startswith(("light", "dark", "pale", "deep", "medium"))
}
NAMES = frozenset({*GENERAL, *_SPACED_CSS, *_TINGES, *(name for each in BY_SLOT.values() for name in each)}) - {*TONES}


@cache
def _palette(slot: str) -> Palette:
    """The first name of each colour is the one to say."""
    own = BY_SLOT.get(slot, {})
    return own | {name: colour for name, colour in (_SPACED_CSS | GENERAL).items() if name not in own}


def _toned(colour: Colour, tone: str, amount: float) -> Colour:
    hue, saturation, value = colorsys.rgb_to_hsv(*colour)
    gain, lift = _TONES[tone]
    value += min(lift * amount, 1) * (1 - value if lift > 0 else value)
    return from_bytes(*(255 * each for each in colorsys.hsv_to_rgb(hue, min(saturation * gain**amount, 1), value)))


def _pair(first: str, second: str, palette: Palette) -> Colour | None:
    """A shade and its family, as in "ruby red", or a mix of neighbours, as in "blue-green"."""
    tinge = _TINGES.get(first, first)
    if tinge not in palette or second not in palette or tinge in ("black", "white"):
        return None
    apart = abs(colorsys.rgb_to_hsv(*palette[tinge])[0] - colorsys.rgb_to_hsv(*palette[second])[0])
    if second not in _NEUTRALS and tinge != "grey" and min(apart, 1 - apart) > _NEIGHBOURING_HUES:
        return None
    is_of_the_family = second not in _OF_HAIR or math.dist(palette[tinge], palette[second]) < _FAMILY_RADIUS
    if tinge not in _BASICS and second in _BASICS and is_of_the_family:
        return palette[tinge]
    return from_bytes(*(255 * (one + other) / 2 for one, other in zip(palette[tinge], palette[second], strict=True)))


def colour_of(words: str, slot: str) -> Colour | None:
    """What words such as "very light ash blonde" mean for a slot, if anything."""
    palette, said = _palette(slot), words.split()
    tones = []
    while " ".join(said) not in palette and len(said) > (graded := said[0] in AMOUNTS) + 1 and said[graded] in TONES:
        tones.append((TONES[said[graded]], AMOUNTS.get(said[0], 1)))
        said = said[graded + 1 :]
    if HEX.fullmatch(name := " ".join(said)):
        colour: Colour | None = from_bytes(*ImageColor.getrgb(name))
    else:
        colour = palette.get(_TINGES.get(name, name)) or _pair(" ".join(said[:-1]), said[-1], palette)
    for tone, amount in reversed(tones):
        colour = colour and _toned(colour, tone, amount)
    return colour


@cache
def _names(slot: str) -> dict[Colour | None, str]:
    toned = (f"{tone} {name}" for tone in (*_TONES, "very light", "very dark") for name in _palette(slot))
    mixed = (f"{name} {family}" for family in _OF_HAIR for name in _palette(slot) if " " not in name)
    return {colour_of(name, slot): name for name in reversed([*_palette(slot), *toned, *mixed])}


def name_of(colour: Colour, slot: str) -> str:
    """The plainest words for a colour, or its hex code."""
    plain = next((name for name, each in _palette(slot).items() if each == colour), None)
    return plain or _names(slot).get(colour) or f"#{bytes(round(255 * each) for each in colour).hex()}"
