"""Find requests that only rule something out, as "any hat but a cap" does. Their "but" adds nothing."""

from dataclasses import replace
from itertools import takewhile

from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.limits import EXCLUDING
from nerf_diffusion.prompts.terms import DESCRIBING, Role, Term, listed

_WHATEVER = listed("any, any kind of, anything, anywhere, everything, all, whatever")
_SOMETHING = listed("something, another, different")  # not before "but": "something new but short" is short
_EXCEPT = listed("but, except, except for, besides, other than, apart from, aside from, than")
_PLAIN = (Role.THING, Role.FILLER)


def _first_named(terms: list[Term]) -> Term:
    return next((term for term in terms if term.role not in (Role.ARTICLE, Role.OWNER, Role.DEGREE)), LEXICON["."])


def _is_exception(earlier: list[Term], word: str, later: list[Term]) -> bool:
    """Under a mode it is another thing: "keep everything but the hair", "I don't want any beard but a moustache"."""
    clause = list(takewhile(lambda term: term.role is not Role.JOINT, reversed(earlier)))
    openers = _WHATEVER if word == "but" else _WHATEVER + _SOMETHING
    since = list(takewhile(lambda term: term.word not in openers, clause))
    if since == clause or any(term.role in (Role.MODE, Role.LATE_MODE) for term in clause):
        return False
    named = _first_named(later)
    is_named = bool(named.sense.kind) or named.role in DESCRIBING
    is_a_sort = sum(term.is_feature for term in since) < 2 and all(term.role in _PLAIN for term in since)
    return is_named and is_a_sort


def _is_only_a_start(later: list[Term]) -> bool:
    """As in "change my hair from blonde"."""
    goes_on = any(term.word.split()[0] in ("to", "into", "down") for term in later)
    return bool(later) and later[0].role in DESCRIBING and not goes_on


def with_exclusions(terms: list[Term]) -> list[Term]:
    marked = list(terms)
    for index, term in enumerate(terms):
        earlier, later = terms[:index], terms[index + 1 :]
        is_exception = term.word in _EXCEPT and _is_exception(earlier, term.word, later)
        if is_exception or (term.word == "from" and _is_only_a_start(later)):
            marked[index] = replace(
                term, role=Role.BEYOND, word=f"{term.word} {_first_named(later).word}", limit=EXCLUDING
            )
    return marked
