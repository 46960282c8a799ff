"""What a look takes off a person, what it puts on, and what it cannot."""

from dataclasses import replace

from nerf_diffusion.accessories.glasses import with_glasses, without_built_glasses
from nerf_diffusion.accessories.lighting import Lighting
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.look import NONE, OWN, Look


def left_out(person: Person, look: Look) -> dict[str, str]:
    """A note for each slot that cannot be honoured."""
    notes = {}
    if (edit := look.get("glasses")) and edit.kind in (OWN, NONE) and not person.glasses:
        notes["glasses"] = (
            f"No glasses were found, so there were none to {'remove' if edit.kind == NONE else 'colour'}."
        )
    return notes


def without_removed(person: Person, look: Look) -> Person:
    """Without what the look removes or replaces. It comes before every other edit."""
    if (edit := look.get("glasses")) and edit.kind != OWN:
        built = "frames" in person.worn
        person = without_built_glasses(person, Lighting.of(person)) if built else replace(person, glasses=None)
    return person


def dressed(person: Person, look: Look) -> Person:
    """With what the look puts on. It comes after the edits of hair and skin, since it fits and shades them."""
    if (edit := look.get("glasses")) and edit.kind not in (OWN, NONE):
        person = with_glasses(person, Lighting.of(person), edit.kind, edit.colour, edit.tint)
    return person
