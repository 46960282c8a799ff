"""Take off what a look removes, and put on what it adds."""

from dataclasses import replace

from nerf_diffusion.accessories.earrings import with_earrings
from nerf_diffusion.accessories.glasses import with_glasses, with_repainted_glasses, without_built_glasses
from nerf_diffusion.accessories.hats import fitted_hat, in_hats_shadow, under_hat, without_built_hat
from nerf_diffusion.accessories.lighting import Lighting
from nerf_diffusion.accessories.updo import with_updo
from nerf_diffusion.editing.worn.limits import SLOTS, left_out
from nerf_diffusion.editing.worn.photo_glasses import PhotoGlasses
from nerf_diffusion.editing.worn.traces import without_traces
from nerf_diffusion.editing.worn.tucking import tucked_behind_ears
from nerf_diffusion.head.parts import Person
from nerf_diffusion.prompts.look import NONE, OWN, RESHAPING, Edit, Look

_REDRAWING_HAIR = (*RESHAPING, "hair colour", "age", "face")


def _edits(person: Person, look: Look, slots: tuple[str, ...]) -> dict[str, Edit]:
    notes = left_out(person, look, slots)
    return {slot: edit for slot in slots if slot not in notes and (edit := look.get(slot))}


def _keeps_hat_over_new_hair(person: Person, look: Look) -> bool:
    return "hat" in person.worn and not look.get("hat") and any(map(look.get, _REDRAWING_HAIR))


def without_removed(person: Person, look: Look) -> Person:
    """Without what the look removes or replaces. It comes before every other edit."""
    edits = _edits(person, look, ("glasses", "hat"))
    if "glasses" in edits and edits["glasses"].kind != OWN and person.glasses:
        built = "frames" in person.worn
        person = without_built_glasses(person, Lighting.of(person)) if built else without_traces(person)
    if "hat" in edits and "hat" in person.worn:
        return without_built_hat(person, Lighting.of(person))
    if _keeps_hat_over_new_hair(person, look):
        # Only its shadow goes, to be cast again on the new hair.
        return in_hats_shadow(person, Lighting.of(person), -1)
    return person


def _with_own_glasses(person: Person, lighting: Lighting, edit: Edit) -> Person:
    assert person.glasses is not None
    if "frames" in person.worn:
        return with_repainted_glasses(person, lighting, edit.colour, edit.tint)
    pair = PhotoGlasses(person.glasses, person.landmarks)
    return replace(person, glasses=pair.recoloured(lighting, edit.colour, edit.tint))


def dressed(person: Person, look: Look) -> Person:
    """With what the look puts on. It comes after the edits of hair and skin, since it fits them and shades them."""
    edits = {slot: edit for slot, edit in _edits(person, look, SLOTS).items() if edit.kind != NONE}
    refitted = _keeps_hat_over_new_hair(person, look)
    if not (edits or refitted):
        return person
    lighting = Lighting.of(person)
    if edit := edits.get("hat"):
        person = under_hat(person, fitted_hat(person, lighting, edit.kind, edit.colour))
    elif refitted:
        person = under_hat(person, person.worn["hat"])
    if edit := edits.get("updo"):
        person = with_updo(person, lighting, edit.kind, edit.strength, edit.variant)
    if refitted or "hat" in edits:
        person = in_hats_shadow(person, lighting)
    if edit := edits.get("earrings"):
        person = tucked_behind_ears(with_earrings(person, lighting, edit.kind, edit.colour, edit.strength))
    if (edit := edits.get("glasses")) and edit.kind == OWN:
        person = _with_own_glasses(person, lighting, edit)
    elif edit:
        person = with_glasses(person, lighting, edit.kind, edit.colour, edit.tint, edit.strength, edit.variant)
    return person
