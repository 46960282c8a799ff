"""What each mention is there for: to add, to remove, to keep, or only to say where."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from nerf_diffusion.prompts.claims import Claim, claims_of, senses_of
from nerf_diffusion.prompts.correction import is_corrected
from nerf_diffusion.prompts.look import KINDS, NO_MOUSTACHE, NONE
from nerf_diffusion.prompts.mentions import Mention
from nerf_diffusion.prompts.terms import BACKGROUND, HAIR_SLOTS, MAKE_UP_SLOTS, Mode, Rank, Role, UnreadableError

_SLOTS = {"hair": HAIR_SLOTS, "make-up": MAKE_UP_SLOTS, "lenses": ("glasses",)}
# A part that is only named must be the place of some edit, as in "freckles on my nose".
_PLACE_OF = {
    "hair": HAIR_SLOTS,
    "haircut": ("haircut", "hair texture", "fringe", "updo"),
    "head": (*HAIR_SLOTS, "hat", "face"),
    "on the head": (*HAIR_SLOTS, "hat"),
    "ears": ("earrings",),
    "nose": ("freckles", "glasses"),
    "mouth": ("lips", "facial hair", "expression"),
    "chin": ("facial hair",),
    "blush": ("blush", "freckles"),
    "eyes": ("eyes", "liner", "eyeshadow", "glasses"),
    "eyeshadow": ("eyeshadow", "liner"),
    "expression": ("expression", "blink"),
    "skin": ("skin", "freckles", "age"),
}
_ALTERING = frozenset(
    "change fix cover alter adjust modify edit update touch retouch dye colour recolour cut chop take style tie".split()
)
_ALTERABLE = ("facial hair", "fringe", "updo", "glasses", "hat", "earrings", "lips", "make-up")
_SHED = ("facial hair", "fringe", "glasses", "hat")  # to be tired of one is to want it gone
_UNDONE_BY = dict.fromkeys(("smile", "grin", "laugh"), "neutral") | dict.fromkeys(("curly", "wavy"), "straight")
_WITHIN = {"beard": ("moustache", "goatee", "stubble"), "goatee": ("moustache",)}


@dataclass
class Intents:
    claims: list[Claim] = field(default_factory=list)
    make_up: list[Claim] = field(default_factory=list)  # stands only where nothing else is said of the slot
    kept: dict[str, str | None] = field(default_factory=dict)  # the words, where an edit would contradict them
    needs: list[tuple[tuple[str, ...], str]] = field(default_factory=list)  # an edit in a slot, or else why not


def _keep(mention: Mention, intents: Intents, problems: list[str]) -> None:
    slot = mention.sense.slot
    if mention.modifiers and slot == "person":
        raise UnreadableError(f"{mention} does not say which thing it is for")
    if mention.modifiers and slot == "hair":
        intents.kept |= {sense.slot: str(mention) for sense in senses_of(mention, mention.modifiers, problems)}
    elif slot in _SLOTS:
        intents.kept |= {each: intents.kept.get(each) for each in _SLOTS[slot]}
    elif mention.mode is Mode.SPARE and mention.modifiers and not mention.owner:
        raise UnreadableError(f"not {mention} does not say what it should be")
    elif slot in KINDS or slot == "head":
        intents.kept["haircut" if slot == "head" else slot] = str(mention)


def _remove(mention: Mention, intents: Intents, has_make_up: bool) -> None:
    sense, said = mention.sense, str(mention)
    slot, kind = sense.slot, NONE
    if (slot == "hair" or not mention.thing) and [term.word for term in mention.modifiers] in (["grey"], ["white"]):
        intents.kept["hair colour"] = said
        intents.needs.append((("age",), f"{said} cannot be removed: name the colour that the hair should be"))
        return
    is_shaved = any("shav" in word for word in mention.led_by(Role.MODE))
    is_of_a_quality = mention.before and (not mention.owner or (slot == "hair" and not is_shaved))  # "my long hair"
    is_restyled = (slot, mention.mode) == ("hair", Mode.REPLACE)  # "switch up my hair"
    if mention.after or is_of_a_quality or is_restyled or sense.kind == NONE or not mention.thing:
        raise UnreadableError(f"taking away {said} does not say what it should be")
    if slot == "hair" or (slot == "head" and is_shaved):
        slot, kind = "haircut", "bald"
    elif sense.kind in _UNDONE_BY:
        kind = _UNDONE_BY[sense.kind]
    elif sense.variant or not (NONE in KINDS.get(slot, ()) or (has_make_up and slot in MAKE_UP_SLOTS)):
        raise UnreadableError(f"{said} cannot be removed")
    intents.claims.append(Claim(slot, "kind", kind, Rank.SAID, f"'no {said[1:]}"))


def _is_left_open(mention: Mention) -> bool:
    """In "cover my grey hair", grey is how the hair is now, and nothing says how it should be."""
    lead = [word for word in mention.led_by(*Role) if word not in ("up", "of")]
    if not mention.owner or mention.after or lead[-1:] != [mention.owner] or mention.sense.slot in ("age", "person"):
        return False
    verb = "".join(lead[-2:-1])
    is_described = bool(mention.before or mention.sense.kind)
    if (verb, mention.owner) == ("take", "the") and mention.before:  # "I'll take the round glasses"
        return False
    return verb in _ALTERING and (is_described or mention.sense.slot in _ALTERABLE or verb == "colour")


def _add(mention: Mention, intents: Intents, problems: list[str]) -> None:
    if mention.thing is None:
        raise UnreadableError(f"{mention} does not say which thing it is for")
    if _is_left_open(mention):
        raise UnreadableError(f"{mention} needs a word for how it should change")
    claims = claims_of(mention, problems)
    (intents.make_up if mention.sense.slot == "make-up" else intents.claims).extend(claims)
    if not claims and (slot := mention.sense.slot) != "person":
        cause = "is not a place for this" if mention.led_by(Role.LINK) or slot == "on the head" else "names no edit"
        cause = "cannot be changed" if slot == "scene" else cause
        intents.needs.append((_PLACE_OF.get(slot, (slot,)), f"{mention} {cause}"))


def _leave_unanswered(mention: Mention, intents: Intents) -> None:
    """Of a remark about the photo, where no request says what should be there instead."""
    if mention.mode is Mode.DISLIKE and mention.sense.slot in _SHED and not mention.modifiers:
        _remove(mention, intents, has_make_up=False)
    elif mention.mode is Mode.DISLIKE:
        raise UnreadableError(f"{mention} is disliked or too much: say what it should be")
    elif mention.mode is Mode.CONTRAST:
        raise UnreadableError(f"{mention} seems to describe the photo: say only what should change")


def _slots_of(mention: Mention) -> set[str]:
    return {sense.slot for sense in (mention.sense, *senses_of(mention, mention.modifiers, []))} & KINDS.keys()


def _gives_way(mention: Mention, following: Mention | None, additions: list[Mention]) -> bool:
    """Whether it only says what the photo has, where another mention says what is to be there instead."""
    if mention.mode is Mode.ADD:
        turns = following and following.led_by(Role.LINK) and not following.led_by(Role.JOINT, Role.VERB)
        turns = turns and following and following.sense.topic == mention.sense.topic and not following.owner
        is_left = all(term.word in ("trim", "shorten", "grow") for term in mention.after)  # "trim my beard to stubble"
        return bool(turns and (mention.owner or "from" in mention.led_by(Role.LINK)) and is_left)
    if mention.mode is Mode.REMOVE and mention.sense.slot == "hair" and mention.owner and mention.before:
        return any(_slots_of(mention) & _slots_of(each) for each in additions)  # "lose my long hair, give me a bob"
    if mention.mode in (Mode.REMOVE, Mode.REPLACE, Mode.SPARE) and is_corrected(mention, additions):
        return True
    if mention.mode in (*BACKGROUND, Mode.REPLACE):
        return bool(additions) and not mention.after
    others = [each.sense for each in additions if each.sense.slot == mention.sense.slot]
    if mention.mode is Mode.SPARE and mention.led_by(Role.ARTICLE):  # "don't add a beard, just a moustache"
        return bool(others) and mention.sense not in others
    if mention.mode is not Mode.REMOVE or not others or mention.sense.slot not in (*_SHED, "brows", "expression"):
        return False
    if any(mention.sense.kind in _WITHIN.get(each.kind or "", ()) for each in others):
        return False
    is_the_usual = replace(mention.sense, rank=Rank.USUAL) in others  # "a hat, but not a fedora"
    return bool(mention.owner) or not (mention.sense in others or is_the_usual)


def _without_moustache(mentions: list[Mention], intents: Intents) -> list[Mention]:
    """The moustache can go alone, or be left out of a new beard. Returns the mentions that are left."""
    shaved = [each for each in mentions if (each.mode, each.sense.kind) == (Mode.REMOVE, "moustache")]
    others = [each for each in mentions if each.sense.slot == "facial hair" and each not in shaved]
    if not shaved or any(each.mode is Mode.REMOVE or each.sense.kind in (NONE, "moustache") for each in others):
        return mentions
    added = [each for each in others if each.mode is Mode.ADD]
    values = {"variant": NO_MOUSTACHE} if added else {"kind": NONE, "variant": "moustache"}
    intents.claims += [Claim("facial hair", *value, Rank.SAID, repr(NO_MOUSTACHE)) for value in values.items()]
    return [each for each in mentions if each.sense.slot != "facial hair" or each in added]


def intents_of(mentions: list[Mention], problems: list[str]) -> Intents:
    mentions = _without_moustache(mentions, intents := Intents())
    shaved = {each.sense.kind for each in mentions if each.mode is Mode.REMOVE}
    additions: dict[str, list[Mention]] = defaultdict(list)
    for mention in mentions:
        remains = any(mention.sense.kind in _WITHIN.get(kind or "", ()) for kind in shaved)
        if mention.mode in (Mode.KEEP, Mode.SPARE) and remains:  # "shave my beard but leave the moustache"
            mention.mode = Mode.ADD
        if mention.mode is Mode.KEEP and mention.after and mention.thing:  # "keep my brows black"
            if mention.sense.slot in KINDS and not mention.sense.kind:
                intents.kept[mention.sense.slot] = None
            mention.mode = Mode.ADD
        if mention.mode is Mode.REPLACE and mention.after and mention.thing and not mention.is_instead:
            mention.mode = Mode.ADD  # "switch my hair to red"
        if mention.mode is Mode.ADD:
            additions[mention.sense.topic].append(mention)

    parts = sum(bool(additions[slot]) for slot in MAKE_UP_SLOTS)
    answered = {each.sense.topic for each in mentions if each.mode is Mode.REMOVE} | ({"make-up"} if parts else set())
    for mention, following in zip_longest(mentions, mentions[1:]):
        try:
            if _gives_way(mention, following, additions[mention.sense.topic]):
                continue
            if mention.name == "makeup" and mention.mode is Mode.ADD and not mention.modifiers and parts > 1:
                continue  # "makeup with red lips and eyeliner" lists all of it
            if mention.mode is Mode.ADD:
                _add(mention, intents, problems)
            elif mention.mode in (Mode.REMOVE, Mode.REPLACE):
                _remove(mention, intents, bool(parts or additions["make-up"]))
            elif mention.mode in BACKGROUND:
                if mention.sense.topic not in answered:
                    _leave_unanswered(mention, intents)
            else:
                _keep(mention, intents, problems)
        except UnreadableError as error:
            problems.append(str(error))
    spoken_for = {claim.slot for claim in intents.claims} | intents.kept.keys()
    intents.claims += [claim for claim in intents.make_up if claim.slot not in spoken_for]
    return intents
