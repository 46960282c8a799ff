"""Which part of the built-in model makes the edit in each slot of a look."""

from collections.abc import Collection

from nerf_diffusion.diffusion.compact.tokens import tokens
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.model import COMPACT, Model
from nerf_diffusion.options import option
from nerf_diffusion.prompts.look import OWN, Edit, Look

SAMPLED = frozenset({"hair colour", "lips", "eyeshadow", "blush", "freckles", "skin"})
"""The compact backbone says where these go, and `makeup` gives them their colour."""
RULED = frozenset({"liner", "brows", "eyes", "teeth", "clothes"})
"""`makeup` paints these by rule, as it does the dye of a person's own beard."""
GROWN = frozenset({"haircut", "hair texture", "fringe", "updo", "facial hair", "age"})
"""The portrait model draws these. For an updo it pulls the hair back."""
MADE_ELSEWHERE = frozenset({"glasses", "hat", "earrings", "updo", "expression", "blink"})


def edits_person(model: Model, settings: Settings) -> bool:
    """Whether the edit is a new `Person`. Any other model or mode gives only a surface or pictures."""
    return model.name == COMPACT and model.knows_hair and settings.consistency == "baked"


def is_makeup(slot: str, edit: Edit) -> bool:
    return slot in SAMPLED | RULED or (slot, edit.kind) == ("facial hair", OWN)


def grows(look: Look) -> bool:
    return any(slot in GROWN and not is_makeup(slot, edit) for slot, edit in look.edits.items())


def without(look: Look, slots: Collection[str]) -> Look:
    return Look({slot: edit for slot, edit in look.edits.items() if slot not in slots}, look.kept)


def left_to_backbone(look: Look) -> Look:
    """What has no other maker. The backbone's fields become colour and shape as they are."""
    return without(look, GROWN | MADE_ELSEWHERE | {slot for slot, edit in look.edits.items() if is_makeup(slot, edit)})


def needs_backbone(look: Look) -> bool:
    return bool(SAMPLED & look.edits.keys() or left_to_backbone(look).edits)


def check_makers(look: Look, settings: Settings) -> None:
    """Raise UserError for what the built-in model cannot make, without loading any of it."""
    tokens(left_to_backbone(look))
    if settings.negative_prompt:
        raise UserError(f"Only {option('model', 'sd15')} takes a negative prompt. Say what to keep in the prompt.")
