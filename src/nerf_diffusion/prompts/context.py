"""Name the terms that cannot be read, and settle those whose role depends on their neighbours."""

import difflib
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from nerf_diffusion.prompts.fillers import CAUTIONS
from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.look import VERY
from nerf_diffusion.prompts.scanning import scan
from nerf_diffusion.prompts.terms import MODIFIERS, Mode, Role, Term, listed
from nerf_diffusion.prompts.things import COMPLEXIONS

_CONTENT = (Role.THING, *MODIFIERS)
_AFTER_GO = (*_CONTENT, Role.LINK, Role.ARTICLE)
_NOT_TOO = ("not too", "nothing too", "not overly")
_EXCEPTING = ("except", "apart from", "aside from", "other than")
_CAUTIONS = listed(CAUTIONS)
_COMPARATIVES = ("shorter", "longer", "lighter", "darker", "older", "younger", "thicker", "thinner", "whiter")
_WORTH_SUGGESTING = [word for word, term in LEXICON.items() if term.role in _CONTENT and " " not in word]
_SHORT_WORD = 4  # letters
_ALIKE = 0.83  # difflib's ratio


def _misspelt(word: str) -> list[str]:
    """The one word that it may be, if any. Short words are too easily taken for others."""
    candidates = [each for each in _WORTH_SUGGESTING if each[0] == word[0] and len(word) > _SHORT_WORD]
    return difflib.get_close_matches(word, candidates, 1, _ALIKE)


def _readable(terms: list[Term], problems: list[str]) -> Iterator[Term]:
    """What cannot be read is noted, and its nearest words stand in for it, to build the nearest prompt."""
    for before, term in pairwise([LEXICON["."], *terms]):
        if term.word == "on top" and before.sense.slot in ("hat", "updo"):
            continue
        if term.is_unread:
            close = _misspelt(term.word) if term.role is Role.UNKNOWN else []
            hint = "".join(f" (did you mean {each!r}?)" for each in close)
            problems.append(f"{term.word[:40]!r} {term.limit.cause}{hint}")
            yield from scan(close or term.limit.nearest.split())
        else:
            yield term


def _in_context(before: Term, term: Term, after: Term, problems: list[str]) -> Term:
    if term.word in COMPLEXIONS:
        describes = after.role is Role.THING and after.sense.slot not in ("person", "skin", "age", "expression")
        describes |= before.sense.slot in ("clothes", "glasses", "hat", "lips") and after.role is not Role.THING
        if not describes and not (term.role is Role.TONE and after.role is Role.COLOUR):
            return Term(Role.THING, term.word, COMPLEXIONS[term.word])
    if term.word == "too" and after.role in _CONTENT:
        problems.append(f"'too {after.word}' does not say what it should be")
    if term.word in ("not", "no") and after.role is Role.OWNER:
        return replace(term, mode=Mode.SPARE)
    if term.word == "no" and before.is_feature and after.role is Role.JOINT:
        return replace(term, role=Role.LATE_MODE)  # "beard yes, glasses no"
    if term.word == "dont" and after.sense.slot == "expression":
        return replace(term, mode=Mode.REMOVE)
    if term.role is Role.LATE_MODE and term.word.endswith(" go") and (after.role in _AFTER_GO or after.word == "with"):
        return LEXICON["go"]  # "I should go blonde"
    if term.word == "same" and after.role not in _CONTENT:
        return replace(term, role=Role.LATE_MODE)
    grades = after.role in _CONTENT or after.word == "more" or before.role in _CONTENT
    if term.word in ("really", "much", "way", "far") and not grades:
        return Term(Role.FILLER, term.word)
    return term


def _without_excesses(terms: list[Term], problems: list[str]) -> Iterator[Term]:
    """A beard that is "not too long" is slight, and so is the cut in "short hair, not too short"."""
    for index, term in enumerate(terms):
        if index and terms[index - 1].word in _NOT_TOO and term.role in _CONTENT:
            slot = next((each.sense.slot for each in reversed(terms[:index]) if each.is_feature), "")
            if term.role is Role.DEGREE or (slot in term.senses and term.senses[slot].strength == VERY):
                continue
            if term.role is not Role.QUALITY or term not in terms[:index]:
                problems.append(f"'not too {term.word}' does not say what it should be")
        yield term


def _ends_in_a_comparison(terms: list[Term]) -> bool:
    """As "shorter hair" does, and "a bob" and "ten years older" do not."""
    said = [term for term in terms if term.role in _CONTENT and (term.role is not Role.THING or term.sense.kind)]
    return bool(said) and said[-1].word in _COMPARATIVES


def _referring(terms: list[Term]) -> Iterator[Term]:
    """Spell out the words that point to something said earlier."""
    for index, term in enumerate(terms):
        earlier = terms[:index]
        last_thing = next((each for each in reversed(earlier) if each.is_feature), None)
        keeps = any(each.mode in (Mode.KEEP, Mode.SPARE) for each in earlier)
        if last_thing and (term.word == "ones" or (term.word in ("one", "pair") and earlier[-1].role in MODIFIERS)):
            yield last_thing  # "swap my glasses for round ones"
        elif term.word in _CAUTIONS and _ends_in_a_comparison(earlier):
            yield LEXICON["slightly"]
        elif term.word.startswith(_EXCEPTING) and keeps and not last_thing:
            yield LEXICON["but"]  # "everything the same except blonde hair"
        elif term.word == "same" and terms[index + 1].word in ("colour", "shade") and last_thing and not keeps:
            has_model = any(each.role is Role.COLOUR for each in earlier)  # "red hair, and the beard the same colour"
            yield from [LEXICON["matching"]] if has_model else [LEXICON[","], term]
        else:
            yield term


def in_context(terms: list[Term], problems: list[str]) -> list[Term]:
    terms = list(_referring([LEXICON["."], *_readable(terms, problems), LEXICON["."]]))
    settled = [_in_context(*three, problems) for three in zip(terms, terms[1:], terms[2:], strict=False)]
    return list(_without_excesses(settled, problems))
