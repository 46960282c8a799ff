"""Tell what a prompt asks for from what it only mentions: news, an occasion, a reason, or the photo as it is.

Every doubt is settled by keeping the words, so that any which cannot be read are refused.
"""

from dataclasses import dataclass

from nerf_diffusion.prompts import frames
from nerf_diffusion.prompts.ages import number_in
from nerf_diffusion.prompts.frames import Kind
from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.limits import FEATURES, HAIRSTYLE, IMPRESSION, MINOR, OCCASION, STYLE
from nerf_diffusion.prompts.qualities import of_hair
from nerf_diffusion.prompts.stretches import Stretch, stretches_of
from nerf_diffusion.prompts.terms import MODIFIERS, Mode, Role, Term

_NOW = frozenset({"now", "right now", "currently", "at the moment", "naturally", "always"})
_OF_MANY_SORTS = ("facial hair", "glasses", "hat", "earrings", "make-up", "hair", "lips", "face")
_BREAK = LEXICON[","]


@dataclass
class _Place:
    """A stretch, and the rest of its prompt."""

    stretch: Stretch
    before: list[Stretch]
    after: list[Stretch]

    @property
    def follows_an_edit(self) -> bool:
        return any(each.has_edit for each in self.before)

    @property
    def is_in_a_request(self) -> bool:
        return any(each.kind is Kind.REQUEST for each in self.before + self.after)

    @property
    def next_request(self) -> Stretch | None:
        return next((each for each in self.after if each.kind is Kind.REQUEST or each.has_edit), None)

    @property
    def is_taken_up(self) -> bool:
        """As in "I bought a poncho, put it on me"."""
        return bool(self.next_request and frames.TAKES_UP.search(self.next_request.shape))

    @property
    def leads_to_so(self) -> bool:
        following = next((each for each in self.after if each.kind is not Kind.REASON), None)
        return following is not None and following.shape.lstrip(",. ").startswith("so ")


def _must_be_read(place: _Place, may_be_a_child: bool) -> bool:
    stretch, shape = place.stretch, place.stretch.shape
    if frames.OWN_CAPTION.match(shape) and not place.is_in_a_request:
        return True
    if any(term.limit is MINOR for term in stretch.terms) and (may_be_a_child or not frames.OTHER_CHILD.search(shape)):
        return True
    is_of_hair = stretch.kind is Kind.STATEMENT and any(term.sense.topic == "hair" for term in stretch.terms)
    features = [term for term in stretch.terms if term.limit in FEATURES]
    is_out_of_scope = any(not is_of_hair or term.limit.cause != HAIRSTYLE for term in features)
    return is_out_of_scope or bool(frames.PUZZLING.search(shape) or frames.CAPTION.search(shape))


def _has_style(stretch: Stretch) -> bool:
    return any(term.limit is STYLE for term in stretch.terms)


def _is_vague(stretch: Stretch, *slots: str) -> bool:
    return all(term.sense.slot in slots and not term.sense.years for term in stretch.features)


def _is_illustration(place: _Place) -> bool:
    """A likeness adds nothing to "round glasses", but says which are meant by "glasses"."""
    last = next((each for each in reversed(place.before) if not each.is_empty), place.stretch)
    if last is place.stretch or not _is_vague(place.stretch, "age", "face") or place.stretch.shape.endswith("MOD "):
        return False
    if any(term.is_unread and number_in(term.word) for term in place.stretch.terms):  # "older, like 70"
        return False
    if not last.has_edit:
        return last.kind is Kind.STATEMENT and "look" in last.shape  # "I look like a zombie"
    if any(term.word == "hat" or term.sense.kind == "younger" for term in last.terms) or _has_style(place.stretch):
        return False
    return "MOD" in last.shape or all(term.sense.slot not in _OF_MANY_SORTS for term in last.features)


def _is_small_talk(place: _Place) -> bool:
    stretch, shape = place.stretch, place.stretch.shape
    if not stretch.has_edit and frames.AIM.search(shape) and place.leads_to_so:
        return not (place.is_taken_up or _has_style(stretch))
    if stretch.kind is Kind.LIKENESS:
        return _is_illustration(place)
    if stretch.kind is Kind.EFFECT:
        return place.follows_an_edit and _is_vague(stretch, "expression", "age")
    names_a_part = shape.startswith("because ") and not any(term.sense.kind for term in stretch.features)
    if stretch.kind is Kind.REQUEST or (stretch.has_edit and not (names_a_part or frames.THEME.match(shape))):
        return False
    if stretch.kind is Kind.FRAGMENT:
        return bool(frames.HEADING.match(shape))
    is_exchanged = shape.startswith("for ") and any(term.mode is Mode.REPLACE for term in place.before[-1].terms)
    is_of_a_colour = any(term.role is Role.COLOUR for term in stretch.terms) and not any(
        term.is_unread for term in stretch.terms
    )
    return not (is_exchanged or is_of_a_colour or ("OTHER" in shape and place.is_taken_up))


def _background(place: _Place) -> Mode | None:
    """In what way a stretch speaks of the photo as it is, if it does."""
    stretch, shape = place.stretch, place.stretch.shape
    is_given = frames.GIVEN.match(shape)
    if not (stretch.kind is Kind.STATEMENT or is_given) or not ("THING" in shape or "MOD" in shape):
        return None
    if frames.DISLIKE.search(shape):
        return Mode.DISLIKE
    if frames.LONGING.search(shape) or (frames.LACKING.match(shape) and place.is_in_a_request):
        return Mode.CONTRAST
    if not frames.DESCRIPTION.search(shape) or frames.SUPPOSING.search(shape):
        return None
    is_asked = any(each.kind is Kind.REQUEST for each in place.after)
    if is_given or frames.AS_IT_IS.search(shape) or _NOW.intersection(term.word for term in stretch.terms):
        is_asked = bool(is_given) or place.is_in_a_request
        is_asked |= any(each.has_edit and each.shape.startswith(". ") for each in place.after)
    elif not is_asked or place.follows_an_edit:
        return None  # "make him older. He has a beard"
    return Mode.DESCRIBE if is_asked and not place.is_taken_up else Mode.CONTRAST


def _as_background(stretch: Stretch, mode: Mode) -> list[Term]:
    modifiers = [term for term in stretch.terms if term.role in MODIFIERS]
    things = stretch.features or ([LEXICON["hair"]] if of_hair(modifiers) else [])
    opening = [_BREAK, Term(Role.MODE, "", mode=mode), *(modifiers if len(things) == 1 else ())]
    return [term for thing in things for term in (*opening, thing, _BREAK)]


def _is_a_time(term: Term) -> bool:
    """In a statement, "in ten years" and "ten years ago" say when."""
    return term.sense.kind in ("older", "younger") and (term.word.startswith("in ") or term.word.endswith(" ago"))


def _wished_from(place: _Place) -> int | None:
    """Where a statement names what is wanted: "I've never had a beard, show me", "she has a bob, give me one"."""
    shape, request = place.stretch.shape, place.next_request
    if (longing := frames.LONGING.search(shape)) and not (request and request.has_edit):
        return longing.end()
    if not place.is_taken_up or frames.DISLIKE.search(shape):
        return None
    having = frames.HAVING.search(shape)
    return having and having.end()


def _asked(place: _Place, may_be_a_child: bool) -> list[Term]:
    """The terms of a stretch that the reader has to account for."""
    stretch = place.stretch
    if _must_be_read(place, may_be_a_child):
        return stretch.terms
    if stretch.kind is Kind.STATEMENT:
        stretch.terms = [term for term in stretch.terms if not _is_a_time(term)]
        if stretch.has_edit and (start := _wished_from(place)) is not None:
            return [_BREAK, *(term for at, term in stretch.placed if at >= start and term.limit is not OCCASION)]
    if frames.CHOSEN_COLOUR.match(stretch.shape):
        return [_BREAK, LEXICON["favourite"], *(term for term in stretch.terms if term.role in MODIFIERS)]
    if mode := _background(place):
        return _as_background(stretch, mode)
    if _is_small_talk(place):
        return [_BREAK] if stretch.kind in (Kind.STATEMENT, Kind.FRAGMENT, Kind.REQUEST) else []
    return stretch.terms


def _demands_an_impression(place: _Place) -> bool:
    """As "make me look smart and add glasses" does, where "a smart cap" and "to look smart, I need glasses" do not."""
    shape = place.stretch.shape
    is_listed = any(each.shape.endswith("and ") for each in place.before[-1:])
    is_listed |= any(each.shape.startswith("and ") for each in place.after[:1])
    return bool(frames.DEMAND.search(shape) or (is_listed and frames.DEMAND_IN_A_LIST.search(shape)))


def without_asides(terms: list[Term], may_be_a_child: bool) -> list[Term]:
    """Unless the person `may_be_a_child`, small talk may speak of the writer's children and childhood."""
    stretches = stretches_of(terms)
    asked: list[Term] = []
    for index, stretch in enumerate(stretches):
        place = _Place(stretch, stretches[:index], stretches[index + 1 :])
        is_demanding = _demands_an_impression(place)
        asked += [term for term in _asked(place, may_be_a_child) if is_demanding or term.limit is not IMPRESSION]
    return asked
