"""Group the terms of each clause round the things that it mentions."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from nerf_diffusion.prompts.terms import BACKGROUND, MODIFIERS, Mode, Role, Sense, Term

STATES = ("age", "expression", "person")  # said of the whole person, so they take no colour
_COLOURABLE = ("hair", "facial hair", "brows", "glasses", "hat", "earrings", "lips", "eyes", "eyeshadow", "clothes")
_EXCHANGES = ("shave", "swap", "switch", "trade")
_OPENERS = (Role.OWNER, Role.ARTICLE, Role.LINK, Role.MODE)


@dataclass
class Mention:
    """One thing and all that is said of it: in "make my long hair blue", long comes before and blue after."""

    thing: Term | None = None
    before: list[Term] = field(default_factory=list)
    after: list[Term] = field(default_factory=list)
    lead: list[Term] = field(default_factory=list)  # the small words since the last mention
    mode: Mode = Mode.ADD
    owner: str | None = None

    @property
    def sense(self) -> Sense:
        return self.thing.sense if self.thing else Sense("person")

    @property
    def name(self) -> str:
        return self.thing.word if self.thing else ""

    @property
    def modifiers(self) -> list[Term]:
        return self.before + self.after

    @property
    def colours(self) -> list[Term]:
        return [term for term in self.after or self.before if term.role in (Role.COLOUR, Role.TONE)]

    @property
    def runs_on(self) -> bool:
        """Whether it is the next item of a list, and not a new request."""
        joints = self.led_by(Role.JOINT)
        return bool(joints) and "." not in joints and not self.led_by(Role.VERB, Role.MODE, Role.PRONOUN)

    @property
    def refers_back(self) -> bool:
        """For one with no thing: "dye it blue", "keep those"."""
        return bool(self.led_by(Role.PRONOUN) or {"those", "these"}.intersection(self.led_by(Role.OWNER)))

    @property
    def is_instead(self) -> bool:
        """Whether it comes after "instead of" or "rather than"."""
        return any(word.endswith((" of", " than")) for word in self.led_by(Role.MODE))

    @property
    def is_open(self) -> bool:
        """Whether it waits for a colour from its neighbour."""
        waits = self.sense.kind is None or (self.owner is not None and self.sense.topic in _COLOURABLE)
        return waits and self.mode is Mode.ADD and not self.modifiers and self.sense.slot not in STATES

    def led_by(self, *roles: Role) -> list[str]:
        return [term.word for term in self.lead if term.role in roles]

    def __str__(self) -> str:
        terms = [*self.before, *filter(None, [self.thing]), *self.after] or self.lead
        return repr(" ".join(term.word for term in terms if term.role is not Role.JOINT)[:60])


def _clauses(terms: list[Term]) -> Iterator[list[Term]]:
    """Each starts with the joints before it. A verb or a mode starts one too, once something has been said."""
    clause: list[Term] = []
    named = opened = False
    for term in terms:
        if (term.role is Role.JOINT and (named or opened)) or (term.role in (Role.VERB, Role.MODE) and named):
            yield clause
            clause, named, opened = [], False, False
        clause.append(term)
        named |= term.role in (Role.THING, *MODIFIERS)
        opened |= term.role in (Role.MODE, Role.LATE_MODE)
        if term.role is Role.LATE_MODE and named:
            yield clause
            clause, named, opened = [], False, False
    yield clause


def _modifiers(terms: list[Term]) -> list[Term]:
    """Less those that say how the thing is now, as in "from brown to blonde"."""
    words = ["to" if term.word == "into" else term.word for term in terms]
    if "from" in words and "to" in words[words.index("from") :]:
        terms = terms[: words.index("from")] + terms[words.index("to", words.index("from")) :]
    return [term for term in terms if term.role in MODIFIERS]


def _opened(thing: Term | None, lead: list[Term], problems: list[str]) -> Mention:
    mention = Mention(thing, lead=[term for term in lead if term.role not in MODIFIERS])
    modes = [term for term in lead if term.role is Role.MODE]
    if len({term.mode for term in modes}) > 1 or sum(term.mode is Mode.REMOVE for term in modes) > 1:
        problems.append(f"{' '.join(term.word for term in modes)[:40]!r} could mean several things")
    mention.mode = modes[0].mode if modes else Mode.ADD
    words = [term.word for term in lead]
    if modes and modes[0].word in _EXCHANGES and {"to", "into", "down to", "for"} & {*words[lead.index(modes[0]) :]}:
        mention.mode = Mode.ADD  # "switch to a goatee"
    determiners = [term for term in lead if term.role in (Role.OWNER, Role.ARTICLE)]
    if determiners and determiners[-1].role is Role.OWNER:
        mention.owner = determiners[-1].word
    if mention.mode in BACKGROUND or "same" in words:
        mention.owner = "my"
    return mention


def _close(mention: Mention, trail: list[Term]) -> None:
    mention.after += _modifiers(trail)
    for term in trail:
        if term.role is Role.LATE_MODE:
            mention.mode = Mode.SPARE if mention.mode is Mode.SPARE else term.mode


def _awaits(mention: Mention, following: Term) -> bool:
    """Whether the words up to the next thing are this one's, as in "hair blue eyes green"."""
    unfinished = mention.sense.kind is None or mention.owner is not None
    other = following.sense.topic != mention.sense.topic
    return unfinished and other and not mention.modifiers and mention.sense.slot not in STATES


def _in_clause(clause: list[Term], problems: list[str]) -> list[Mention]:
    found: list[Mention] = []
    gap: list[Term] = []
    for term in clause:
        if term.role is not Role.THING:
            gap.append(term)
            continue
        openers = [index for index, each in enumerate(gap) if each.role in _OPENERS]
        cut = openers[-1] if openers else len(gap) if found and _awaits(found[-1], term) else 0
        mention = _opened(term, gap, problems)
        mention.before = _modifiers(gap[cut:])
        if not found and term.sense.slot == "person" and {"on", "for"} & {each.word for each in gap[:cut][-1:]}:
            found.append(_opened(None, gap[:cut], problems))  # "try blonde on my wife"
        if found:
            _close(found[-1], gap[:cut])
        else:
            _close(mention, gap[:cut])  # "lighten my hair"
        is_compound = found and not openers and not mention.before and term.sense.slot not in STATES
        if is_compound and found[-1].mode is not Mode.ADD:
            mention.mode, mention.owner = found[-1].mode, found[-1].owner  # "no hoop earrings"
        found.append(mention)
        gap = []
    if not found:
        found.append(_opened(None, gap, problems))
    _close(found[-1], gap)
    return found


def mentions_in(terms: list[Term], problems: list[str]) -> list[Mention]:
    found = (mention for clause in _clauses(terms) for mention in _in_clause(clause, problems))
    return [each for each in found if each.thing or each.after or each.mode is not Mode.ADD]
