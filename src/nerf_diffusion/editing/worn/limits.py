"""Which worn things a person cannot be given, and why."""

from nerf_diffusion.accessories.earrings import covering
from nerf_diffusion.accessories.strands import hair_colours
from nerf_diffusion.editing.worn.photo_glasses import PhotoGlasses
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Materials, Person
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.prompts.look import NONE, OWN, RESHAPING, Edit, Look
from nerf_diffusion.rendering.interpolation import sample_view

_FRONT, _SIZE = Camera.orbit(0, 0, 1, 2), 96


def has_headwear(person: Person) -> bool:
    """Whether the photo shows cloth above the brows."""
    parts = [part for part in (person.skin, person.hair) if part]
    maps, depth = sample_view([part.mesh for part in parts], [part.materials for part in parts], _FRONT, _SIZE)
    above = _FRONT.points(depth)[..., 1] > person.landmarks[anatomy.FOREHEAD, 1]
    area_m2, made_of = above * (depth / _FRONT.focal / _SIZE) ** 2, Materials.unpack(maps)
    return bool((made_of.cloth * area_m2).sum() > max(LEAST_HAIR_M2, float((made_of.hair * area_m2).sum()) / 2))


def _glasses(person: Person, edit: Edit, look: Look) -> str | None:
    if person.glasses is None:
        if edit.kind in (OWN, NONE):
            return f"No glasses were found, so there were none to {'remove' if edit.kind == NONE else 'colour'}."
    elif edit.kind != OWN and "frames" not in person.worn and PhotoGlasses(person.glasses, person.landmarks).dark:
        return "The dark glasses were kept, since nothing is known of the eyes behind them: use a photo without them."
    return None


def _hat(person: Person, edit: Edit, look: Look) -> str | None:
    if has_headwear(person):
        return "The headwear was kept, since nothing is known of the head under it: use a photo without it."
    if edit.kind == NONE and "hat" not in person.worn:
        return "No hat was found, so there was none to remove."
    return None


def _earrings(person: Person, edit: Edit, look: Look) -> str | None:
    """Hair is parted for them, unless it is of one piece with the skin."""
    over = covering(person)
    if over.cloth.min() > 0.5:
        return "A scarf or a hat covers the ears, so the earrings were left out."
    if person.identity is None and over.hair.min() > 0.5 and not any(map(look.get, RESHAPING)):
        return "Hair hides the ears, so the earrings were left out: a ponytail or a bun would bare them."
    return None


def _updo(person: Person, edit: Edit, look: Look) -> str | None:
    if has_headwear(person) or (hair_colours(person) is None and not look.get("haircut")):
        return f"Too little hair shows, so the {edit.kind} was left out: the head is bald or covered."
    return None


_CHECKS = {"glasses": _glasses, "hat": _hat, "earrings": _earrings, "updo": _updo}
SLOTS = tuple(_CHECKS)
PUT_ON = tuple(slot for slot in SLOTS if slot not in RESHAPING)
"""Those that can be judged before any hair is grown."""


def left_out(person: Person, look: Look, slots: tuple[str, ...] = SLOTS) -> dict[str, str]:
    """A note for each slot that cannot be honoured."""
    notes = {slot: _CHECKS[slot](person, edit, look) for slot in slots if (edit := look.get(slot))}
    return {slot: note for slot, note in notes.items() if note}
