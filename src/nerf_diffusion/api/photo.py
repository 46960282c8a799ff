"""A photo, the faces in it, and which one is meant."""

import os
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, islice, repeat, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PIL import Image

from nerf_diffusion import options
from nerf_diffusion.api.output import MAX_PHOTOS
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.decoding import normalise, open_photo
from nerf_diffusion.options import option

if TYPE_CHECKING:
    from nerf_diffusion.geometry.camera import Camera
    from nerf_diffusion.perception.face import FaceBox

MIN_SIDE = 32
MAX_ASPECT = 20
SMALL_FACE_PX = 100
TURNED_YAW_DEG, TURNED_PITCH_DEG = 35, 25

_FACE_SHARE = 0.62  # of a box around the head
_CROP_MARGIN = 0.35
_HEAD_ENDS_M = {  # of an average bald head
    "the top of the head": [(0, 0.115, 0)],
    "the chin": [(0, -0.09, 0.075)],
    "a side of the head": [(-0.075, 0, 0), (0.075, 0, 0)],
}


class Photo:
    """An upright sRGB picture with no metadata. Positions are pixels from its top left corner."""

    def __init__(self, source: str | Path | Image.Image, name: str = "the photo") -> None:
        """Open a file, or copy a Pillow image that messages call `name`."""
        if isinstance(source, Image.Image):
            self.image, self.name, file = normalise(source), name, getattr(source, "filename", None)
        else:
            file = options.path("photo", source)
            self.image, self.name = open_photo(file), str(file)
        self.files = (Path(os.fsdecode(file)).absolute(),) if file else ()
        short, long = sorted(self.image.size)
        if short < MIN_SIDE or long > MAX_ASPECT * short:
            raise UserError(
                f"Cannot use {self.name} at {self.image.width} x {self.image.height} pixels: each side must be "
                f"at least {MIN_SIDE}, and at most {MAX_ASPECT} times the other."
            )

    @cached_property
    def faces(self) -> list["FaceBox"]:
        """Largest first."""
        from nerf_diffusion.perception.finder import find_faces

        return find_faces(self.image)

    def choose(self, face: int | None = None, crop: Sequence[float] | None = None) -> tuple["FaceBox", list[str]]:
        """The face with this number or in this box (left, top, right, bottom), and notes for the user."""
        if face is not None and crop is not None:
            raise UserError(f"Give {option('face')} or {option('crop')}, not both.")
        box, notes = self._numbered(face) if crop is None else self._cropped(crop)
        if box.width < SMALL_FACE_PX:
            notes.append(f"The face is small, {box.width:.0f} pixels wide, so it will look soft: use a closer photo.")
        return box, notes

    def _numbered(self, face: int | None) -> tuple["FaceBox", list[str]]:
        if not self.faces:
            raise UserError(
                f"No face was found in {self.name}.",
                f"If there is one, give {option('crop')} a box around the head in pixels: LEFT,TOP,RIGHT,BOTTOM.",
            )
        choices = ", ".join(f"{number} at ({box.x:.0f}, {box.y:.0f})" for number, box in enumerate(self.faces))
        if face is not None and not 0 <= face < len(self.faces):
            raise UserError(f"There is no face {face} in {self.name}. Faces count from 0, largest first: {choices}.")
        if face is None and len(self.faces) > 1:
            note = f"Found {len(self.faces)} faces and took the largest. {option('face')} chooses: {choices}."
            return self.faces[0], [note]
        return self.faces[face or 0], []

    def _cropped(self, crop: Sequence[float]) -> tuple["FaceBox", list[str]]:
        left, top, right, bottom = self._within(crop)

        from nerf_diffusion.perception.face import FaceBox
        from nerf_diffusion.perception.finder import find_faces

        # The finder sees a head best with some room around it.
        margin = _CROP_MARGIN * max(right - left, bottom - top)
        around = self._within((left - margin, top - margin, right + margin, bottom + margin))
        found = [
            FaceBox(box.x + around[0], box.y + around[1], box.width) for box in find_faces(self.image.crop(around))
        ]
        # The margin can cut through a face, so the whole photo's sighting of it comes first.
        nearby = [box for box in found if not any(box.is_same(whole) for whole in self.faces)]
        guess = FaceBox((left + right) / 2, top + 0.55 * (bottom - top), _FACE_SHARE * min(right - left, bottom - top))
        if inside := [box for box in (*self.faces, *nearby) if left <= box.x <= right and top <= box.y <= bottom]:
            return min(inside, key=lambda box: box.distance(guess) / box.width), []
        return guess, ["No face was found in the crop, so it was taken as a box around the head."]

    def _within(self, crop: Sequence[float]) -> tuple[int, int, int, int]:
        """The part of a box that lies on the photo."""
        if len(crop) != 4:
            raise UserError("A crop is four numbers of pixels: LEFT,TOP,RIGHT,BOTTOM.")
        width, height = self.image.size
        left, top, right, bottom = (min(max(a, 0), b) for a, b in zip(crop, (width, height) * 2, strict=True))
        if not (right - left >= MIN_SIDE and bottom - top >= MIN_SIDE):
            raise UserError(
                f"The crop must cover at least {MIN_SIDE} x {MIN_SIDE} pixels of {self.name}, "
                f"which is {width} x {height} when upright."
            )
        return round(left), round(top), round(right), round(bottom)


PhotoSource = str | Path | Image.Image | Photo


def open_photos(sources: PhotoSource | Sequence[PhotoSource]) -> list[Photo]:
    """One photo or several."""
    several: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources]
    if not 1 <= len(several) <= MAX_PHOTOS:
        raise UserError(f"Give from 1 to {MAX_PHOTOS} photos of one person, not {len(several)}.")
    names = [f"photo {number}" for number in range(1, len(several) + 1)] if len(several) > 1 else ["the photo"]
    return [each if isinstance(each, Photo) else Photo(each, name) for each, name in zip(several, names, strict=True)]


def face_choices(count: int, face: object, crop: object) -> list[dict[str, Any]]:
    """The arguments of `Photo.choose` for so many photos, from a face or a crop for the first or for each."""
    faces = options.plain(face) if isinstance(options.plain(face), list | tuple) else [face]
    crops = options.plain(crop)
    if not (isinstance(crops, list | tuple) and any(box is None or hasattr(box, "__len__") for box in crops)):
        sides = None if crop is None else options.numbers("crop", crop)
        crops = [sides[start : start + 4] for start in range(0, len(sides), 4)] if sides and count > 1 else [sides]
    crops = [None if box is None else list(options.numbers("crop", box)) for box in crops]
    for name, given in (("face", faces), ("crop", crops)):
        if len(given) not in (1, count):
            raise UserError(f"Give one {option(name)}, which is for the first photo, or one for each photo.")
    pairs = islice(chain(zip_longest(faces, crops), repeat((None, None))), count)
    return [{"face": options.optional_number("face", each, whole=True), "crop": box} for each, box in pairs]


def pose_notes(yaw_deg: float, pitch_deg: float) -> list[str]:
    """What to tell the user about a photo taken from these angles."""
    if abs(yaw_deg) <= TURNED_YAW_DEG and abs(pitch_deg) <= TURNED_PITCH_DEG:
        return []
    return [
        f"The face is turned about {max(abs(yaw_deg), abs(pitch_deg)):.0f} degrees from the camera, so its far side "
        "is a guess: a photo from the front works best."
    ]


def frame_notes(camera: "Camera", size: tuple[int, int]) -> list[str]:
    """What to tell the user about the parts of the head that lie outside a photo of this size."""
    cut = []
    for name, points in _HEAD_ENDS_M.items():
        places = (camera.project(camera.position.new_tensor(points)) * size[0]).tolist()
        if not all(0 <= x <= size[0] and 0 <= y <= size[1] for x, y, _ in places):
            cut.append(name)
    return [f"The photo cuts off {' and '.join(cut)}, so what is missing is a guess: use a wider photo."] if cut else []
