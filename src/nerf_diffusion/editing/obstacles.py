"""Which edits have nothing to work on, because the thing is missing or something covers it."""

from collections.abc import Iterator
from functools import cached_property

import torch

from nerf_diffusion.editing.light import well_lit
from nerf_diffusion.editing.makeup.beard import beard_share
from nerf_diffusion.editing.makeup.face import PIXEL_MM, face_of
from nerf_diffusion.editing.makeup.mouth import teeth
from nerf_diffusion.editing.memory import remembered
from nerf_diffusion.editing.transfer import material_shares
from nerf_diffusion.geometry.camera import Camera
from nerf_diffusion.geometry.pose import DISTANCE_M
from nerf_diffusion.head import anatomy
from nerf_diffusion.head.parts import Person
from nerf_diffusion.head.regions import LEAST_HAIR_M2
from nerf_diffusion.imaging.maps import sample_image
from nerf_diffusion.prompts.look import OWN, Edit, Look
from nerf_diffusion.prompts.phrasing import phrases
from nerf_diffusion.rendering.interpolation import sample_view

_FRONT, _SIZE = Camera.orbit(0, 0, DISTANCE_M, 2.85), 128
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
_UNDER_A_NEW_FACE = ("brows", "teeth")
_MOST_COVERED = 0.7
_LEAST_CLOTH_M2, _LEAST_BEARD_M2, _LEAST_TEETH_MM2, _LEAST_EYE_MM = 0.001, 0.0002, 8, 1.2


class _Showing:
    """What the front view shows of a person, without the things that they wear on the head."""

    def __init__(self, person: Person) -> None:
        self._person, self._parts = person, [part for part in (person.skin, person.hair, person.clothes) if part]
        self._shares, depth = self._seen(list(map(material_shares, self._parts)))
        self._pixel_m2, self._solid = (depth / _FRONT.focal / _SIZE) ** 2, depth > 0
        below_chin = _FRONT.points(depth)[..., 1] < person.landmarks[anatomy.CHIN, 1]
        _, hair, cloth = self._shares * self._pixel_m2
        self.hair_m2, self.cloth_m2 = hair.sum(), cloth[below_chin].sum()

    def _seen(self, maps: list[torch.Tensor]) -> tuple[torch.Tensor, torch.Tensor]:
        return sample_view([part.mesh for part in self._parts], maps, _FRONT, _SIZE)

    def covers(self, landmarks: list[int]) -> bool:
        hidden = (1 - self._shares[:1]) * self._solid
        return bool(
            sample_image(hidden, _FRONT.project(self._person.landmarks[landmarks])[None]).mean() > _MOST_COVERED
        )

    @cached_property
    def beard_m2(self) -> torch.Tensor:
        maps = [beard_share(well_lit(self._person)), *(torch.zeros(1, 1, 1) for _ in self._parts[1:])]
        return (self._pixel_m2 * (self._seen(maps)[0][0] > 0.5)).sum()


_showing = remembered(_Showing)


def _causes(person: Person, look: Look, slot: str, edit: Edit) -> Iterator[str]:
    """Each is a sentence, with a gap for what was left out."""
    showing, own_beard = _showing(person), (slot, edit.kind) == ("facial hair", OWN)
    place, landmarks = ("eyes", _EYES) if edit.kind in _OF_THE_EYES else _PLACES.get(slot, ("", []))
    if landmarks and not (slot == "brows" and look.get("fringe")) and showing.covers(landmarks):
        yield f"Something covers the {place}, so {{}}."
    if (face := look.get("face")) and (
        slot in _UNDER_A_NEW_FACE or own_beard or (slot, face.kind) == ("eyes", "skull")
    ):
        yield f"The {face.kind} covers the {place}, so {{}}."
    if slot == "hair colour" and showing.hair_m2 < LEAST_HAIR_M2 and not look.get("haircut"):
        yield "Too little hair shows, so {}: the head is bald or covered."
    if slot == "clothes" and showing.cloth_m2 < _LEAST_CLOTH_M2:
        yield "No clothes show, so {}."
    if own_beard and showing.beard_m2 < _LEAST_BEARD_M2:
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
