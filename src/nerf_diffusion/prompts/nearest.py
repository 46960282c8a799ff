"""Keep what a refused prompt rules out from the nearest prompt.

Its reading is only a guess, so this goes by the words alone, and leaves an edit out when in doubt.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from nerf_diffusion.prompts.colours import colour_of, name_of
from nerf_diffusion.prompts.limits import EXCLUDING
from nerf_diffusion.prompts.look import NONE, Colour, Edit, Look
from nerf_diffusion.prompts.mentions import STATES
from nerf_diffusion.prompts.terms import DESCRIBING, MAKE_UP_SLOTS, Mode, Rank, Role, Sense, Term, listed
from nerf_diffusion.prompts.things import COMPLEXIONS

# The reader cannot act on these, but they all turn against a thing.
_AGAINST = frozenset(
    listed(
        """nothing, none, nope, nah, nto, un, anti, free, avoid, avoiding, refuse, reject, cancel, forget, scratch, ban,
        banned, against, opposite, unlike, steer, hate, dislike, detest, loathe, hardly, isnt, arent, wont, wouldnt,
        shouldnt, mustnt, cant, cannot, doesnt, didnt, dnt, wait"""
    )
)
_EITHER = {"or", "nor"}


def _names(term: Term) -> bool:
    return term.is_feature or term.role in DESCRIBING


def _denies(term: Term, following: Term) -> bool:
    if term.word == "too":
        return _names(following) or following.role is Role.DEGREE
    is_instead = term.mode is Mode.REPLACE and term.word.endswith((" of", " than"))
    is_a_mode = is_instead or term.mode in (Mode.REMOVE, Mode.SPARE, Mode.DISLIKE)
    return is_a_mode or term.limit is EXCLUDING or term.word in _AGAINST


def _items(terms: list[Term]) -> Iterator[list[Term]]:
    """Each starts with its joints, or with a verb or a denial once something has been named."""
    item: list[Term] = []
    for term, following in pairwise([*terms, Term(Role.JOINT, ".")]):
        starts = (term.role is Role.VERB or _denies(term, following)) and any(map(_names, item))
        if starts or (term.role is Role.JOINT and any(each.role is not Role.JOINT for each in item)):
            yield item
            item = []
        item.append(term)
    yield item


def _continues(item: list[Term], following: list[Term]) -> bool:
    """Whether it may be the next in a list of unwanted things."""
    joints = {term.word for term in item if term.role is Role.JOINT}
    if not joints or not joints <= {",", "and", *_EITHER}:
        return False
    if joints & _EITHER or any(term.word in _EITHER for term in following):
        return True
    words = [term for term in item if term.role not in (Role.JOINT, Role.OWNER)]
    return len(words) == 1 and _names(words[0]) and not (words[0].is_feature and words[0].sense.slot in STATES)


def _ruled_out(terms: list[Term]) -> Iterator[tuple[list[Term], Term | None]]:
    """The words of each unwanted thing, and the last thing that was named before them."""
    is_denied = False
    last: list[Term] = []
    thing = None
    for item, following in pairwise([*_items(terms), []]):
        named = list(filter(_names, item))
        denies = any(_denies(*pair) for pair in pairwise([*item, Term(Role.JOINT, ".")]))
        is_denied = denies or (is_denied and _continues(item, following))
        if is_denied and named:
            yield named, thing
        elif denies and not any(term.is_unread and not _denies(term, term) for term in item[-1:]):
            yield last, None  # "a beard? no thanks"
        last = named or last
        thing = next((term for term in reversed(named) if term.is_feature), thing)


def _is_a_case(sense: Sense, slot: str, edit: Edit) -> bool:
    if sense.slot == "make-up":
        return slot in MAKE_UP_SLOTS
    if sense.slot not in (slot, Sense(slot).topic) or (sense.tint and not edit.tint):
        return False
    is_kind = sense.kind == edit.kind or sense.rank is Rank.USUAL  # "no hat" is no hat of any kind
    is_manner = not sense.kind and any((sense.variant, sense.strength, sense.colour))
    is_same = sense.variant in (None, edit.variant) and sense.strength in (None, edit.strength)
    return is_kind or (is_manner and is_same)


def _is_named(colour: Colour, slot: str, qualities: list[Term]) -> bool:
    """By any of its names, or as one of a family: "ash blonde" is blonde."""
    words = [term.word for term in qualities if term.role is not Role.QUALITY]
    names = {term.word for term in qualities if term.role is Role.COLOUR}
    is_same = any(colour_of(name, slot) == colour for name in (*names, " ".join(words)))
    return is_same or not names.isdisjoint(name_of(colour, slot).split())


def _has(slot: str, edit: Edit, named: list[Term], earlier: Term | None) -> bool:
    things, qualities = [t for t in named if t.is_feature], [t for t in named if not t.is_feature]
    topics = {term.sense.topic for term in things}
    if things and Sense(slot).topic not in topics and not ("make-up" in topics and slot in MAKE_UP_SLOTS):
        return False
    if any(term.role is Role.COLOUR for term in qualities):
        if edit.colour:
            return _is_named(edit.colour, slot, qualities)
        if any(term.sense.slot == slot for term in things or filter(None, [earlier])):
            return True  # its usual colour may be that one
    senses = [sense for term in qualities for sense in term.senses.values()]
    senses += [COMPLEXIONS[term.word] for term in named if term.word in COMPLEXIONS]
    senses += [term.sense for term in things if not qualities or term.sense.topic == "hair"]
    return any(_is_a_case(sense, slot, edit) for sense in senses)


def without_ruled_out(look: Look, terms: list[Term]) -> Look:
    unwanted = list(_ruled_out(terms))
    edits = {
        slot: edit
        for slot, edit in look.edits.items()
        if edit.kind == NONE or not any(_has(slot, edit, *each) for each in unwanted)
    }
    return replace(look, edits=edits)
