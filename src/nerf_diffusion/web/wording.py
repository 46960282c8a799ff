"""Show a prompt as rows of edits, and write the page's clicks back into it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from nerf_diffusion.api.head import Head
from nerf_diffusion.errors import UserError
from nerf_diffusion.prompts.catalogue import CATALOGUE
from nerf_diffusion.prompts.look import VERY, Edit, Look
from nerf_diffusion.prompts.palettes import from_bytes
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.reading import read
from nerf_diffusion.web.wish import Tweak

_GROUPS = {
    "Hair": ("haircut", "updo", "hair colour"),
    "Face": ("facial hair", "brows", "age", "eyes", "expression"),
    "Make-up": ("lips", "liner", "freckles"),
    "Wear": ("glasses", "hat", "earrings", "clothes"),
}
_ANY_COLOUR = from_bytes(18, 52, 86)


def offers() -> list[dict[str, Any]]:
    """The catalogue, in a few groups so that the page can show one at a time."""
    group_of = {slot: group for group, slots in _GROUPS.items() for slot in slots}
    return [
        {"group": group_of.get(offer.slots[0], "Fun"), "title": offer.title, "examples": offer.examples}
        for offer in CATALOGUE
    ]


def tweaked(prompt: str, tweaks: Iterable[Tweak], lists_edits: bool) -> str:
    for tweak in tweaks:
        prompt = _words(_tweaked_look(read(prompt), tweak)) if lists_edits else _tweaked_text(prompt, tweak)
    return prompt


def rows(head: Head) -> list[dict[str, Any]]:
    """One for each edit. It has a colour or a strength only if words can change that."""
    if not head.model.lists_edits:
        return [{"slot": phrase, "phrase": phrase} for phrase in _split(head.settings.prompt)]
    look, found = read(head.settings.prompt), []
    for slot, phrase in phrases(look).items():
        row: dict[str, Any] = {"slot": slot, "phrase": phrase, "note": head.outcome.skipped.get(phrase)}
        if edit := look.get(slot):
            if _can_be_said(Look({slot: replace(edit, colour=_ANY_COLOUR)})):
                row["colour"] = edit.colour and "#" + bytes(round(255 * each) for each in edit.colour).hex()
            if _can_be_said(Look({slot: replace(edit, strength=VERY)})):
                row["strength"] = edit.strength
        found.append(row)
    return found


def _words(look: Look) -> str:
    return ", ".join(phrases(look).values())


def _can_be_said(look: Look) -> bool:
    try:
        return read(_words(look)).edits == look.edits
    except UserError:
        return False


def _tweaked_look(look: Look, tweak: Tweak) -> Look:
    if tweak.toggle:
        asked = read(tweak.toggle).edits
        return _without(look, asked) if asked.items() <= look.edits.items() else _with(look, dict(asked))
    edit = look.get(tweak.slot)
    if edit and tweak.colour:
        return _with(look, {tweak.slot: replace(edit, colour=from_bytes(*bytes.fromhex(tweak.colour[1:])))})
    if edit and tweak.strength:
        return _with(look, {tweak.slot: replace(edit, strength=tweak.strength)})
    # One phrase can keep several slots, and it goes as a whole.
    return read(", ".join(phrase for slot, phrase in phrases(look).items() if slot != tweak.slot))


def _without(look: Look, slots: Iterable[str]) -> Look:
    return Look({slot: look.edits[slot] for slot in look.edits.keys() - set(slots)}, look.kept)


def _with(look: Look, edits: dict[str, Edit]) -> Look:
    """The new edits take the place of any that they cannot go with, as "bald" does of "pink hair"."""
    for slot, edit in look.edits.items():
        if slot not in edits and _can_be_said(Look(edits | {slot: edit})):
            edits[slot] = edit
    return Look(edits, look.kept.difference(edits))


def _split(prompt: str) -> list[str]:
    return list(dict.fromkeys(filter(None, (phrase.strip() for phrase in prompt.split(",")))))


def _tweaked_text(prompt: str, tweak: Tweak) -> str:
    """For a model that takes any words."""
    said, phrase = _split(prompt), tweak.toggle or tweak.slot
    return ", ".join([each for each in said if each != phrase] if phrase in said else [*said, tweak.toggle])
