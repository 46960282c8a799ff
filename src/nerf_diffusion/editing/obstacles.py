"""Which edits have nothing to work on, because the thing is missing or something covers it."""

from collections.abc import Iterator
from functools import cached_property

from nerf_diffusion.editing.front import FrontView
from nerf_diffusion.editing.light import well_lit
from nerf_diffusion.editing.makeup.beard import shows_beard
from nerf_diffusion.editing.makeup.face import PIXEL_MM, face_of
from nerf_diffusion.editing.makeup.mouth import teeth
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import CLOTH, HAIR, SKIN
from nerf_diffusion.editing.worn.limits import has_headwear
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.prompts.look import NONE, OWN, RESHAPING, Edit, Look
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.rendering.interpolation import sample_view

_CHEEKS, _EYES = anatomy.RIGHT_CHEEK + anatomy.LEFT_CHEEK, anatomy.RIGHT_EYE + anatomy.LEFT_EYE
_PLACES = {
    **dict.fromkeys(("lips", "teeth", "facial hair"), ("mouth", anatomy.LIPS)),
    **dict.fromkeys(("blush", "freckles"), ("cheeks", _CHEEKS)),
    **dict.fromkeys(("eyeshadow", "liner", "eyes"), ("eyes", _EYES)),
    "brows": ("eyebrows", anatomy.RIGHT_BROW + anatomy.LEFT_BROW),
    "expression": ("mouth", anatomy.LIPS),
    "face": ("face", anatomy.LIPS + anatomy.NOSE + _CHEEKS),
}
"""What each slot needs to see. The others work on whatever shows."""
_OF_THE_EYES = ("wink", "eyes closed")
_UNDER_A_NEW_FACE = ("brows", "teeth", "facial hair")
_LESS_HAIR = (NONE, "shorter")
_MOST_COVERED = 0.7
_LEAST_CLOTH_M2, _LEAST_TEETH_MM2, _LEAST_EYE_MM = 0.001, 8, 1.2


class _Showing:
    """How much shows of each thing that can be edited."""

    def __init__(self, person: Person) -> None:
        self._person, self._front = person, FrontView(person)
        below_chin = self._front.points[..., 1] < person.landmarks[anatomy.CHIN, 1]
        areas = self._front.shares * self._front.pixel_m2
        self.hair_m2, self.cloth_m2 = areas[HAIR].sum(), areas[CLOTH, below_chin].sum()

    def covers(self, landmarks: list[int]) -> bool:
        hidden = (1 - self._front.shares[SKIN, None]) * (self._front.pixel_m2 > 0)
        places = self._front.camera.project(self._person.landmarks[landmarks])[None]
        return bool(sample_image(hidden, places).mean() > _MOST_COVERED)

    @cached_property
    def lens_opacity(self) -> float:
        """Before the eyes."""
        if (glasses := self._person.glasses) is None:
            return 0
        camera = self._front.camera
        opacity = sample_view([glasses.mesh], [glasses.texture[3:]], camera, self._front.pixel_m2.shape[-1])[0]
        return float(sample_image(opacity, camera.project(self._person.landmarks[_EYES])[None]).mean())

    def has_beard(self, faintly: bool) -> bool:
        return shows_beard(well_lit(self._person), self._front, faintly)


_showing = remembered(_Showing)


def _causes(person: Person, look: Look, slot: str, edit: Edit) -> Iterator[str]:
    """Each is a sentence, with a gap for what was left out."""
    showing = _showing(person)
    bald = showing.hair_m2 < LEAST_HAIR_M2
    styles = [name for name, own in look.edits.items() if name in RESHAPING and not (bald and own.kind in _LESS_HAIR)]
    restyled = bool(styles) and not has_headwear(person)
    place, landmarks = ("eyes", _EYES) if edit.kind in _OF_THE_EYES else _PLACES.get(slot, ("", []))
    if landmarks and not (slot == "brows" and restyled) and showing.covers(landmarks):
        yield f"Something covers the {place}, so {{}}."
    if (face := look.get("face")) and (slot in _UNDER_A_NEW_FACE or (slot, face.kind) == ("eyes", "skull")):
        yield f"The {face.kind} covers the {place}, so {{}}."
    if slot in ("eyes", "liner") and not look.get("glasses") and showing.lens_opacity > _MOST_COVERED:
        yield "Dark glasses cover the eyes, so {}."
    if slot == "hair colour" and bald and not restyled:
        yield "Too little hair shows, so {}: the head is bald or covered."
    if slot in RESHAPING and has_headwear(person):
        yield "A hat or a scarf in the photo hides the head, so {}: use a photo without."
    if slot in RESHAPING and not restyled:
        yield "The head is bald, so {}."
    if slot == "clothes" and showing.cloth_m2 < _LEAST_CLOTH_M2:
        yield "No clothes show, so {}."
    if slot == "facial hair" and edit.kind in (OWN, NONE) and not showing.has_beard(faintly=edit.kind == NONE):
        yield "No facial hair shows, so {}."
    if slot == "teeth" and teeth(face_of(well_lit(person))).sum() * PIXEL_MM**2 < _LEAST_TEETH_MM2:
        yield "The person's own teeth do not show, so {}."
    if slot == "eyes" and face_of(well_lit(person)).in_eyes_mm.max() < _LEAST_EYE_MM:
        yield "The eyes are shut, so {}."


def left_out(person: Person, look: Look) -> dict[str, str]:
    """A note for each slot whose edit cannot be honoured."""
    said, causes = (
        phrases(look),
        {slot: next(_causes(person, look, slot, edit), "") for slot, edit in look.edits.items()},
    )
    return {slot: cause.format(f"{said[slot]!r} was left out") for slot, cause in causes.items() if cause}
