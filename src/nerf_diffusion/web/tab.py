"""What one browser tab is working on. It lives in memory only."""

import io
import time
from contextlib import ExitStack
from dataclasses import asdict
from typing import IO, Any

from PIL import Image

from nerf_diffusion.animation.motion import load_motion
from nerf_diffusion.api.backgrounds import PHOTO, TRANSPARENT
from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import DEFAULT_SWING_DEG, IDLE, Output
from nerf_diffusion.api.photo import Photo
from nerf_diffusion.api.studio import Studio
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.editing.notes import ignored
from nerf_diffusion.editing.settings import Settings
from nerf_diffusion.errors import UserError
from nerf_diffusion.options import numbers
from nerf_diffusion.web.downloads import download
from nerf_diffusion.web.jobs import Reply
from nerf_diffusion.web.saved import open_saved
from nerf_diffusion.web.scene import has_rig, scene
from nerf_diffusion.web.uploads import Upload, Uploads
from nerf_diffusion.web.wish import COLOUR, SCENE, Wish
from nerf_diffusion.web.wording import rows, tweaked

LONGEST_RECORDING_S = 60

_PREVIEW_SIZE = 1024
_KEPT_HEADS = 2  # before and after


class Tab:
    def __init__(self) -> None:
        self.expires = time.monotonic()
        self.uploads = Uploads()
        self._subject: tuple[object, Subject] | None = None
        self._heads: dict[Settings, Head] = {}  # of that subject, least recently used first

    def add_photo(self, studio: Studio, file: IO[bytes]) -> Reply:
        from nerf_diffusion.perception.download import fetch_encoder

        studio.progress("Opening the photo", 0, 1)
        data = file.read()
        photo = Photo(Upload(data).picture())
        fetch_encoder(studio.progress)
        studio.progress("Looking for faces", 0, 1)
        faces, (width, height) = photo.faces, photo.image.size
        studio.progress("Looking for faces", 1, 1)
        name = self.uploads.add(Upload(data, _preview(photo.image), faces))
        return {"id": name, "width": width, "height": height, "faces": list(map(asdict, faces))}, b""

    def add_saved(self, _: Studio, file: IO[bytes]) -> Reply:
        subject, edit = open_saved(file)
        return {"id": self.uploads.add(subject), "edit": edit}, b""

    def add_background(self, _: Studio, file: IO[bytes]) -> Reply:
        data = file.read()
        return {"id": self.uploads.add(Upload(data, _preview(Upload(data).picture())))}, b""

    def add_motion(self, _: Studio, file: IO[bytes]) -> Reply:
        with (upload := Upload(file.read())).on_disk() as path:
            if (length_s := load_motion(path).duration_s) > LONGEST_RECORDING_S:
                raise UserError(
                    f"That recording lasts {length_s:.0f} seconds, and the studio plays {LONGEST_RECORDING_S} at most: "
                    "trim it, or give it to nerf-diffusion generate."
                )
        return {"id": self.uploads.add(upload)}, b""

    def make(self, studio: Studio, wish: Wish) -> Reply:
        """The scene for the viewer, or a download."""
        prompt = tweaked(wish.prompt, wish.tweaks, studio.model.lists_edits)
        settings = Settings(prompt, noise_seed=wish.noise_seed, prompt_weight=wish.prompt_weight)
        head = self._head_for(studio, self._subject_for(studio, wish), settings)
        with ExitStack() as files:
            output = self._output(wish, head, files)
            if wish.file != SCENE:
                return download(head, wish, output)
            drawn, arrays = scene(head, output, set(wish.held))
        notes = [*head.subject.notes, *head.outcome.limits]
        told = {"prompt": prompt, "rows": rows(head), "notes": notes, "small_talk": head.outcome.small_talk}
        can = {
            "retake": not ignored(studio.model, Settings(head.outcome.prompt, noise_seed=1)),
            "move": head.can_move,
            "photo": head.subject.photo is not None,
            "backdrop": head.subject.has_background,
        }
        return drawn | told | {"can": can}, arrays

    def _subject_for(self, studio: Studio, wish: Wish) -> Subject:
        uploads = [self.uploads.use(each.id, "photo") for each in wish.photos]
        saved = wish.saved and self.uploads.use(wish.saved, "file")
        if self._subject is None or self._subject[0] != wish.person:
            if wish.seed is not None:
                subject = studio.from_seed(wish.seed)
            elif saved:
                with saved.on_disk() as path:
                    subject = studio.from_file(path)
            else:
                subject = _from_photos(studio, wish, uploads)
            self._subject, self._heads = (wish.person, subject), {}
        return self._subject[1]

    def _head_for(self, studio: Studio, subject: Subject, settings: Settings) -> Head:
        head = self._heads.pop(settings, None) or studio.edit_quietly(subject, settings)
        self._heads = dict([*self._heads.items(), (settings, head)][-_KEPT_HEADS:])
        return head

    def _background(self, wish: Wish) -> str | Image.Image:
        if wish.background in (PHOTO, TRANSPARENT) or COLOUR.fullmatch(wish.background):
            return wish.background
        upload = self.uploads.use(wish.background, "background")
        return (Upload(upload.preview) if wish.file == SCENE else upload).picture()

    def _output(self, wish: Wish, head: Head, files: ExitStack) -> Output:
        asked: dict[str, Any] = {"size": wish.size, "zoom": wish.zoom, "background": self._background(wish)}
        asked |= {"expression": wish.expression, "motion": wish.motion}
        if wish.motion not in (None, IDLE):
            asked["motion"] = files.enter_context(self.uploads.use(str(wish.motion), "recording").on_disk())
        if wish.file == SCENE:
            asked["motion"] = (asked["motion"] or IDLE) if has_rig(head) else None
            return Output(**asked, yaw=0)
        cameras: dict[str, dict[str, Any]] = {
            "swing": {"swing": min(DEFAULT_SWING_DEG, head.model.prior.camera_range.yaw_deg)} if wish.motion else {},
            "orbit": {"orbit": True},
            "fixed": {"yaw": wish.yaw, "pitch": wish.pitch},
        }
        asked |= {kind: wish.file == kind for kind in ("mesh", "gif", "webp", "webm")}
        asked |= {"triangles": wish.triangles if asked["mesh"] else None, "depth": wish.depth and wish.file == "frames"}
        return Output(**asked, **cameras[wish.camera], eye_contact=wish.eye_contact)


def _from_photos(studio: Studio, wish: Wish, uploads: list[Upload]) -> Subject:
    photos = []
    for number, upload in enumerate(uploads, 1):
        photos.append(Photo(upload.picture(), f"photo {number}" if len(uploads) > 1 else "the photo"))
        if upload.faces is not None:
            photos[-1].faces = upload.faces
    if not any(each.crop for each in wish.photos):
        return studio.from_photo_quietly(photos, [each.face or 0 for each in wish.photos])
    # One photo's crop needs a crop for each of the others.
    crops = [each.crop or _around(photo, each.face) for photo, each in zip(photos, wish.photos, strict=True)]
    return studio.from_photo_quietly(photos, crop=[side for crop in crops for side in numbers("crop", crop)])


def _around(photo: Photo, face: int | None) -> list[float]:
    box = photo.choose(face)[0]
    return [box.x - box.width, box.y - box.width, box.x + box.width, box.y + box.width]


def _preview(picture: Image.Image) -> bytes:
    """Shrinks the picture itself."""
    picture.thumbnail((_PREVIEW_SIZE, _PREVIEW_SIZE), Image.Resampling.BILINEAR)
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()
