"""Link mentions to their neighbours: "long, wavy hair", "dye it blue", "remove my beard and glasses"."""

from itertools import pairwise, zip_longest

from nerf_diffusion.prompts.lexicon import LEXICON
from nerf_diffusion.prompts.mentions import STATES, Mention
from nerf_diffusion.prompts.qualities import MATCHES, of_hair
from nerf_diffusion.prompts.terms import BACKGROUND, Mode, Role, Term, listed
from nerf_diffusion.prompts.things import GENDERED, PICTURES

_HAIR_VERBS = frozenset("dye dyed cut go went".split())
_BECOMING = frozenset("into as like make turn become be was were to transform".split())
_DESIGNS = ("age", "face", "blush", "expression")  # old glasses, skull earrings, blush lipstick
_OBJECTS = ("hair", "facial hair", "brows", "lips", "liner", "eyeshadow", "make-up", "glasses", "hat", "earrings")
_COLOURABLE = ("hair", "facial hair", "brows", "glasses", "hat", "earrings", "lips", "eyes", "eyeshadow", "clothes")
_PLACES = ("person", "on the head", "ears", "nose", "chin")
_LIKING = frozenset({"love", "favourite"})
_SEPARATOR = LEXICON[","]


def _runs_on(mention: Mention) -> bool:
    """Whether it is the next item of a list, and not a new request."""
    joints = mention.led_by(Role.JOINT)
    return bool(joints) and "." not in joints and not mention.led_by(Role.VERB, Role.MODE, Role.PRONOUN)


def _is_instead(mention: Mention) -> bool:
    return any(word.endswith((" of", " than")) for word in mention.led_by(Role.MODE))


def _adopt_mode(orphan: Mention, last: Mention | None) -> bool:
    """Of "take them off", "shave" and "keep the colour", which name neither a thing nor a quality."""
    words, refers_back = set(orphan.led_by(*Role)), bool(orphan.led_by(Role.PRONOUN))
    is_only_named = last and (
        last.mode in (*BACKGROUND, orphan.mode) or (last.mode is Mode.ADD and last.owner and not last.modifiers)
    )
    if last and is_only_named and (refers_back or words & {"without", "off", "gone"}):
        last.mode = orphan.mode
        last.lead += orphan.lead
        return True
    if words & {"shave", "shaved"} and not refers_back:
        orphan.thing = LEXICON["beard"]
    elif orphan.mode in (Mode.KEEP, Mode.SPARE) and words & {"colour", "shade"}:
        orphan.thing = LEXICON["hair colour"]
    return _is_instead(orphan)


def _is_of_the_hair(orphan: Mention, last: Mention | None, following: Mention | None) -> bool:
    is_graded = all(term.role is Role.DEGREE for term in orphan.after)
    has_fringe = following and following.sense.slot == "fringe" and "with" in following.led_by(Role.JOINT)
    return of_hair(orphan.after) or bool(
        (_HAIR_VERBS.intersection(orphan.led_by(*Role)) and not is_graded) or (has_fringe and not last)
    )


def _adopt(orphan: Mention, last: Mention | None, following: Mention | None) -> bool:
    """Give the words of a mention with no thing to a neighbour, or else give it the hair."""
    words, refers_back = set(orphan.led_by(*Role)), bool(orphan.led_by(Role.PRONOUN))
    only_degrees = all(term.role is Role.DEGREE for term in orphan.after)
    if last and last.sense.slot in STATES:  # "smile, and make it bigger", but not "smile, and make it blonde"
        last = (
            last
            if only_degrees
            or all(last.sense.slot in term.senses for term in orphan.after if term.role is not Role.DEGREE)
            else None
        )
    if orphan.mode is not Mode.ADD and not orphan.after:
        return _adopt_mode(orphan, last)
    is_other_colour = last and "not" in words and _colours(last) and _colours(orphan) == orphan.after
    if last and (_is_instead(orphan) or is_other_colour):  # "brown eyes instead of blue"
        return True
    if orphan.after and orphan.after[-1].word == "cat eye" and not (last and last.sense.slot == "glasses"):
        orphan.thing = LEXICON["eyeliner"]
        return False
    is_wanted = orphan.mode in (Mode.ADD, Mode.KEEP)
    leads_on = following is not None and _leads_into(orphan, following) and not only_degrees
    if last and last.mode in BACKGROUND:  # "my hair is brown, make it red"
        if is_wanted and (refers_back or (last.sense.topic == "hair" and not leads_on)):
            last.thing = LEXICON["hair"] if last.sense.topic == "hair" and last.sense.slot != "fringe" else last.thing
            last.mode, last.before, last.after = Mode.ADD, [], orphan.after
            return True
        last = None
    plain = orphan.mode is Mode.ADD and not orphan.led_by(Role.VERB) and not words & {"me", "him", *_HAIR_VERBS}
    if last and is_wanted and (refers_back or (plain and last.after) or _is_open(last)):
        last.after += [_SEPARATOR, *orphan.after]
    elif _is_of_the_hair(orphan, last, following):
        orphan.thing = LEXICON["hair"]
        return False
    elif following and leads_on:
        side = following.before or following.after
        side[:0] = [*orphan.after, _SEPARATOR]
        following.lead, following.mode, following.owner = orphan.lead, orphan.mode, orphan.owner
    elif following and not last and words & _LIKING and following.mode is Mode.ADD and not _colours(following):
        following.after += orphan.after  # "I love purple, dye my hair"
    elif last and (plain or (only_degrees and is_wanted)):
        last.after += [_SEPARATOR, *orphan.after]
    else:
        return False
    return True


def _leads_into(orphan: Mention, following: Mention) -> bool:
    is_next = _runs_on(following) and not following.led_by(Role.ARTICLE, Role.OWNER)
    if (
        following.led_by(Role.JOINT) == [","]
        and _colours(orphan)
        and any(term.role is Role.COLOUR for term in following.before)
    ):
        return False  # "a bob, black, red lipstick"
    if following.thing is None:
        return is_next and following.mode is Mode.ADD and orphan.mode is Mode.ADD
    return is_next and (
        bool(following.before) or (following.sense.topic == "hair" and following.sense.kind is not None)
    )


def _carry_mode(last: Mention, mention: Mention, following: Mention | None, problems: list[str]) -> None:
    """In "remove my beard and glasses" the verb reaches both, and in "no beard and a smile" it does not."""
    joints = set(mention.led_by(Role.JOINT))
    if (
        last.mode in (Mode.ADD, Mode.REPLACE, *BACKGROUND)
        or mention.mode is not Mode.ADD
        or mention.sense.slot == "person"
    ):
        return
    if not _runs_on(mention) or not joints <= {",", "and", "or", "nor"} or not last.thing or last.after:
        return
    is_plain = joints & {"or", "nor"} or (mention.owner and not mention.after)
    if not is_plain and (mention.modifiers or mention.led_by(Role.ARTICLE) or mention.sense.slot in STATES):
        return
    is_list = "and" in joints or (following and _runs_on(following) and "and" in following.led_by(Role.JOINT))
    is_carried = is_plain or mention.sense.kind is None or (is_list and "no" not in last.led_by(Role.MODE))
    is_contrast = {"just", "only"}.intersection(mention.led_by(Role.FILLER))  # "don't shave my head, just the beard"
    if is_carried and not is_contrast:
        mention.mode, mention.owner = last.mode, mention.owner or last.owner
        mention.lead += [term for term in last.lead if term.role is Role.MODE]
    elif is_carried or "and" in joints or not {"no", "same"} & set(last.led_by(Role.MODE)):
        verb = "remove" if last.mode is Mode.REMOVE else "keep"
        problems.append(f"{mention} may be one more thing to {verb}, or one to add: write '{verb}' or 'add' before it")


def _is_open(mention: Mention) -> bool:
    """Whether it waits for a colour from its neighbour."""
    waits = mention.sense.kind is None or (mention.owner is not None and mention.sense.topic in _COLOURABLE)
    return waits and mention.mode is Mode.ADD and not mention.modifiers and mention.sense.slot not in STATES


def _share(mentions: list[Mention]) -> None:
    """Both are grey in "dye my hair and beard grey" and in "grey hair and eyebrows"."""
    pairs = [(one, other) for one, other in pairwise(mentions) if _runs_on(other) and not other.led_by(Role.ARTICLE)]
    for one, other in pairs:
        if other.after and not other.before and "with" not in other.led_by(Role.JOINT):
            other.owner = other.owner or one.owner
    for one, other in reversed(pairs):
        if _is_open(one) and other.mode is Mode.ADD and one.sense.topic != other.sense.topic:
            one.after = list(other.after)
    for one, other in pairs:
        if _is_open(other) and one.mode is Mode.ADD and one.sense.topic != other.sense.topic:
            said = one.modifiers if other.sense.kind is None else one.after
            other.after = [term for term in said if term.role in (Role.COLOUR, Role.TONE)]


def _colours(mention: Mention) -> list[Term]:
    return [term for term in mention.after or mention.before if term.role in (Role.COLOUR, Role.TONE)]


def _match(mentions: list[Mention], problems: list[str]) -> None:
    """Give "matching lipstick" the colour of the last thing that has one. A new beard matches the hair unasked."""
    for index, mention in enumerate(mentions):
        words = [term.word for term in mention.modifiers if term.word in MATCHES]
        if not words:
            continue
        for side in (mention.before, mention.after):
            side[:] = [term for term in side if term.word not in MATCHES and term is not _SEPARATOR]
        topic = MATCHES[words[0]]
        if _colours(mention) or (mention.sense.slot == "facial hair" and not mention.owner and topic in (None, "hair")):
            continue
        models = [each for each in mentions[:index] if _colours(each) and topic in (None, each.sense.topic)]
        if models:
            mention.after += _colours(models[-1])
        else:
            problems.append(f"{words[0]!r} needs a colour that the prompt names")


def _is_object(mention: Mention) -> bool:
    return mention.sense.topic in _OBJECTS or mention.name in listed(PICTURES)


def _check_neighbours(one: Mention, other: Mention, problems: list[str]) -> None:
    """A word that could be an edit is none where it describes the thing beside it."""
    if other.led_by(*set(Role) - {Role.FILLER}) or other.before or one.after or not one.thing or not other.thing:
        return
    is_sort = one.sense.slot == "person" and not one.owner and not one.led_by(Role.VERB)  # granny glasses
    if is_sort or (one.sense.slot in _DESIGNS and one.sense.kind and not one.thing.word.endswith("ing")):
        describes = _is_object(other) and not other.name.endswith(("ed", "bald")) and other.sense != one.sense
        quality, thing = one, other
    else:
        describes = (
            bool(one.owner) and _is_object(one) and other.sense.slot in ("age", "skin") and not other.sense.years
        )
        quality, thing = other, one
    if describes:
        problems.append(f"{quality} describes {thing} here, and there is no such edit: put a comma between two edits")


def _check_becoming(mentions: list[Mention], problems: list[str]) -> None:
    words: set[str] = set()
    for mention in mentions:
        words = set(mention.led_by(*Role)) | (set() if mention.led_by(Role.JOINT) else words)
        is_new = "of" not in words and words & {"a", "an", "into", "me", "him", "myself"} and not mention.owner
        if mention.name in listed(GENDERED) and words & _BECOMING and (is_new or "male" in mention.name):
            problems.append(f"turning somebody into a {mention.name} is not an edit")


def linked(mentions: list[Mention], problems: list[str]) -> list[Mention]:
    _check_becoming(mentions, problems)
    for one, other in pairwise(mentions):
        _check_neighbours(one, other, problems)
    kept: list[Mention] = []
    for mention, following in zip_longest(mentions, mentions[1:]):
        last = kept[-1] if kept and kept[-1].thing else None
        if last and last.sense.slot in _PLACES and len(kept) > 1:
            last = kept[-2]
        if mention.thing or not _adopt(mention, last, following):
            kept.append(mention)
    for (one, other), following in zip_longest(pairwise(kept), kept[2:]):
        _carry_mode(one, other, following, problems)
        if other.mode is Mode.ADD and "or" in other.led_by(Role.JOINT):
            problems.append(f"{one} or {other} is a choice: make it, or join them with 'and'")
        is_on = {"on", "onto", "over"}.intersection(other.led_by(Role.LINK)) and not other.led_by(Role.JOINT, Role.VERB)
        if is_on and other.owner and other.sense.slot in ("hat", "glasses", "face") and one.sense.slot not in STATES:
            problems.append(f"{one} cannot be put on {other}")
    _match(kept, problems)
    _share(kept)
    return kept
