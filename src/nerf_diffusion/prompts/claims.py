"""What one mention claims for the fields of a look's edits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from nerf_diffusion.prompts.colours import AMOUNTS, colour_of
from nerf_diffusion.prompts.grammar import ADVERBS
from nerf_diffusion.prompts.linking import of_hair
from nerf_diffusion.prompts.look import OWN, SLIGHTLY, VERY, Colour
from nerf_diffusion.prompts.mentions import STATES, Mention
from nerf_diffusion.prompts.terms import Rank, Role, Sense, Term, UnreadableError
from nerf_diffusion.prompts.things import GARMENTS, MAKE_UP

# The kind that a colour alone asks for.
_COLOURED = {
    **{"hair colour": "dyed", "brows": OWN, "lips": "lipstick", "eyeshadow": "eyeshadow", "blush": "blush"},
    **{"skin": "stained", "eyes": "coloured", "clothes": "coloured"},
}
_SIZED = ("facial hair", "glasses", "hat", "earrings")  # their strength is a size, and the person may have their own
_COMPLEXIONS = frozenset("black white brown yellow olive ebony caramel chocolate beige".split())


@dataclass(frozen=True)
class Claim:
    slot: str
    name: str  # of a field of `Edit`
    value: str | float | Colour
    rank: Rank
    said: str


@dataclass
class _Phrase:
    """A quality or a colour, with the degrees before it: "very light blue"."""

    degrees: list[Term] = field(default_factory=list)
    words: list[Term] = field(default_factory=list)

    @property
    def strength(self) -> float | None:
        return min((term.strength for term in self.degrees), default=None)

    @property
    def is_colour(self) -> bool:
        return any(term.role is Role.COLOUR for term in self.words)

    def __str__(self) -> str:
        return " ".join(term.word for term in self.words or self.degrees)


def _phrases(terms: list[Term]) -> list[_Phrase]:
    phrases = [_Phrase()]
    for term in terms:
        last = phrases[-1].words[-1].role if phrases[-1].words else None
        follows = last is None or (last, term.role) in (
            (Role.TONE, Role.TONE),
            (Role.TONE, Role.COLOUR),
            (Role.COLOUR, Role.COLOUR),
        )
        if not follows or term.role is Role.JOINT:
            phrases.append(_Phrase())
        if term.role is not Role.JOINT:
            (phrases[-1].degrees if term.role is Role.DEGREE else phrases[-1].words).append(term)
    return [phrase for phrase in phrases if phrase.words or phrase.degrees]


def _colour(phrase: _Phrase, thing: Sense) -> Sense:
    words, degrees = str(phrase), phrase.degrees
    if degrees and degrees[-1].word in ADVERBS and phrase.words[0].role is Role.TONE:
        amount = next(word for word, strength in AMOUNTS.items() if strength == degrees[-1].strength)
        words, degrees = f"{amount} {words}", [term for term in degrees if term.word not in ADVERBS]
    strength = _Phrase(degrees).strength
    if thing.slot == "teeth" and phrase.words[-1].word == "white":
        return Sense("teeth", "whiter", strength=strength)
    if thing.slot == "skin" and words == "fair":
        return Sense("skin", "pale", strength=strength)
    if thing.slot == "skin" and (thing.kind or phrase.words[-1].word in _COMPLEXIONS):
        raise UnreadableError(
            f"{words!r} skin is not an edit: it can be tanned, paler, or stained a colour such as blue"
        )
    if thing.slot == "fringe":
        raise UnreadableError(f"a fringe cannot be {words!r} on its own: colour all the hair")
    if thing.slot in _SIZED and any(term.word in ADVERBS for term in degrees):
        raise UnreadableError(f"the {thing.slot} cannot be partly {words!r}")
    return Sense(thing.topic, colour=words, strength=strength)


def _quality(phrase: _Phrase, thing: Sense, name: str) -> Sense:
    senses = phrase.words[0].senses if len(phrase.words) == 1 else {}
    sense = senses.get(thing.slot) or senses.get(thing.topic)
    if sense is None or (thing.slot == "skin" and not thing.kind and not sense.kind and str(phrase) != "natural"):
        raise UnreadableError(f"{str(phrase)!r} cannot be said of {name!r}")
    if phrase.strength is None or sense.strength == SLIGHTLY:
        return sense
    return replace(sense, strength=1.0 if (sense.strength, phrase.strength) == (VERY, SLIGHTLY) else phrase.strength)


def senses_of(mention: Mention, terms: list[Term]) -> list[Sense]:
    """What some of a mention's modifiers ask for."""
    thing, name = mention.sense, mention.thing.word if mention.thing else ""
    phrases = _phrases(terms)
    tinting = [str(phrase) in ("tint", "tinted") for phrase in phrases]
    senses: list[Sense] = []
    for index, phrase in enumerate(phrases):
        said_of = Sense("hair") if thing.slot in STATES and of_hair(phrase.words) else thing
        if not phrase.words:
            graded = senses[-1] if senses and (senses[-1].kind or not thing.kind) else thing
            senses.append(Sense(graded.slot, strength=phrase.strength))
        elif not phrase.is_colour:
            senses.append(_quality(phrase, said_of, name))
        elif said_of.slot not in ("hair", "lenses", "liner", "teeth", *_SIZED, *_COLOURED) and said_of.topic != "hair":
            raise UnreadableError(f"{str(phrase)!r} cannot be said of {name!r}")
        elif any(tinting[index + 1 : index + 2]) or (phrase.words[0] in mention.after and any(tinting[:index])):
            senses.append(Sense("lenses", colour=str(phrase)))
        else:
            senses.append(_colour(phrase, said_of))
    return [_placed(sense) for sense in senses]


def _placed(sense: Sense) -> Sense:
    """In a slot of the look."""
    if sense.slot == "lenses":
        return replace(sense, slot="glasses", colour=None, tint=sense.colour)
    return replace(sense, slot="hair colour") if sense.slot == "hair" else sense


def _claims(sense: Sense, said: str, rank: Rank | None = None) -> Iterator[Claim]:
    """`rank` is that of all but the kind, where it is not the sense's own."""
    if sense.kind:
        yield Claim(sense.slot, "kind", sense.kind, sense.rank, said)
    elif sense.colour and sense.slot in _COLOURED:
        kind = _COLOURED[sense.slot]
        yield Claim(sense.slot, "kind", kind, Rank.EXISTING if kind == OWN else Rank.SAID, said)
    elif sense.colour and sense.slot == "teeth":
        raise UnreadableError(f"teeth cannot be {sense.colour!r}")
    for name, words in (("colour", sense.colour), ("tint", sense.tint)):
        if words is not None:
            if (colour := colour_of(words, sense.slot)) is None:
                raise UnreadableError(f"{words[:40]!r} is not a colour for the {sense.slot.removesuffix(' colour')}")
            yield Claim(sense.slot, name, colour, rank or sense.rank, said)
    for name, amount in (("strength", sense.strength), ("years", sense.years)):
        if amount is not None:
            yield Claim(sense.slot, name, amount, Rank.SAID if name == "years" else rank or sense.rank, said)


def _make_up(mention: Mention, senses: list[Sense]) -> list[Claim]:
    by_strength = {SLIGHTLY: "natural", VERY: "glam"}
    named = {sense.kind for sense in senses if sense.kind}
    kinds = named or {by_strength[sense.strength] for sense in senses if sense.strength in by_strength}
    if len(kinds) > 1:
        raise UnreadableError(f"{mention} names several kinds of make-up")
    parts = MAKE_UP[kinds.pop() if kinds else mention.sense.kind or "everyday"]
    return [claim for part in parts for claim in _claims(replace(part, rank=Rank.IMPLIED), str(mention))]


def claims_of(mention: Mention) -> list[Claim]:
    """Of a mention that adds something. In "make my long hair blue", long describes the photo and claims nothing."""
    thing, name = mention.sense, mention.thing.word if mention.thing else ""
    describes = mention.owner == "my" and mention.after and thing.slot not in STATES
    senses = ([] if describes else senses_of(mention, mention.before)) + senses_of(mention, mention.after)
    if thing.slot == "make-up":
        return _make_up(mention, senses)
    if name in GARMENTS.split(", ") and not mention.owner:
        raise UnreadableError(f"a {name} cannot be put on, but clothes can change colour: 'make my clothes navy'")
    recolours = mention.after and all((sense.colour or sense.tint) and not sense.kind for sense in senses)
    if thing.slot == "lenses" or (mention.owner and recolours and thing.slot in _SIZED):
        thing = Sense(_placed(thing).slot, OWN, rank=Rank.EXISTING)
    elif name == "glasses" and [term.word for term in mention.modifiers] == ["gold"]:
        thing = replace(thing, kind="round", rank=Rank.IMPLIED)
    own = _claims(thing, str(mention), Rank.IMPLIED) if thing.kind else ()
    return [*own, *(claim for sense in senses for claim in _claims(sense, str(mention)))]
