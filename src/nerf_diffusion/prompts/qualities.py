"""The words that describe a thing. What each means depends on the thing: a short beard is not a short haircut."""

from nerf_diffusion.prompts.look import SLIGHTLY, VERY
from nerf_diffusion.prompts.terms import Rank, Sense, Term, listed

_PAINTS, _BRISTLES = "lips, liner, eyeshadow, blush, freckles, skin", "facial hair, brows"


def _graded(strength: float | None, slots: str) -> list[Sense]:
    return [Sense(slot, strength=strength) for slot in listed(slots)]


def _tinged(colour: str, slots: str) -> list[Sense]:
    return [Sense(slot, colour=colour) for slot in listed(slots)]


def _varied(variant: str, slots: str) -> list[Sense]:
    return [Sense(slot, variant=variant) for slot in listed(slots)]


_NATURAL, _GLAM, _GOTH = (Sense("make-up", kind) for kind in ("natural", "glam", "goth"))
_DARK_EYES = [*_tinged("dark", "eyes, hat, clothes, lenses"), *_tinged("smoky", "eyeshadow")]
_WORDS = {
    "long": [Sense("haircut", "long"), *_graded(VERY, "facial hair")],
    "longer, lengthen, extend": [Sense("haircut", "longer"), *_graded(VERY, "facial hair")],
    "grow, grown": [Sense("haircut", "longer", rank=Rank.IMPLIED), *_graded(None, "facial hair, fringe")],
    "short, cropped, crop": [Sense("haircut", "short"), *_graded(SLIGHTLY, "facial hair")],
    "shorter, shorten, trim, trimmed": [Sense("haircut", "shorter"), *_graded(SLIGHTLY, "facial hair")],
    "straight, pin straight, poker straight, flat ironed, straighten, sleek": [Sense("hair texture", "straight")],
    "wavy, wavier": [Sense("hair texture", "wavy")],
    "curly, curlier, curl up, curl, curled": [Sense("hair texture", "curly")],
    "loose, looser, loosely": [Sense("hair texture", strength=SLIGHTLY), *_varied("messy", "updo")],
    "medium": [Sense("haircut", "shoulder-length"), *_graded(None, "facial hair, skin, earrings")],
    "lumberjack": _graded(VERY, "facial hair"),
    "coily, kinky, tight, tightly, coiled": [Sense("hair texture", "curly", strength=VERY)],
    "bleach": [Sense("hair colour", "dyed", "platinum blonde", rank=Rank.IMPLIED), *_tinged("platinum", "brows")],
    "lighter, lighten": [Sense("hair colour", "lighter"), Sense("skin", "pale"), *_varied("lighter", _BRISTLES)],
    "blonder": [Sense("hair colour", "dyed", "blonde", SLIGHTLY)],
    "greyer, grayer": [Sense("hair colour", "dyed", "grey", SLIGHTLY)],
    "darker, darken, darkened": [
        Sense("hair colour", "darker"),
        Sense("skin", "tanned"),
        *_tinged("dark red", "lips"),
        *_graded(VERY, "freckles, liner"),
        *_varied("darker", _BRISTLES),
        *_DARK_EYES,
    ],
    "dark": [
        *_tinged("dark", "hair, facial hair, brows"),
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
    "thick, thicker, thicken, beef up, filled in, fill out, defined, fluffy, bushier, fuller, dense, fill in": [
        Sense("brows", "thicker"),
        *_graded(VERY, "facial hair, liner, glasses, fringe, earrings, eyeshadow, freckles"),
    ],
    "bushy": [Sense("brows", "thicker", strength=VERY), *_graded(VERY, "facial hair")],
    "full": [Sense("brows", "thicker"), *_graded(None, "facial hair, fringe"), _GLAM],
    "thin, thinner, thin out, slim, narrow, slender, pencil thin, sparse, fine, wispy, pencil, pluck, plucked": [
        Sense("brows", "thinner"),
        *_graded(SLIGHTLY, "facial hair, liner, glasses, fringe"),
    ],
    "chunky": _graded(VERY, "glasses, earrings"),
    "big, bigger, large, larger, huge, giant, massive, oversized, oversize": [
        Sense("brows", "thicker"),
        *_varied("oversized", "glasses"),
        *_graded(VERY, "facial hair, earrings, expression, hair texture, updo"),
    ],
    "wide, wider, broad, loud, loudly, hearty, hard": _graded(VERY, "expression"),
    "small, smaller, tiniest, smallest, mini, petite, teeny, wee, tiny, little, dainty": [
        *_varied("small", "glasses"),
        *_graded(SLIGHTLY, "facial hair, earrings, expression, hair texture, updo, liner, freckles, blush"),
    ],
    "low": _varied("low", "updo"),
    "messy": _varied("messy", "updo"),
    "high, slick": _graded(None, "updo"),
    "shiny, polished, gleaming, sparkly": _graded(None, "face, earrings"),
    "dangly, dangling, dangle, hanging": [Sense("earrings", "drops")],
    "oval": [Sense("glasses", "oval")],
    "clear, transparent, translucent, see through, crystal": _varied("clear", "glasses"),
    """warm, friendly, genuine, sincere, polite, easy, shy, coy, sly, cheeky, mischievous, knowing, playful, goofy,
    cheesy, confident, sweet, flirty, charming, peaceful, peacefully, warmly, sweetly, happily, playfully""": _graded(
        None, "expression, hat"
    ),
    "scruffy, patchy": _graded(SLIGHTLY, "facial hair"),
    "neat, neatly, tidy, groomed, well groomed, well kept, well trimmed": _graded(None, "facial hair, hair"),
    "smooth, clean, crisp": _graded(None, "hair, liner"),
    """toothy, with teeth, showing teeth, showing my teeth, show teeth, show my teeth, shows my teeth, show some teeth,
    teeth showing, with teeth showing, with my teeth showing""": [Sense("expression", "grin")],
    """closed mouth, closed mouthed, closed lip, closed lipped, mouth closed, with my mouth closed, no teeth,
    without teeth, without showing teeth, without showing my teeth""": [Sense("expression", "smile")],
    "winged, wing, wings, flick, flicked, wing tip": [Sense("liner", "winged eyeliner")],
    "cat eye, cateye, cat eyed": [Sense("glasses", "cat-eye"), Sense("liner", "winged eyeliner")],
    "round, rounded, lennon, circular, circle, harry potter, john lennon": [Sense("glasses", "round")],
    "square, squared, boxy, wayfarer": [Sense("glasses", "square")],
    "rectangular, rectangle": [Sense("glasses", "rectangular")],
    "aviator, pilot": [Sense("glasses", "aviator")],
    "horn rimmed": _graded(VERY, "glasses"),
    "rimless, frameless, no frames, no frame, no rims, without frames": [Sense("glasses", "rimless")],
    "wire, wireframe, wired": [Sense("glasses", "round", rank=Rank.IMPLIED)],
    "rimmed, framed, acetate, clear lenses, rim, plastic, shaped, nerdy, geeky, hipster": _graded(None, "glasses"),
    "tinted, tint": [Sense("glasses", tint="black", rank=Rank.IMPLIED), Sense("lenses")],
    "wool, woollen, woolly, woolen, wooly, ribbed, cotton, canvas, knit, knitted, felt": _graded(None, "hat"),
    "wide brim, wide brimmed, big brim, floppy": [Sense("hat", "sun hat")],
    "brim, brimmed": _graded(None, "hat"),
    "flowing, luscious, swishy, silky, bouncy": _graded(None, "hair"),
    "vampy": [Sense("lips", colour="wine", rank=Rank.IMPLIED)],
    "pearl": [Sense("earrings", "pearls")],
    "natural, naturally": [
        _NATURAL,
        Sense("lips", colour="nude", rank=Rank.IMPLIED),
        *_graded(None, "hair, facial hair, brows, expression, skin, blush, freckles, eyes, age, liner, eyeshadow"),
        *_graded(None, "teeth, glasses, hat"),
    ],
    "minimal, everyday, minimalist, fresh faced, daytime": [_NATURAL],
    "glam, glamorous, glamour, evening, red carpet, full face of": [_GLAM],
    "goth, gothic, emo": [_GOTH],
}
MATCHES = {
    f"{verb} {part}".strip(): topic
    for verb in listed("match, matching, to match, my same colour as, same colour as, my same shade as, to go with")
    for part, topic in {
        **dict.fromkeys(("my hair", "my hair colour"), "hair"),
        **dict.fromkeys(("my eyes", "my eye colour"), "eyes"),
        **dict.fromkeys(("my shirt", "my top", "my dress", "my outfit"), "clothes"),
        "": None,
    }.items()
    if part or "match" in verb
}
"""Phrases that take their colour from another thing, which they may name."""

QUALITIES: dict[str, dict[str, Sense]] = {word: {} for word in MATCHES} | {
    word: {each.topic: each for each in senses if each.kind or each.slot == each.topic}
    | {each.slot: each for each in senses}
    for words, senses in _WORDS.items()
    for word in listed(words)
}

_OF_HAIR = frozenset(
    """curly curlier curl wavy wavier coily straight straighten blonde blonder ginger brunette auburn platinum
    bleach bleached greying chestnut mahogany""".split()
)


def of_hair(terms: list[Term]) -> bool:
    """Whether any is said of the hair, with no thing beside it."""
    return any(_OF_HAIR.intersection(term.word.split()) for term in terms)
