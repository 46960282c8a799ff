"""What one mention claims for the fields of a look's edits."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from nerf_diffusion.prompts.colours import AMOUNTS, TONES, colour_of
from nerf_diffusion.prompts.grammar import ADVERBS
from nerf_diffusion.prompts.look import KINDS, OWN, SHADES, SLIGHTLY, VERY, Colour
from nerf_diffusion.prompts.mentions import STATES, Mention
from nerf_diffusion.prompts.qualities import of_hair
from nerf_diffusion.prompts.terms import Rank, Role, Sense, Term, UnreadableError, listed
from nerf_diffusion.prompts.things import GARMENTS, MAKE_UP

# The kind that a colour alone asks for.
_COLOURED = {
    **{"hair colour": "dyed", "brows": OWN, "lips": "lipstick", "eyeshadow": "eyeshadow", "blush": "blush"},
    **{"skin": "stained", "eyes": "coloured", "clothes": "coloured"},
}
_SIZED = ("facial hair", "glasses", "hat", "earrings")  # their strength is a size, and the person may have their own
_SHADING = (Role.TONE, Role.COLOUR)  # in the order that they are said
_TOWARDS = ("lighten", "darken", *SHADES)
_ONLY_HAIR = ("blonde", "brunette")
_COMPLEXIONS = frozenset("black white brown yellow olive ebony raven jet caramel chocolate coffee mocha beige".split())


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
        follows = last is None or (last in _SHADING and term.role in _SHADING[_SHADING.index(last) :])
        if not follows or term.role is Role.JOINT or (last and phrases[-1].words[-1].word.endswith(_ONLY_HAIR)):
            phrases.append(_Phrase())
        if term.role is not Role.JOINT:
            (phrases[-1].degrees if term.role is Role.DEGREE else phrases[-1].words).append(term)
    return [phrase for phrase in phrases if phrase.words or phrase.degrees]


def _colour(phrase: _Phrase, thing: Sense, name: str) -> Sense:
    words, degrees = str(phrase), phrase.degrees
    if degrees and degrees[-1].word in ADVERBS and words.split()[0] in TONES:
        amount = next(word for word, strength in AMOUNTS.items() if strength == degrees[-1].strength)
        words, degrees = f"{amount} {words}", [term for term in degrees if term.word not in ADVERBS]
    strength = _Phrase(degrees).strength
    if thing.slot == "teeth" and phrase.words[-1].word == "white":
        return Sense("teeth", "whiter", strength=strength)
    if thing.slot == "skin" and words == "fair":
        return Sense("skin", "pale", strength=strength)
    if thing.slot == "skin" and (thing.kind or words.split()[-1] in _COMPLEXIONS):
        raise UnreadableError(f"{words!r} skin is not an edit: it can be tanned, paler, or a colour such as blue")
    if thing.slot == "fringe":
        raise UnreadableError(f"a fringe cannot be {words!r} on its own: colour all the hair")
    if thing.slot in _SIZED and any(term.word in ADVERBS for term in degrees):
        raise UnreadableError(f"the {thing.slot} cannot be partly {words!r}")
    sense = _placed(Sense(thing.topic, colour=words, strength=strength))
    if sense.slot not in ("liner", *_SIZED, *_COLOURED) or colour_of(words, sense.slot) is None:
        raise UnreadableError(f"{words[:40]!r} cannot be said of {name!r}")
    return sense


def _quality(phrase: _Phrase, thing: Sense, name: str) -> Sense:
    senses = phrase.words[0].senses if len(phrase.words) == 1 else {}
    sense = senses.get(thing.slot) or senses.get(thing.topic)
    if sense is None or (thing.slot == "skin" and not thing.kind and not sense.kind and str(phrase) != "natural"):
        raise UnreadableError(f"{str(phrase)!r} cannot be said of {name!r}")
    if (thing.slot, sense.slot) == ("fringe", "haircut"):
        raise UnreadableError(f"a fringe has one length, and cannot be {str(phrase)!r}")
    if phrase.strength is None or sense.strength == SLIGHTLY:
        return sense
    return replace(sense, strength=1.0 if (sense.strength, phrase.strength) == (VERY, SLIGHTLY) else phrase.strength)


def _said_of(phrase: _Phrase, mention: Mention) -> Sense:
    """The mention's thing, unless the phrase is about the hair: "a smiling blonde", "a blue-eyed blonde"."""
    says_more = mention.sense.kind or len(mention.modifiers) > len(phrase.words)
    is_hair = mention.sense.slot in STATES and of_hair(phrase.words)
    is_hair |= bool(mention.sense.slot in ("eyes", "skin") and says_more and str(phrase).endswith(_ONLY_HAIR))
    return Sense("hair") if is_hair else mention.sense


def senses_of(mention: Mention, terms: list[Term], problems: list[str]) -> list[Sense]:
    """What some of a mention's modifiers ask for."""
    phrases = _phrases(terms)
    tinting = [str(phrase) in ("tint", "tinted") for phrase in phrases]
    senses: list[Sense] = []
    is_tinting = False
    for phrase, is_tint, tint_follows in zip_longest(phrases, tinting, tinting[1:]):
        thing = _said_of(phrase, mention)
        try:
            if not phrase.words:
                graded = senses[-1] if senses and (senses[-1].kind or not thing.kind) else thing
                senses.append(_placed(Sense(graded.slot, strength=phrase.strength)))
            elif not phrase.is_colour:
                senses.append(_placed(_quality(phrase, thing, mention.name)))
            else:
                senses.append(_colour(phrase, Sense("lenses") if tint_follows or is_tinting else thing, mention.name))
        except UnreadableError as error:
            problems.append(str(error))
        is_tinting = is_tint and terms is mention.after  # "tint my glasses blue", but "tinted gold glasses"
    return senses


def _placed(sense: Sense) -> Sense:
    """In a slot of the look."""
    if sense.slot == "lenses":
        return replace(sense, slot="glasses", colour=None, tint=sense.colour)
    return replace(sense, slot="hair colour") if sense.slot == "hair" else sense


def _claims(sense: Sense, said: str, rank: Rank | None = None) -> Iterator[Claim]:
    """`rank` is that of all but the kind, where it is not the sense's own."""
    if sense.kind:
        yield Claim(sense.slot, "kind", sense.kind, sense.rank, said)
    elif (sense.colour or sense.variant) and sense.slot in _COLOURED:
        kind = _COLOURED[sense.slot]
        yield Claim(sense.slot, "kind", kind, Rank.EXISTING if kind == OWN else Rank.SAID, said)
    for name, words in (("colour", sense.colour), ("tint", sense.tint)):
        if colour := words and colour_of(words, sense.slot):
            yield Claim(sense.slot, name, colour, rank or sense.rank, said)
    for name, amount in (("strength", sense.strength), ("years", sense.years), ("variant", sense.variant)):
        if amount is not None:
            yield Claim(sense.slot, name, amount, Rank.SAID if name == "years" else rank or sense.rank, said)


def _make_up(mention: Mention, senses: list[Sense]) -> list[Claim]:
    by_strength = {SLIGHTLY: "natural", VERY: "glam"}
    named = {sense.kind for sense in senses if sense.kind}
    kinds = named or {by_strength[sense.strength] for sense in senses if sense.strength in by_strength}
    if len(kinds) > 1:
        raise UnreadableError(f"{mention} names several kinds of make-up")
    parts = MAKE_UP[kinds.pop() if kinds else mention.sense.kind or "everyday"]
    return [claim for part in parts for claim in _claims(part, str(mention))]


def claims_of(mention: Mention, problems: list[str]) -> list[Claim]:
    """Of a mention that adds something. In "make my long hair blue", long describes the photo and claims nothing."""
    thing, name = mention.sense, mention.name
    is_one_breath = all(term.role is not Role.JOINT for term in mention.after)
    is_theirs = mention.owner == "my" or (mention.owner and is_one_breath)
    describes = is_theirs and any(term.role is not Role.DEGREE for term in mention.after) and thing.slot not in STATES
    senses = senses_of(mention, [] if describes else mention.before, problems)
    graded = senses[-1].slot if senses and not thing.kind else None
    later = senses_of(mention, mention.after, problems)
    if graded and all(term.role in (Role.DEGREE, Role.JOINT) for term in mention.after):
        later = [replace(sense, slot=graded) for sense in later]  # "shorter hair, just a bit"
    senses += later
    if len(senses) > 1 and senses[-1].colour and mention.modifiers[0].word in _TOWARDS:
        senses = senses[1:]  # "lighten my hair to blonde"
    if thing.slot == "make-up":
        return _make_up(mention, senses)
    if name in listed(GARMENTS) and not mention.owner and (mention.led_by(Role.ARTICLE, Role.LINK) or name == "suit"):
        raise UnreadableError(f"a {name} cannot be put on, but clothes can change colour: 'make my clothes navy'")
    shades = [sense for sense in senses if sense.variant in SHADES]
    is_shaded = shades and sum(term.role is not Role.DEGREE for term in mention.after or mention.before) == 1
    recolours = mention.after and all((sense.colour or sense.tint) and not sense.kind for sense in senses)
    is_own = (mention.owner and recolours) or (is_shaded and (mention.owner or not mention.led_by(Role.ARTICLE)))
    if thing.slot == "lenses" or (is_own and thing.slot in _SIZED):
        thing = Sense(_placed(thing).slot, OWN, rank=Rank.EXISTING)
    elif thing.slot == "facial hair" and any(sense.strength for sense in shades):
        raise UnreadableError(f"{mention} is new, so its strength is its length: name a colour for it")
    elif name == "glasses" and [term.word for term in mention.modifiers] == ["gold"]:
        thing = replace(thing, kind="round", rank=Rank.IMPLIED)
    own = _claims(thing, str(mention), Rank.IMPLIED) if thing.kind or thing.years else ()
    claims = [*own, *(claim for sense in senses for claim in _claims(sense, str(mention)))]
    if thing.kind in KINDS["blink"]:  # spoken of as an expression, but it combines with any other
        return [replace(claim, slot="blink") if claim.slot == thing.slot else claim for claim in claims]
    return claims
