"""Settle all the claims of a prompt into edits, and find those that contradict each other."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from nerf_diffusion.prompts.claims import Claim
from nerf_diffusion.prompts.look import KINDS, NONE, OWN, SHADES, SLIGHTLY, Edit
from nerf_diffusion.prompts.terms import HAIR_SLOTS

# A kind gives way to those that are a case of it: a short bob is a bob.
_GIVES_WAY = {
    "short": ("buzz cut", "pixie", "bob"),
    "shorter": ("bald", "buzz cut", "short", "pixie", "bob", "shoulder-length"),
    "longer": ("bob", "shoulder-length", "long"),
    "long": ("shoulder-length",),
    "curly": ("afro",),
    **dict.fromkeys(("sideburns", "mutton chops"), ("stubble", "moustache", "goatee", "beard", "soul patch")),
    "moustache": ("goatee", "beard"),
    "beard": ("goatee", "stubble"),
    "older": ("aged",),
    "younger": ("aged",),
    "eyeliner": ("winged eyeliner",),
    "studs": ("pearls",),
    "smile": ("grin", "laugh"),
    "grin": ("laugh",),
    "neutral": ("serious",),
}
UNGRADED = frozenset({NONE, "bald", "buzz cut", "pixie", "bob", "shoulder-length", "neutral", *KINDS["hat"]})
"""Kinds that are there or not, and have no strength."""

_NEEDS_LENGTH = {"bald": HAIR_SLOTS[1:], "buzz cut": ("hair texture", "fringe", "updo"), "pixie": ("updo",)}


def _clash(one: str, other: str) -> str:
    return f"{one} contradicts itself" if one == other else f"{one} and {other} do not combine"


def _winner(claims: list[Claim], problems: list[str]) -> Claim:
    top = max(claim.rank for claim in claims)
    is_removed = any(claim.value == NONE for claim in claims)
    rivals = {claim.value: claim for claim in claims if claim.rank == top or is_removed}
    first, *others = (each for each in rivals.values() if not rivals.keys() & _GIVES_WAY.get(str(each.value), ()))
    problems += [_clash(first.said, other.said) for other in others]
    return first


def _edit(slot: str, fields: dict[str, Claim], problems: list[str]) -> Edit | None:
    values: dict[str, Any] = {name: claim.value for name, claim in fields.items()}
    said = next(iter(fields.values())).said
    if values.get("variant") in (values.get("kind"), *(SHADES if "colour" in values else ())):
        values.pop("variant", None)
    is_sized = values.get("kind") == OWN and slot != "brows" and "variant" not in values
    if "kind" not in values or (values["kind"] == OWN and values.keys() <= {"kind", "strength"}):
        problems.append(f"{said} does not say what to change")
    elif values["kind"] == OWN and OWN not in KINDS[slot]:
        problems.append(f"{said} would recolour what is worn already, and it can only add a new one")
    elif values["kind"] == NONE:
        return Edit(NONE, variant=values.get("variant")) if NONE in KINDS[slot] else None
    elif values["kind"] in UNGRADED or "years" in values or is_sized:
        if values.get("strength") == SLIGHTLY:
            problems.append(f"{fields['strength'].said} cannot be done slightly")
        return replace(Edit(**values), strength=1.0)
    else:
        return replace(Edit(**values), colour=None) if values["kind"] in SHADES else Edit(**values)
    return None


def settled(claims: list[Claim], problems: list[str]) -> dict[str, Edit]:
    """Where claims contradict each other the first stands, so that the rest of the prompt can be offered."""
    grouped: dict[str, dict[str, list[Claim]]] = {slot: defaultdict(list) for slot in KINDS}
    for claim in claims:
        if claim.slot in grouped:
            grouped[claim.slot][claim.name].append(claim)
        else:
            problems.append(f"{claim.said} does not say what to change")
    winners = {
        slot: {name: _winner(rivals, problems) for name, rivals in fields.items()}
        for slot, fields in grouped.items()
        if fields
    }
    edits = {slot: edit for slot, fields in winners.items() if (edit := _edit(slot, fields, problems))}
    for slot in _NEEDS_LENGTH.get(edits["haircut"].kind, ()) if "haircut" in edits else ():
        if slot in edits and edits[slot].kind != NONE:
            problems.append(_clash(winners["haircut"]["kind"].said, winners[slot]["kind"].said))
        edits.pop(slot, None)
    return edits
