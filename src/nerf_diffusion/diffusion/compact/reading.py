"""Read a prompt as the compact backbone's edits, or refuse it. Importing this does not load torch."""

import difflib
import re
import unicodedata
from dataclasses import dataclass
from itertools import pairwise

from nerf_diffusion.diffusion.compact.vocabulary import EDITS, NAMES, SHADES
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option

LONGEST_PROMPT = 1000

_GENDERED = frozenset("man woman guy lady".split())
_PERSON = _GENDERED | {"person", "face", "head"}
_FILLERS = frozenset(
    """
    a an the of as in on to into is pair some please turn him her them me my his their it this same photo picture
    portrait image look looks looking like dyed dye colour color coloured colored
    """.split()
)
_NEGATIONS = frozenset("no not non without never remove removed minus less except dont nor neither off".split())
_ACTIONS = frozenset("turn dye dyed colour color".split())  # with no edit beside them, they ask for something else
_BETWEEN_CLAUSES = re.compile(
    r"[,;.+&/\n\u2014]|\s-+\s|\b(?:and|with|plus|also|who|has|have|having|wearing|wears?|make|give|add|put)\b"
)
# A colour or an age can be said of a thing as well as of the person, and a face can be a thing's design.
_QUALITIES = frozenset("pale paler tan tanned bronzed ginger blonde blond brunette old older aged wrinkled".split())
_DESIGNS = frozenset("skull skeleton monkey ape chimp chimpanzee blush freckled happy smile senior face head".split())
_THINGS = frozenset(
    """
    hair skin glasses eyeglasses sunglasses spectacles specs shades beard stubble moustache mustache goatee lipstick
    lips stick mask freckles blush blusher cheeks eyeshadow shadow eyes makeup
    """.split()
)
_TINTS = frozenset("pale paler tan".split())
_BECOMING = re.compile(
    r"\b(?:into|as|like|to(?= an? )|(?:make|turn) (?:him|her|them|me|it|(?:the|this) \w+))"
    rf"(?: an?)?(?: (?!(?:the|this|with|and|on|to)\b)[\w-]+){{0,3}} ({'|'.join(_GENDERED)})\b"
)
_MISPLACED = re.compile(r"\b(?:shades of|on (?:\w+ )?head)\b")
_PLAIN = str.maketrans(
    dict.fromkeys("'`\u2018\u2019\u201a\u02bc", "")
    | dict.fromkeys('"\u201c\u201d\u201e\u00ab\u00bb\u2039\u203a', " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)

_PHRASES = {tuple(phrase.split()): phrase for phrase in (*NAMES, *_PERSON)}
_PHRASES |= {
    ("hair", words[0]): said for words, said in _PHRASES.items() if words[1:] == ("hair",) and words[0] != "facial"
}


@dataclass(frozen=True)
class PromptReading:
    edits: tuple[str, ...] = ()  # in the order of `EDITS`
    shade: str | None = None  # the hair's, where it is not the edit's own

    @property
    def phrases(self) -> list[str]:
        """One for each edit. Joined by commas, they are a prompt with this reading."""
        return [self.shade if self.shade and EDITS[name].group == "hair" else name for name in self.edits]

    def __str__(self) -> str:
        return f"Read as: {', '.join(self.phrases) or 'no edit'}"


def _refusal(cause: str) -> UserError:
    way_out = (
        f"`nerf-diffusion edits` lists what the compact model knows, and {option('model', 'sd15')} takes the rest."
    )
    return UserError(cause, way_out)


def _unknown(word: str) -> UserError:
    if any(word in phrase for phrase in _PHRASES):
        whole = dict.fromkeys(said for phrase, said in _PHRASES.items() if word in phrase and said in NAMES)
        return _refusal(f"{word!r} is not an edit as it stands here: it belongs to {', '.join([*whole][:8])}.")
    close = difflib.get_close_matches(word, {each for phrase in _PHRASES for each in phrase}, 1, 0.75)
    return _refusal(f"Unknown word {word[:40]!r}{f' (did you mean {close[0]!r}?)' if close else ''}.")


def _phrases(words: list[str]) -> list[str]:
    """The known phrases that use up all the words, preferring long ones."""
    readings: dict[int, list[str]] = {len(words): []}
    for start in reversed(range(len(words))):
        for end in (start + 1, start + 2):
            if end in readings and tuple(words[start:end]) in _PHRASES:
                readings[start] = [_PHRASES[tuple(words[start:end])], *readings[end]]
    if 0 not in readings:
        strangers = [word for word in words if not any(word in phrase for phrase in _PHRASES)]
        raise _unknown(strangers[0] if strangers else words[min(readings) - 1])
    return readings[0]


def _check_neighbours(first: str, second: str) -> None:
    """A modifier belongs to the noun beside it, and is never an edit of its own there."""
    if first in _QUALITIES | _DESIGNS and second.split()[-1] in _THINGS:
        modifier, noun = first, second
    elif (first in _TINTS and second in _QUALITIES) or (first.split()[-1] in _THINGS and second in _QUALITIES):
        modifier, noun = (first, second) if first in _TINTS else (second, first)
    else:
        return
    apart = f" For two edits, write {f'{first}, {second}'!r}." * (modifier not in _PERSON)
    raise _refusal(f"{modifier!r} describes {noun!r} here, and there is no such edit.{apart}")


def _clause(clause: str) -> list[str]:
    words = ["hair" if word == "haired" else word for word in re.findall(r"[^\s\-_!?():]+", clause)]
    phrases = _phrases([word for word in words if word not in _FILLERS])
    for pair in pairwise(phrases):
        _check_neighbours(*pair)
    named = [phrase for phrase in phrases if phrase in NAMES]
    if not named and _ACTIONS.intersection(words) and not {"photo", "picture", "portrait", "image"} & set(words):
        raise _refusal(f"{clause.strip()[:40]!r} names no edit.")
    return named


def read(prompt: str) -> PromptReading:
    """No word is dropped but a filler or a word for the person."""
    if len(prompt) > LONGEST_PROMPT:
        raise UserError(f"The prompt is longer than {LONGEST_PROMPT} characters.")
    plain = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", prompt).casefold().translate(_PLAIN))
    words = re.findall(r"\w+", plain)
    if re.search(r"(^|[\s,])[-!]\w", plain):
        raise _refusal("A leading - or ! reads as a negation, and edits cannot be taken away.")
    if negation := next((word for word in words if word in _NEGATIONS), None):
        raise _refusal(f"{negation!r} is a negation, and edits can only be added.")
    if becoming := _BECOMING.search(plain):
        raise _refusal(f"Turning somebody into a {becoming[1]} names no edit.")
    if misplaced := _MISPLACED.search(plain):
        raise _refusal(f"{misplaced[0]!r} is not part of any edit.")

    chosen: dict[str, str] = {}
    for phrase in (phrase for clause in _BETWEEN_CLAUSES.split(plain) for phrase in _clause(clause)):
        meaning = phrase if phrase in SHADES else NAMES[phrase]
        if (rival := chosen.setdefault(EDITS[NAMES[phrase]].group, meaning)) != meaning:
            raise _refusal(f"{rival!r} and {meaning!r} do not combine: choose one of them.")
    if not chosen and set(words) & (_GENDERED | {"look", "looks", "looking"}):
        raise _refusal(f"{prompt.strip()[:40]!r} names no edit.")
    names = {NAMES[meaning] for meaning in chosen.values()}
    return PromptReading(
        tuple(name for name in EDITS if name in names), chosen["hair"] if chosen.get("hair") in SHADES else None
    )
