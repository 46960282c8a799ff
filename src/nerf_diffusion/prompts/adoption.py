"""Find the thing that words without one are said of: "long, wavy hair", "dye it blue", "take them off"."""

from itertools import zip_longest

from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.mentions import STATES, Mention
from nerf_diffusion.prompts.qualities import of_hair
from nerf_diffusion.prompts.terms import BACKGROUND, Mode, Role

_HAIR_VERBS = frozenset({"dye", "dyed", "cut", "go", "went", "all over"})
_PLACES = ("person", "on the head", "ears", "nose", "chin")
_SEPARATOR = LEXICON[","]


def _adopt_mode(orphan: Mention, last: Mention | None) -> bool:
    """Of "take them off", "shave" and "keep the colour", which name neither a thing nor a quality."""
    words, refers_back = set(orphan.led_by(*Role)), orphan.refers_back
    is_only_named = last and last.mode is Mode.ADD and last.owner and not last.modifiers
    is_meant = refers_back or words & {"without", "off", "gone"}
    if last and is_meant and (is_only_named or last.mode in (*BACKGROUND, orphan.mode)):
        last.mode = orphan.mode
        last.lead += orphan.lead
        return True
    if words & {"shave", "shaved"} and not refers_back:
        orphan.thing = LEXICON["beard"]
    elif orphan.mode in (Mode.KEEP, Mode.SPARE) and words & {"colour", "shade"}:
        orphan.thing = LEXICON["hair colour"]
    return orphan.is_instead


def _is_of_the_hair(orphan: Mention, last: Mention | None, following: Mention | None) -> bool:
    has_quality = any(term.role is not Role.DEGREE for term in orphan.after)
    if of_hair(orphan.after) or (has_quality and _HAIR_VERBS.intersection(orphan.led_by(*Role))):
        return True
    return last is None and following is not None and following.sense.slot == "fringe" and following.runs_on


def _leads_into(orphan: Mention, following: Mention) -> bool:
    is_next = following.runs_on and not following.led_by(Role.ARTICLE, Role.OWNER)
    has_colour = any(term.role is Role.COLOUR for term in following.before)
    if orphan.colours and has_colour and "," in following.led_by(Role.JOINT):
        return False  # "a bob, black, red lipstick"
    if following.thing is None:
        return is_next and following.mode is Mode.ADD and orphan.mode is Mode.ADD
    return is_next and bool(following.before or (following.sense.topic == "hair" and following.sense.kind))


def _corrects(orphan: Mention, last: Mention) -> bool:
    """As "wavy" does in "not curly, just wavy", but not in "not curly or wavy"."""
    is_denied = last.is_instead or bool({"not", "dont", "dont want"}.intersection(last.led_by(Role.MODE)))
    is_turn = set(orphan.led_by(Role.JOINT)) <= {",", ".", "but"} and orphan.mode is Mode.ADD
    return is_denied and is_turn and bool(last.modifiers) and last.sense.slot == "hair"


def _adopt(orphan: Mention, last: Mention | None, following: Mention | None) -> bool:
    """Give the words of a mention with no thing to a neighbour, or else give it the hair."""
    words, refers_back = set(orphan.led_by(*Role)), orphan.refers_back
    qualities = [term for term in orphan.after if term.role is not Role.DEGREE]
    if last and last.sense.slot in STATES and not all(last.sense.slot in term.senses for term in qualities):
        last = None  # "smile, and make it bigger", but not "smile, and make it blonde"
    if orphan.mode is not Mode.ADD and not orphan.after:
        return _adopt_mode(orphan, last)
    is_other_colour = last and "not" in words and last.colours and orphan.colours == orphan.after
    if last and (orphan.is_instead or is_other_colour):  # "brown eyes instead of blue"
        return True
    is_flick = "cat eye" in (term.word for term in orphan.after) and "liner" in orphan.after[-1].senses
    if is_flick and not (last and last.sense.slot == "glasses"):
        orphan.thing = LEXICON["eyeliner"]
        return False
    if last and qualities and _corrects(orphan, last):
        orphan.thing = last.thing
        return False
    is_wanted = orphan.mode in (Mode.ADD, Mode.KEEP, Mode.REPLACE)
    leads_on = following is not None and _leads_into(orphan, following) and bool(qualities)
    if last and last.mode in BACKGROUND:  # "my hair is brown, make it red"
        if is_wanted and (refers_back or (last.sense.topic == "hair" and not leads_on)):
            last.thing = LEXICON["hair"] if last.sense.topic == "hair" and last.sense.slot != "fringe" else last.thing
            last.mode, last.before, last.after = Mode.ADD, [], orphan.after
            return True
        last = None
    plain = orphan.mode is Mode.ADD and not orphan.led_by(Role.VERB) and not words & {"me", "him", *_HAIR_VERBS}
    is_of_the_beard = last and last.sense.slot == "facial hair" and last.led_by(Role.ARTICLE)  # "a beard, ginger"
    is_apposed = is_of_the_beard and orphan.led_by(Role.JOINT) == [","] and not leads_on and orphan.colours
    if last and is_wanted and (refers_back or (plain and (last.after or is_apposed)) or last.is_open):
        last.after += [_SEPARATOR, *orphan.after]
    elif _is_of_the_hair(orphan, last, following):
        orphan.thing = LEXICON["hair"]
        return False
    elif following and leads_on:
        side = following.before or following.after
        side[:0] = [*orphan.after, _SEPARATOR]
        following.lead, following.mode, following.owner = orphan.lead, orphan.mode, orphan.owner
    elif following and not last and "love" in words and following.mode is Mode.ADD and not following.colours:
        following.after += orphan.after  # "I love purple, dye my hair"
    elif last and (plain or (is_wanted and not qualities)):
        last.after += [_SEPARATOR, *orphan.after]
    else:
        return False
    return True


def adopted(mentions: list[Mention]) -> list[Mention]:
    """In a prompt about the hair, what nothing else takes is said of it. So is a length."""
    kept: list[Mention] = []
    is_about_hair = any(each.sense.topic == "hair" for each in mentions)
    for mention, following in zip_longest(mentions, mentions[1:]):
        last = kept[-1] if kept and kept[-1].thing else None
        if last and last.sense.slot in _PLACES and len(kept) > 1:
            last = kept[-2]
        if mention.thing or not _adopt(mention, last, following):
            is_length = any("haircut" in term.senses for term in mention.after)
            if not mention.thing and (is_length or (is_about_hair and mention.colours)):
                mention.thing = LEXICON["hair"]
            kept.append(mention)
    return kept
