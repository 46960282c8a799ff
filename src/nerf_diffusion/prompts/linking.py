"""Link mentions to their neighbours: "remove my beard and glasses", "grey hair and eyebrows"."""

from itertools import pairwise, zip_longest

from nerf_diffusion.prompts.adoption import adopted
from nerf_diffusion.prompts.mentions import STATES, Mention
from nerf_diffusion.prompts.qualities import MATCHES
from nerf_diffusion.prompts.terms import BACKGROUND, Mode, Role, listed
from nerf_diffusion.prompts.things import PEOPLE, PICTURES

_BECOMING = frozenset("into as like make turn become be was were to transform".split())
_DESIGNS = ("age", "face", "blush", "expression")  # old glasses, skull earrings, blush lipstick
_OBJECTS = ("hair", "facial hair", "brows", "lips", "liner", "eyeshadow", "make-up", "glasses", "hat", "earrings")
_RELATING = (Role.VERB, Role.JOINT, Role.LINK)
_SORTS_OF_PEOPLE = frozenset(listed(PEOPLE)) - {"person", "adult", "subject", "character"}


def _carry_mode(last: Mention, mention: Mention, following: Mention | None, problems: list[str]) -> None:
    """In "remove my beard and glasses" the verb reaches both, and in "no beard and a smile" it does not."""
    joints = set(mention.led_by(Role.JOINT))
    if last.mode in (Mode.ADD, Mode.REPLACE, *BACKGROUND) or mention.mode is not Mode.ADD:
        return
    is_item = mention.runs_on and joints <= {",", "and", "or", "nor"} and mention.sense.slot != "person"
    if not is_item or not last.thing or (last.after and not joints & {"or", "nor"}):
        return
    is_plain = joints & {"or", "nor"} or (mention.owner and not mention.after)
    if not is_plain and (mention.modifiers or mention.led_by(Role.ARTICLE) or mention.sense.slot in STATES):
        return
    is_list = "and" in joints or (following and following.runs_on and "and" in following.led_by(Role.JOINT))
    is_carried = is_plain or mention.sense.kind is None or (is_list and "no" not in last.led_by(Role.MODE))
    is_contrast = {"just", "only"}.intersection(mention.led_by(Role.FILLER))  # "don't shave my head, just the beard"
    if is_carried and not is_contrast:
        mention.mode, mention.owner = last.mode, mention.owner or last.owner
        mention.lead += [term for term in last.lead if term.role is Role.MODE]
    elif is_carried or "and" in joints or not {"no", "same"} & set(last.led_by(Role.MODE)):
        verb = "remove" if last.mode is Mode.REMOVE else "keep"
        problems.append(f"{mention} may be one more thing to {verb}, or one to add: write '{verb}' or 'add' before it")


def _share(mentions: list[Mention]) -> None:
    """Both are grey in "dye my hair and beard grey" and in "grey hair and eyebrows"."""
    pairs = [(one, other) for one, other in pairwise(mentions) if other.runs_on and not other.led_by(Role.ARTICLE)]
    for one, other in pairs:
        if other.after and not other.before and "with" not in other.led_by(Role.JOINT):
            other.owner = other.owner or one.owner
    for one, other in reversed(pairs):
        if one.is_open and other.mode is Mode.ADD and one.sense.topic != other.sense.topic:
            one.after = list(other.after)
    # In "silver earrings and her hair in a bun", the hair has a request of its own.
    styled = [
        id(one)
        for one, other in pairwise(mentions)
        if one.sense.topic == other.sense.topic and not other.led_by(Role.JOINT)
    ]
    for one, other in pairs:
        if other.is_open and id(other) not in styled and one.mode is Mode.ADD and one.sense.topic != other.sense.topic:
            said = one.modifiers if other.sense.kind is None else one.after
            other.after = [term for term in said if term.role in (Role.COLOUR, Role.TONE)]


def _match(mentions: list[Mention], problems: list[str]) -> None:
    """Give "matching lipstick" the colour of the last thing that has one. A new beard matches the hair unasked."""
    for index, mention in enumerate(mentions):
        words = [term.word for term in mention.modifiers if term.word in MATCHES]
        if not words:
            continue
        for side in (mention.before, mention.after):
            side[:] = [term for term in side if term.word not in MATCHES and term.role is not Role.JOINT]
        topic = MATCHES[words[0]]
        if mention.colours or (mention.sense.slot == "facial hair" and not mention.owner and topic in (None, "hair")):
            continue
        models = [each for each in mentions[:index] if each.colours and topic in (None, each.sense.topic)]
        if models:
            mention.after += models[-1].colours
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
        describes = bool(
            one.owner and _is_object(one) and other.sense.slot in ("age", "skin") and not other.sense.years
        )
        quality, thing = other, one
    if describes:
        problems.append(f"{quality} describes {thing} here, and there is no such edit: put a comma between two edits")


def _check_becoming(mentions: list[Mention], problems: list[str]) -> None:
    words: set[str] = set()
    for mention in mentions:
        words = set(mention.led_by(*Role)) | (set() if mention.led_by(Role.JOINT) else words)
        is_new = "of" not in words and words & {"a", "an", "into", "me", "him", "myself"} and not mention.owner
        if mention.name in _SORTS_OF_PEOPLE and words & _BECOMING and (is_new or "male" in mention.name):
            problems.append(f"turning somebody into a {mention.name} is not an edit")
        elif mention.name in _SORTS_OF_PEOPLE and {"add", "with"} & {*mention.led_by(*_RELATING)[-1:]}:
            problems.append(f"a {mention.name} cannot be added: it makes one person")


def linked(mentions: list[Mention], problems: list[str]) -> list[Mention]:
    _check_becoming(mentions, problems)
    for one, other in pairwise(mentions):
        _check_neighbours(one, other, problems)
    kept = adopted(mentions)
    for (one, other), following in zip_longest(pairwise(kept), kept[2:]):
        _carry_mode(one, other, following, problems)
        if other.mode is Mode.ADD and "or" in other.led_by(Role.JOINT):
            problems.append(f"{one} or {other} is a choice: make it, or join them with 'and'")
        is_rival = one.sense.slot == other.sense.slot == "facial hair" and one.sense.kind != other.sense.kind
        if is_rival and one.mode is other.mode is Mode.ADD and "but" in other.led_by(Role.JOINT):
            problems.append(f"{one} but {other} names two kinds of facial hair: name only the one that you want")
        is_on = {"on", "onto", "over"}.intersection(other.led_by(Role.LINK)) and not other.led_by(Role.JOINT, Role.VERB)
        if is_on and other.owner and other.sense.slot in ("hat", "glasses", "face") and one.sense.slot not in STATES:
            problems.append(f"{one} cannot be put on {other}")
    _match(kept, problems)
    _share(kept)
    return kept
