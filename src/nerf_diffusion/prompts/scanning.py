"""Cut a prompt into terms, taking the longest known phrase at each word."""

import difflib
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from nerf_diffusion.prompts import colours
from nerf_diffusion.prompts.ages import age_at, sense_of_age
from nerf_diffusion.prompts.grammar import DESCRIBING, GRAMMAR
from nerf_diffusion.prompts.idioms import IDIOMS
from nerf_diffusion.prompts.limits import LIMITS
from nerf_diffusion.prompts.qualities import QUALITIES
from nerf_diffusion.prompts.terms import Mode, Role, Term, UnreadableError
from nerf_diffusion.prompts.things import COMPLEXIONS, THINGS

SPELLINGS = {
    **dict.fromkeys(("his", "her", "their", "the", "your", "our"), "my"),
    **{"color": "colour", "colored": "coloured", "coloring": "colouring", "recolor": "recolour", "gray": "grey"},
    **{"blond": "blonde", "mustache": "moustache", "mustached": "moustached", "smokey": "smoky", "haired": "hair"},
    **{"skinned": "skin", "mans": "my", "womans": "my", "persons": "my", "guys": "my", "w": "with", "n": "and"},
    **{name.replace("grey", "gray"): name for name in colours.NAMES if "grey" in name},
}
LEXICON = {
    **GRAMMAR,
    **{word: Term(Role.QUALITY, word, senses=senses) for word, senses in QUALITIES.items()},
    **{word: Term(Role.COLOUR, word) for word in colours.NAMES},
    **{word: Term(Role.TONE, word, senses=QUALITIES.get(word, {})) for word in colours.TONES},
    **{word: Term(Role.THING, word, sense) for word, sense in THINGS.items()},
    **{word: Term(Role.MODE, word, mode=Mode.DESCRIBE) for word in DESCRIBING},
}
_KNOWN = frozenset({*LEXICON, *LIMITS, *IDIOMS})
_MOST_WORDS = max(phrase.count(" ") for phrase in _KNOWN) + 1
_WORTH_SUGGESTING = [word for word in LEXICON if word not in GRAMMAR and " " not in word]
_SHORT_WORD = 4  # letters
_ALIKE = 0.83  # difflib's ratio

_PLAIN = str.maketrans(
    dict.fromkeys("'`\u2018\u2019\u201a\u02bc\u200b\ufeff", "")
    | dict.fromkeys('"\u201c\u201d\u201e\u00ab\u00bb\u2039\u203a_*', " ")
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-")
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\bw/o\b", " without "),
        (r"\bw/", " with "),
        (r"\by/o\b", " yo "),
        (r"[&+]", " and "),
        (r"[!?\n]", "."),
        (r"[;:/|()\[\]\u2014]|(?<=\s)-+(?=\s)", ","),
        (r"-", " "),
        (r"\bmake up\b", "makeup"),
        (r"\b([0-9]+)(?=(?:s|yo|yrs?|years?)\b)", r"\1 "),
    )
]
_MINUS = re.compile(r"(?<![^\s,])[-!]\w+")
_LOOKS = (
    "pretty",
    "beautiful",
    "handsome",
    "gorgeous",
    "stunning",
    "sexy",
    "attractive",
)  # praise beside a thing, and else a request
_CONTENT = (Role.THING, Role.QUALITY, Role.COLOUR, Role.TONE, Role.DEGREE)


def _words(prompt: str, problems: list[str]) -> list[str]:
    text = unicodedata.normalize("NFKC", prompt.replace("\u00b4", "'")).casefold().translate(_PLAIN)
    problems += [f"{word[:40]!r} may be a negation: write 'no' if it is" for word in _MINUS.findall(text)]
    text = _MINUS.sub(",", text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return re.findall(r"#?\w+|\S", text)


def _longest(words: list[str], spelt: list[str], start: int) -> tuple[str, int]:
    for end in range(min(start + _MOST_WORDS, len(words)), start, -1):
        for phrase in (" ".join(words[start:end]), " ".join(spelt[start:end])):
            if phrase in _KNOWN:
                return phrase, end
    return words[start], start + 1


def _misspelt(word: str) -> list[str]:
    """The one word that it may be, if any. Short words are too easily taken for others."""
    candidates = [each for each in _WORTH_SUGGESTING if each[0] == word[0] and len(word) > _SHORT_WORD]
    return difflib.get_close_matches(word, candidates, 1, _ALIKE)


def _terms(words: list[str], problems: list[str]) -> Iterator[Term]:
    """What cannot be read is noted, and its nearest words stand in for it, to build the nearest prompt."""
    spelt = [SPELLINGS.get(word, word) for word in words]
    dated = [word if word == "the" else SPELLINGS.get(word, word) for word in words]  # "in the 80s" is no age
    text, start, offset = " ".join(dated), 0, 0
    while start < len(words):
        phrase, end = _longest(words, spelt, start)
        if age := age_at(text, offset):
            end = start + age[0].count(" ") + 1
            try:
                yield Term(Role.THING, age[0], sense_of_age(age))
            except UnreadableError as error:
                problems.append(str(error))
        elif phrase in IDIOMS:
            yield from _terms(IDIOMS[phrase].split(), problems)
        elif phrase in LIMITS:
            cause, nearest = LIMITS[phrase]
            problems.append(f"{' '.join(words[start:end])!r} {cause}")
            yield from _terms(nearest.split(), problems)
        elif phrase in LEXICON:
            yield replace(LEXICON[phrase], word="the") if words[start:end] == ["the"] else LEXICON[phrase]
        elif colours.HEX.fullmatch(phrase):
            yield Term(Role.COLOUR, phrase)
        else:
            close = _misspelt(phrase)
            problems.append(f"{phrase[:40]!r} is unknown" + "".join(f" (did you mean {each!r}?)" for each in close))
            yield from (LEXICON[each] for each in close)
        offset += sum(len(word) + 1 for word in dated[start:end])
        start = end


def _in_context(before: Term, term: Term, after: Term, problems: list[str]) -> Term:
    """Settle the words whose role depends on their neighbours."""
    if term.word in COMPLEXIONS:
        describes = after.role is Role.THING and after.sense.slot not in ("person", "skin", "age", "expression")
        describes |= before.sense.slot in ("clothes", "glasses", "hat", "lips") and after.role is not Role.THING
        if not describes and not (term.role is Role.TONE and after.role is Role.COLOUR):
            return Term(Role.THING, term.word, COMPLEXIONS[term.word])
    if term.mode is Mode.DESCRIBE and not (before.word in (".", ",") and after.role in (*_CONTENT, Role.ARTICLE)):
        return Term(Role.VERB, term.word)
    if term.word == "too" and after.role in _CONTENT:
        problems.append(f"'too {after.word}' does not say what it should be")
    if term.word in _LOOKS and before.word in ("me", "him", "my", "look", "more") and after.role not in _CONTENT:
        problems.append(f"{term.word!r} could mean several things: say what should change")
    if term.word in ("not", "no") and after.role is Role.OWNER:
        return replace(term, mode=Mode.SPARE)
    if term.word in ("dont", "do not") and after.sense.slot == "expression":
        return replace(term, mode=Mode.REMOVE)
    if term.word == "same" and after.role not in _CONTENT:
        return replace(term, role=Role.LATE_MODE)
    if term.word == "really" and after.role not in _CONTENT:
        return Term(Role.FILLER, term.word)
    return term


def scan(prompt: str, problems: list[str]) -> list[Term]:
    terms = [LEXICON["."], *_terms(_words(prompt, problems), problems), LEXICON["."]]
    last_thing = None
    for index, term in enumerate(terms):
        if term.word == "ones" and last_thing:  # "swap my glasses for round ones"
            terms[index] = last_thing
        last_thing = term if term.role is Role.THING and term.sense.slot != "person" else last_thing
    return [_in_context(*three, problems) for three in zip(terms, terms[1:], terms[2:], strict=False)]
