"""Match a prompt's terms against `frames`: find who is meant, and where each request, statement or reason begins."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from nerf_diffusion.prompts import frames
from nerf_diffusion.prompts.ages import YOUNGEST, number_in
from nerf_diffusion.prompts.fillers import ADVERBS
from nerf_diffusion.prompts.frames import Kind
from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.limits import CHILDREN, FEATURES, HAIRSTYLE, IMPRESSION, MINOR, OCCASION, SEEN
from nerf_diffusion.prompts.qualities import of_hair
from nerf_diffusion.prompts.terms import MODIFIERS, Limit, Role, Term, listed
from nerf_diffusion.prompts.things import COMPLEXIONS, PEOPLE

_ADVERBS, _PEOPLE = frozenset(listed(ADVERBS)), frozenset(listed(PEOPLE))
_PERSON = LEXICON["person"]
_STAND_INS = {MINOR: "YOUTH ", OCCASION: "OCCASION ", IMPRESSION: "IMPRESSION "}


def _token(term: Term) -> str:
    """How a term stands in the patterns of `frames`."""
    if term.role is Role.THING:
        if term.sense.kind == "aged" and term.word.startswith(("is ", "was ", "turn")):
            return "is THING "
        return "THING " if term.is_feature else "PERSON " if term.word in _PEOPLE else "PICTURE "
    if term.role is Role.DEGREE or term.word in _ADVERBS:
        return ""
    if term.limit is MINOR and term.word.removesuffix("s").endswith(CHILDREN):
        return "CHILD "
    if term.word in frames.WORDS or not (term.is_unread or term.role in MODIFIERS):
        return f"{term.word} "
    if 0 < number_in(term.word) < YOUNGEST:
        return "NUMBER "
    return "SEEN " if term.limit in SEEN else _STAND_INS.get(term.limit, "OTHER ") if term.is_unread else "MOD "


@dataclass
class Stretch:
    kind: Kind
    terms: list[Term] = field(default_factory=list)

    @property
    def shape(self) -> str:
        return "".join(map(_token, self.terms))

    @property
    def placed(self) -> Iterator[tuple[int, Term]]:
        """Each term, with where it starts in the shape."""
        return zip(accumulate((len(_token(term)) for term in self.terms), initial=0), self.terms, strict=False)

    @property
    def features(self) -> list[Term]:
        return [term for term in self.terms if term.is_feature]

    @property
    def limits(self) -> set[Limit]:
        return {term.limit for term in self.terms if term.is_unread}

    @property
    def has_edit(self) -> bool:
        return any(term.is_feature or term.word in COMPLEXIONS for term in self.terms) or of_hair(self.terms)

    @property
    def is_empty(self) -> bool:
        return all(term.role is Role.JOINT or not _token(term) for term in self.terms)

    def runs_on_into(self, kind: Kind, is_order: bool) -> bool:
        """As in "a photo where I am riding", "because I want a change" and "I refuse to wear glasses"."""
        if kind is Kind.STATEMENT:
            return self.kind is Kind.REQUEST and not self.has_edit
        is_open = self.kind not in (Kind.FRAGMENT, Kind.STATEMENT) or bool(frames.NEGATED.search(self.shape))
        return kind is Kind.REQUEST and is_open and not is_order


def _cut(terms: list[Term]) -> Iterator[Stretch]:
    whole, stretch = Stretch(Kind.FRAGMENT, terms), Stretch(Kind.FRAGMENT)
    shape, opener_end = whole.shape, 0
    for start, term in whole.placed:
        if _token(term) and start >= opener_end:
            openings = ((kind, found.end()) for kind, frame in frames.OPENERS if (found := frame.match(shape, start)))
            kind, opener_end = next(openings, (Kind.FRAGMENT, start))
            is_opened = opener_end > start or (term.role is Role.JOINT and not stretch.is_empty)
            if is_opened and not stretch.runs_on_into(kind, bool(frames.ORDER.match(shape, start))):
                yield stretch
                stretch = Stretch(kind)
        stretch.terms.append(term)
    yield stretch


def stretches_of(terms: list[Term]) -> list[Stretch]:
    """A description takes in the rest of its list: "I have long, dark hair, a beard and glasses"."""
    stretches: list[Stretch] = []
    items: list[Stretch] = []
    for stretch in _cut(terms):
        last = stretches[-1] if stretches and stretches[-1].kind is Kind.STATEMENT else None
        is_more_news = last and not (stretch.has_edit or "SEEN" in stretch.shape or last.shape.endswith("THING "))
        if last and (frames.SAME_SUBJECT.match(stretch.shape) or (is_more_news and stretch.shape.startswith("with "))):
            stretch.kind = Kind.STATEMENT
        items.append(stretch)
        is_open = last and (last.has_edit or last.shape.endswith("MOD ")) and frames.DESCRIPTION.search(last.shape)
        if not (last and is_open and frames.LIST_ITEM.match(stretch.shape)):
            stretches += items
            items = []
        elif stretch.shape.lstrip(", ").startswith(("and ", "with ")) or not last.has_edit:
            last.terms += [term for item in items for term in item.terms]
            items = []
    return stretches + items


def without_pointers(terms: list[Term]) -> list[Term]:
    """So "give the old captain a cap" asks only for a cap, and "trim my patchy beard" for a shorter beard."""
    whole = Stretch(Kind.FRAGMENT, terms)
    people = [range(*found.span(found.lastgroup or 0)) for found in frames.WHOM.finditer(whole.shape)]
    descriptions = [range(*found.span("description")) for found in frames.OWN_THING.finditer(whole.shape)]
    kept: list[Term] = []
    for start, term in whole.placed:
        describes = term.role is Role.UNKNOWN or term.limit is IMPRESSION or term.limit.cause == HAIRSTYLE
        if any(start in span for span in people) and term.limit not in FEATURES:
            kept += [] if kept[-1:] == [_PERSON] else [_PERSON]
        elif not (describes and any(start in span for span in descriptions)):
            kept.append(term)
    return kept
