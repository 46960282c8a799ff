"""The words that describe a thing. What each means depends on the thing: a short beard is not a short haircut."""

from nerf_diffusion.prompts.look import SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Rank, Sense, listed

_PAINTS = "lips, liner, eyeshadow, blush, freckles, skin"


def _graded(strength: float | None, slots: str) -> list[Sense]:
    return [Sense(slot, strength=strength) for slot in listed(slots)]


def _tinged(colour: str, slots: str) -> list[Sense]:
    return [Sense(slot, colour=colour) for slot in listed(slots)]


_NATURAL, _GLAM, _GOTH = (Sense("make-up", kind) for kind in ("natural", "glam", "goth"))
_DARK_EYES = [*_tinged("dark", "facial hair, brows, eyes, hat, clothes, lenses"), *_tinged("smoky", "eyeshadow")]
_WORDS = {
    "long": [Sense("haircut", "long"), *_graded(VERY, "facial hair")],
    "longer, lengthen": [Sense("haircut", "longer"), *_graded(VERY, "facial hair")],
    "grow, grown": [Sense("haircut", "longer", rank=Rank.IMPLIED), *_graded(None, "facial hair, fringe")],
    "short, cropped": [Sense("haircut", "short"), *_graded(SLIGHTLY, "facial hair")],
    "shorter, shorten, trim, trimmed": [Sense("haircut", "shorter"), *_graded(SLIGHTLY, "facial hair")],
    "straight, straighter, straighten, straightened, sleek": [Sense("hair texture", "straight")],
    "wavy, wavier": [Sense("hair texture", "wavy")],
    "curly, curlier, curl, curled": [Sense("hair texture", "curly")],
    "loose": [Sense("hair texture", strength=SLIGHTLY)],
    "medium": [Sense("haircut", "shoulder-length"), *_graded(None, "facial hair, skin, earrings")],
    "lumberjack": _graded(VERY, "facial hair"),
    "coily, kinky, tight": [Sense("hair texture", "curly", strength=VERY)],
    "bleach, bleached": [
        Sense("hair colour", "dyed", "platinum blonde", rank=Rank.IMPLIED),
        *_tinged("platinum", "brows"),
    ],
    "lighter, lighten, lightened": [Sense("hair colour", "lighter"), Sense("skin", "pale")],
    "fairer": [Sense("hair colour", "lighter"), Sense("skin", "pale")],
    "blonder": [Sense("hair colour", "dyed", "blonde", SLIGHTLY)],
    "greyer, grayer": [Sense("hair colour", "dyed", "grey", SLIGHTLY)],
    "darker, darken, darkened": [
        Sense("hair colour", "darker"),
        Sense("skin", "tanned"),
        *_tinged("dark red", "lips"),
        *_graded(VERY, "freckles, liner"),
        *_DARK_EYES,
    ],
    "dark": [
        *_tinged("dark", "hair"),
        *_tinged("black", "lips, liner"),
        *_graded(VERY, "skin, freckles"),
        Sense("glasses", tint="black", rank=Rank.IMPLIED),
        _GOTH,
        *_DARK_EYES,
    ],
    "light": [
        *_tinged("blonde", "hair"),
        *_graded(SLIGHTLY, f"{_PAINTS}, facial hair, hair texture, fringe"),
        _NATURAL,
    ],
    "soft": [*_graded(SLIGHTLY, f"{_PAINTS}, hair texture, fringe, expression"), _NATURAL],
    "deep": _graded(VERY, "skin, age"),
    "pale": _tinged("nude", "lips"),
    "bright, brighter, brighten": [Sense("teeth", "whiter"), *_graded(VERY, "expression, lips, blush, eyeshadow")],
    "whiter, whiten, whitened, pearly white, pearly": [Sense("teeth", "whiter")],
    "rosy": _tinged("rose", "lips, blush"),
    "thick, thicker, thicken, bushy, bushier, fuller, dense, fill in": [
        Sense("brows", "thicker"),
        *_graded(VERY, "facial hair, liner, glasses, fringe"),
    ],
    "full": [Sense("brows", "thicker"), *_graded(None, "facial hair, fringe"), _GLAM],
    "thin, thinner, thin out, sparse, fine, wispy, pencil, pluck, plucked": [
        Sense("brows", "thinner"),
        *_graded(SLIGHTLY, "facial hair, liner, glasses, fringe"),
    ],
    "chunky": _graded(VERY, "glasses, earrings"),
    "big, bigger, large, larger, huge, giant, massive": [
        Sense("brows", "thicker"),
        *_graded(VERY, "facial hair, earrings, expression, hair texture, updo"),
    ],
    "wide, wider, broad, hearty, hard": _graded(VERY, "expression"),
    "small, smaller, tiny, little, dainty": _graded(SLIGHTLY, "facial hair, earrings, expression, hair texture, updo"),
    "warm, friendly, genuine, cheeky, playful, confident, cheesy, sweet, flirty, charming": _graded(None, "expression"),
    "scruffy": _graded(SLIGHTLY, "facial hair"),
    "neat, tidy, well groomed, groomed, neatly": _graded(None, "facial hair, hair"),
    "matches my hair, to match my hair, matching my hair, my same colour as my hair, same colour as my hair": _graded(
        None, "facial hair"
    ),
    "showing teeth, showing my teeth, toothy, with teeth": [Sense("expression", "grin")],
    "closed mouth, closed lip, without teeth, no teeth, without showing teeth": [Sense("expression", "smile")],
    "winged, wing, wings": [Sense("liner", "winged eyeliner")],
    "cat eye, cateye, cat eyed": [Sense("glasses", "cat-eye"), Sense("liner", "winged eyeliner")],
    "round, rounded, circular, circle, harry potter, john lennon": [Sense("glasses", "round")],
    "square, squared, wayfarer": [Sense("glasses", "square")],
    "rectangular, rectangle": [Sense("glasses", "rectangular")],
    "aviator, pilot": [Sense("glasses", "aviator")],
    "horn rimmed": _graded(VERY, "glasses"),
    "rimless, frameless, no frames, no frame, no rims, without frames": [Sense("glasses", "rimless")],
    "wire": [Sense("glasses", "round", rank=Rank.IMPLIED)],
    "rimmed, framed, rim, plastic, shaped, nerdy, nerd, geeky, hipster": _graded(None, "glasses"),
    "tinted, tint": [Sense("glasses", tint="black", rank=Rank.IMPLIED), Sense("lenses")],
    "wool, woollen, woolly, knit, knitted, felt": _graded(None, "hat"),
    "wide brim, wide brimmed, big brim": [Sense("hat", "sun hat")],
    "brim, brimmed": _graded(None, "hat"),
    "flowing, luscious, silky, bouncy": _graded(None, "hair"),
    "vampy": [Sense("lips", colour="wine", rank=Rank.IMPLIED)],
    "pearl": [Sense("earrings", "pearls")],
    "natural, naturally": [
        _NATURAL,
        Sense("lips", colour="nude", rank=Rank.IMPLIED),
        *_graded(None, "hair, facial hair, brows, expression, skin, blush, freckles, eyes, age, liner, eyeshadow"),
        *_graded(None, "teeth, glasses, hat"),
    ],
    "minimal, everyday, daytime": [_NATURAL],
    "glam, glamorous, glamour, evening, party, full face of": [_GLAM],
    "goth, gothic": [_GOTH],
}
QUALITIES = {
    word: {each.topic: each for each in senses if each.kind or each.slot == each.topic}
    | {each.slot: each for each in senses}
    for words, senses in _WORDS.items()
    for word in listed(words)
}

OF_HAIR = frozenset(
    "curly curlier wavy wavier coily blonde blonder ginger brunette auburn platinum bleached greying".split()
)
"""With no thing beside them, these are said of the hair."""
