"""Say a look in the compact backbone's tokens, or refuse it. Importing this does not load torch."""

import math
from collections.abc import Sequence
from functools import cache

from nerf_diffusion.diffusion.compact.vocabulary import DYES, EDITS, NAMES
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import option
from nerf_diffusion.prompts.look import Edit, Look
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.prompts.reading import read

_ALSO_CHANGED = {"older": {"hair colour", "brows"}, "monkey": {"hair colour", "skin"}}


@cache
def _tokens() -> dict[tuple[str, Edit], str]:
    return {edit: name for phrase, name in reversed(NAMES.items()) for edit in read(phrase).edits.items()}


def nearest_dye(colour: Sequence[float]) -> str:
    return min(DYES, key=lambda name: math.dist(DYES[name], colour))


def _token(slot: str, edit: Edit, any_dye: bool) -> str | None:
    if any_dye and slot == "hair colour" and edit.colour and edit.strength == 1:
        return nearest_dye(edit.colour)
    return _tokens().get((slot, edit))


def tokens(look: Look, any_dye: bool = True) -> tuple[str, ...]:
    """In the order of `EDITS`. With `any_dye`, the nearest dye stands for a hair colour, for the caller to correct."""
    found = {slot: _token(slot, edit, any_dye) for slot, edit in look.edits.items()}
    changed = {slot for name in found.values() for slot in _ALSO_CHANGED.get(name or "", ())}
    lacking = [slot for slot, name in found.items() if name is None] + sorted(look.kept & changed)
    if lacking:
        said = phrases(look)
        raise UserError(
            f"The compact backbone has no token for {' or '.join(repr(said[slot]) for slot in lacking)}.",
            f"Trained models and {option('consistency', 'paper')} make only these edits: {', '.join(EDITS)}.",
        )
    return tuple(name for name in EDITS if name in found.values())
