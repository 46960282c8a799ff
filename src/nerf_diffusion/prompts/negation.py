"""A change that is denied keeps its thing: "I don't want my hair touched" does not ask for no hair."""

from collections.abc import Iterator
from itertools import pairwise

from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.terms import MODIFIERS, Limit, Mode, Role, Term, listed

_UNWANTED = listed("dont want, doesnt want, dont need")
_DENIALS = _UNWANTED + listed("no need to, not, never, without, wont, wouldnt, shouldnt, shouldnt be, mustnt")
_CHANGES = listed("change, touch, alter, edit, adjust, modify, affect, fix, done, different, dye, dyed, cut")
_OF_THE_HAIR = {"dye": "hair colour", "dyed": "hair colour", "cut": "haircut"}
_IN_DOUBT = Term(Role.BEYOND, "hair", limit=Limit("may be meant to stay or to go: write 'keep my hair' or 'bald'"))
_LISTING = ("and", "or", "nor")


def _clauses(terms: list[Term]) -> Iterator[list[Term]]:
    """Each ends with its joint. A list of things is one clause."""
    clause: list[Term] = []
    for term, following in pairwise([*terms, LEXICON["."]]):
        clause.append(term)
        if term.role is Role.JOINT and not (term.word in _LISTING and following.role in (Role.OWNER, Role.THING)):
            yield clause
            clause = []
    yield clause


def _denied_change(denial: list[Term]) -> Term | None:
    """From the denying word on. An order after the thing is none: "I don't want a beard shave it off"."""
    is_named = False
    for last, term in pairwise(denial):
        is_named |= term.is_feature
        is_order = term.role in (Role.MODE, Role.VERB) and not term.word.endswith("ed") and last.word != "to"
        if term.role is Role.PRONOUN or (is_named and is_order):
            return None
        if term.mode is Mode.REMOVE or term.word in _CHANGES:
            return term
    return None


def _doubted(clause: list[Term]) -> list[Term]:
    """Whatever is not wanted of a person's own hair, it is seldom that they have any."""
    is_owned = any(last.role is Role.OWNER and term.word == "hair" for last, term in pairwise(clause))
    return [LEXICON["give"], _IN_DOUBT, LEXICON["."]] if is_owned else clause


def _kept(clause: list[Term]) -> list[Term]:
    start = next((index for index, term in enumerate(clause) if term.word in _DENIALS), len(clause))
    change = _denied_change(clause[start:])
    # The things come after the denial, or else they are its subject.
    before, about = (clause[:start], clause[start:]) if any(t.is_feature for t in clause[start:]) else ([], clause)
    is_plain = not any(term.role in MODIFIERS or term.is_unread for term in about if term.word not in _DENIALS)
    if not (change and is_plain and any(term.is_feature for term in about)):
        return _doubted(clause) if clause[start:] and clause[start].word in _UNWANTED else clause
    own = LEXICON[_OF_THE_HAIR.get(change.word, "hair")]
    named = (term for term in about if term.is_feature or term.role is Role.JOINT)
    return [*before, LEXICON["keep"], LEXICON["my"], *(own if term.word == "hair" else term for term in named)]


def with_denials_kept(terms: list[Term]) -> list[Term]:
    return [term for clause in _clauses(terms) for term in _kept(clause)]
