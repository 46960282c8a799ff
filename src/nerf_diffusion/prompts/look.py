"""A look: at most one edit in each slot."""

from collections.abc import Mapping
from dataclasses import dataclass, field

Colour = tuple[float, float, float]
"""sRGB from 0 to 1: the thing's mean colour in a well-exposed photo."""

SLIGHTLY, VERY = 0.5, 1.5
OWN, NONE = "own", "none"
"""Kinds that several slots have: what the person has already, perhaps recoloured; and its removal."""
SHADES, NO_MOUSTACHE = ("lighter", "darker"), "no moustache"

KINDS: dict[str, tuple[str, ...]] = {
    "haircut": ("bald", "buzz cut", "short", "pixie", "bob", "shoulder-length", "long", "shorter", "longer"),
    "hair texture": ("straight", "wavy", "curly", "afro"),
    "fringe": ("fringe", NONE),
    "updo": ("ponytail", "bun"),
    "hair colour": ("dyed", "lighter", "darker"),
    "facial hair": ("stubble", "moustache", "goatee", "beard", "sideburns", "mutton chops", "soul patch", OWN, NONE),
    "brows": ("thicker", "thinner", OWN, NONE),
    "age": ("older", "younger", "aged"),
    "lips": ("lipstick",),
    "liner": ("eyeliner", "winged eyeliner"),
    "eyeshadow": ("eyeshadow",),
    "blush": ("blush",),
    "freckles": ("freckles",),
    "skin": ("tanned", "pale", "stained"),
    "eyes": ("coloured",),
    "teeth": ("whiter",),
    "glasses": ("rectangular", "square", "round", "oval", "aviator", "cat-eye", "rimless", OWN, NONE),
    "hat": ("cap", "beanie", "fedora", "sun hat", "cowboy hat", "bucket hat", "top hat", NONE),
    "earrings": ("hoops", "studs", "pearls", "drops"),
    "clothes": ("coloured",),
    "expression": ("neutral", "smile", "grin", "laugh", "serious", "sad", "surprised"),
    "blink": ("wink", "eyes closed"),
    "face": ("skull", "monkey", "metal mask", "gold mask"),
}

RESHAPING = ("haircut", "hair texture", "fringe", "updo")
"""The slots that give the hair another shape."""


@dataclass(frozen=True)
class Edit:
    kind: str  # one of its slot's `KINDS`
    colour: Colour | None = None  # None: the usual one, or for facial hair, that of the hair
    strength: float = 1.0
    years: int | None = None  # older or younger by so many, or aged so many
    tint: Colour | None = None  # of lenses, which are clear without one
    variant: str | None = None  # "low", "oversized", one of `SHADES`; of a removal, the only part that goes


@dataclass(frozen=True)
class Look:
    edits: Mapping[str, Edit]  # by slot
    kept: frozenset[str] = frozenset()  # slots that must not follow another edit, as hair greys with age
    small_talk: tuple[str, ...] = field(default=(), compare=False)  # words passed over for their place in the sentence

    def get(self, slot: str) -> Edit | None:
        return self.edits.get(slot)
