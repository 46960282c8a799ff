"""Tell what a prompt asks for from what it only mentions: news, an occasion, a reason, or the photo as it is.

A clause with no edit is small talk, unless it has the form of a request, or names something that would be seen.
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
    def is_listed(self) -> bool:
        """Whether it stands where one more edit could: after a request, or just before an edit with no verb."""
        following = next((each for each in self.after if not each.is_empty), None)
        is_continued = self.stretch.shape.startswith("and ") and any(each.kind is Kind.REQUEST for each in self.before)
        if self.follows_an_edit or is_continued or following is None or {"a", "me"} & {*self.stretch.shape.split()}:
            return True
        return following.kind is Kind.FRAGMENT and not following.shape.startswith((". ", "with "))

    @property
    def leads_to_so(self) -> bool:
        following = next((each for each in self.after if each.kind is not Kind.REASON), None)
        return following is not None and following.shape.lstrip(",. ").startswith("so ")


def _must_be_read(place: _Place, may_be_a_child: bool) -> bool:
    stretch, shape = place.stretch, place.stretch.shape
    is_young = MINOR in stretch.limits and (may_be_a_child or not frames.OTHER_CHILD.search(shape))
    if is_young or frames.PUZZLING.search(shape):
        return True
    is_of_hair = stretch.kind is Kind.STATEMENT and any(term.sense.topic == "hair" for term in stretch.terms)
    is_seen = any(not (is_of_hair and limit.cause == HAIRSTYLE) for limit in FEATURES & stretch.limits)
    is_a_reason = (place.leads_to_so or stretch.kind is Kind.REASON) and not place.is_taken_up
    return not is_a_reason and (is_seen or bool(frames.CAPTION.search(shape)))


def _is_vague(stretch: Stretch, *slots: str) -> bool:
    return all(term.sense.slot in slots and not term.sense.years for term in stretch.features)


def _is_illustration(place: _Place) -> bool:
    """A likeness adds nothing to "round glasses", but says which are meant by "glasses"."""
    stretch, last = place.stretch, next((each for each in reversed(place.before) if not each.is_empty), None)
    says_more = stretch.shape.endswith("MOD ") or any(number_in(term.word) > 1 for term in stretch.terms)
    if last is None or says_more or not _is_vague(stretch, "age", "face"):
        return False
    if not last.has_edit:
        return last.kind is Kind.STATEMENT and "look" in last.shape  # "I look like a zombie"
    if any(term.word == "hat" or term.sense.kind == "younger" for term in last.terms) or STYLE in stretch.limits:
        return False
    return "MOD" in last.shape or all(term.sense.slot not in _OF_MANY_SORTS for term in last.features)


def _could_add_to_an_edit(term: Term) -> bool:
    is_a_limit = term.role is Role.BEYOND and term.limit not in (OCCASION, IMPRESSION)
    return is_a_limit or term.role in (*MODIFIERS, Role.MODE) or number_in(term.word) > 1


def _is_small_talk(place: _Place) -> bool:
    stretch, shape = place.stretch, place.stretch.shape
    is_unread, has_colour = bool(stretch.limits), any(term.role is Role.COLOUR for term in stretch.terms)
    is_an_aim = place.leads_to_so and not stretch.has_edit and (is_unread or not has_colour)
    if is_an_aim and stretch.kind is not Kind.STATEMENT:  # what the edits are to add up to
        return not (place.is_taken_up or STYLE in stretch.limits)
    if stretch.kind is Kind.LIKENESS:
        return _is_illustration(place)
    if stretch.kind is Kind.EFFECT:
        return place.follows_an_edit and _is_vague(stretch, "expression", "age")
    if stretch.kind is Kind.REQUEST:
        return False
    if stretch.has_edit:  # "for a monkey costume"; "because my chin is weak"
        is_of_a_part = "MOD" not in shape and not any(term.sense.kind for term in stretch.features)
        is_a_remark = frames.GIVEN.match(shape) or (place.follows_an_edit and frames.PERSONAL.match(shape))
        return bool(is_of_a_part and is_a_remark) or (stretch.kind is Kind.REASON and "OCCASION" in shape)
    if stretch.kind is Kind.FRAGMENT:
        adds_to_an_edit = place.follows_an_edit and any(map(_could_add_to_an_edit, stretch.terms))
        is_an_item = frames.BARE_PHRASE.match(shape) and place.is_listed
        return is_unread and not (is_an_item or has_colour or adds_to_an_edit or "SEEN" in shape)
    is_exchanged = shape.startswith("for ") and any(term.mode is Mode.REPLACE for term in place.before[-1].terms)
    return not (is_exchanged or (has_colour and not is_unread) or (is_unread and place.is_taken_up))


def _background(place: _Place) -> Mode | None:
    """In what way a stretch speaks of the photo as it is, if it does."""
    stretch, shape = place.stretch, place.stretch.shape
    is_given, is_asked = frames.GIVEN.match(shape), any(each.kind is Kind.REQUEST for each in place.after)
    is_remark = stretch.kind is Kind.STATEMENT or place.leads_to_so
    is_remark |= stretch.kind is Kind.FRAGMENT and bool(frames.OWNED.search(shape))
    otherwise = Mode.CONTRAST if is_remark and is_asked and stretch.has_edit and "OTHER" in shape else None
    if not (stretch.kind is Kind.STATEMENT or is_given) or not ("THING" in shape or "MOD" in shape):
        return otherwise
    if frames.DISLIKE.search(shape):
        return Mode.DISLIKE
    if frames.LONGING.search(shape) or (frames.LACKING.match(shape) and place.is_in_a_request):
        return Mode.CONTRAST
    if not frames.DESCRIPTION.search(shape) or frames.SUPPOSING.search(shape):
        return otherwise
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
            end = max(at for at, term in stretch.placed if term.is_feature or term.role in MODIFIERS or at <= start)
            return [_BREAK, *(term for at, term in stretch.placed if start <= at <= end)]
    if (mode := _background(place)) and not (stretch.has_edit and _is_small_talk(place)):
        is_loose = mode is not Mode.DISLIKE and place.follows_an_edit and not (stretch.has_edit or stretch.limits)
        return stretch.terms if is_loose else _as_background(stretch, mode)  # "lipstick, I usually wear plum"
    if _is_small_talk(place):
        return [_BREAK] if stretch.kind in (Kind.STATEMENT, Kind.FRAGMENT, Kind.REQUEST) else []
    return stretch.terms


def without_asides(terms: list[Term], may_be_a_child: bool) -> list[Term]:
    """Unless the person `may_be_a_child`, small talk may speak of the writer's children and childhood."""
    stretches = stretches_of(terms)
    places = (_Place(stretch, stretches[:index], stretches[index + 1 :]) for index, stretch in enumerate(stretches))
    is_demanding = frames.DEMAND.search("".join(stretch.shape for stretch in stretches))
    asked = (term for place in places for term in _asked(place, may_be_a_child))
    return [term for term in asked if is_demanding or term.limit is not IMPRESSION]
