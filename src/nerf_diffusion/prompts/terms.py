"""The pieces that a prompt is cut into."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto

HAIR_SLOTS = ("haircut", "hair texture", "fringe", "updo", "hair colour")
MAKE_UP_SLOTS = ("lips", "liner", "eyeshadow", "blush")


class Rank(IntEnum):
    """Of two claims on one field of an edit, the higher wins, and equals must agree."""

    EXISTING = auto()  # "my glasses"
    USUAL = auto()  # "glasses" are rectangular
    IMPLIED = auto()  # "make-up" has lipstick
    SAID = auto()


@dataclass(frozen=True)
class Sense:
    """What a word asks for. With no kind it names a part, such as the eyes, of which more must be said."""

    slot: str  # or "hair", "make-up", "lenses", "person" or another name for several slots or none
    kind: str | None = None
    colour: str | None = None
    strength: float | None = None
    years: int | None = None
    tint: str | None = None
    variant: str | None = None
    rank: Rank = Rank.SAID

    @property
    def topic(self) -> str:
        return "hair" if self.slot in HAIR_SLOTS else "expression" if self.slot == "blink" else self.slot


class Role(Enum):
    THING = auto()  # beard, eyes, smiling
    QUALITY = auto()  # curly, thick
    COLOUR = auto()
    TONE = auto()  # pastel
    DEGREE = auto()  # slightly
    MODE = auto()  # remove, keep
    LATE_MODE = auto()  # off, unchanged
    OWNER = auto()  # my, the
    ARTICLE = auto()
    LINK = auto()  # to, into, on
    PRONOUN = auto()
    JOINT = auto()  # and, but, a comma
    VERB = auto()  # give, wearing
    FILLER = auto()
    BEYOND = auto()  # braids, anime: understood, and cannot be made
    UNKNOWN = auto()


DESCRIBING = (Role.QUALITY, Role.COLOUR, Role.TONE)
MODIFIERS = (*DESCRIBING, Role.DEGREE)


class Mode(Enum):
    ADD = auto()
    REMOVE = auto()
    REPLACE = auto()  # instead of
    KEEP = auto()
    SPARE = auto()  # don't make
    DESCRIBE = auto()  # I have
    CONTRAST = auto()  # I used to have: a request must say what comes instead
    DISLIKE = auto()  # I am tired of


BACKGROUND = (Mode.DESCRIBE, Mode.CONTRAST, Mode.DISLIKE)


@dataclass(frozen=True)
class Limit:
    cause: str
    nearest: str = ""  # words that can be read


@dataclass(frozen=True)
class Term:
    role: Role
    word: str  # in the lexicon's spelling
    sense: Sense = Sense("person")  # a thing's
    senses: Mapping[str, Sense] = field(default_factory=dict)  # a quality's, by the slot or topic that it is said of
    strength: float = 1.0  # a degree's
    mode: Mode = Mode.ADD
    limit: Limit = Limit("is unknown")  # of a word that cannot be read

    @property
    def is_feature(self) -> bool:
        return self.role is Role.THING and self.sense.slot != "person"

    @property
    def is_unread(self) -> bool:
        return self.role in (Role.BEYOND, Role.UNKNOWN)


class UnreadableError(Exception):
    """Why one part of a prompt cannot be read. The reader gathers them into one `UserError`."""


def listed(phrases: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in phrases.split(",")]


def unwrapped(pattern: str) -> str:
    """A regular expression that was written over several lines."""
    return re.sub(r"\n *", "", pattern)
