"""What one browser tab is working on. It lives in memory only."""

import io
import json
import secrets
import shutil
import tempfile
import time
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from PIL import Image

from nerf_diffusion.api.head import Head
from nerf_diffusion.api.output import MAX_SEED, Output
from nerf_diffusion.api.photo import Photo
from nerf_diffusion.api.studio import Studio
from nerf_diffusion.api.subject import Subject
from nerf_diffusion.diffusion.compact.vocabulary import NAMES
from nerf_diffusion.errors import UserError
from nerf_diffusion.media.decoding import decode_photo
from nerf_diffusion.storage import writing
from nerf_diffusion.web.jobs import Reply

MAX_PROMPT_LENGTH = 1000
FILES = {"video": "turntable.mp4", "gif": "turntable.gif", "frames": "frames.zip", "mesh": "head.glb"}

_KEPT_SIZE, _PREVIEW_SIZE = 4096, 768


@dataclass(frozen=True)
class Wish:
    """A request says all that it wants, so a download always matches the page, whatever was cancelled before it."""

    file: str = "mesh"
    prompt: str = ""
    seed: int | None = None
    photo: str | None = None
    face: int | None = None
    crop: list[float] | None = None

    @classmethod
    def parse(cls, body: bytes) -> "Wish":
        try:
            wish = cls(**json.loads(body))
            valid = (
                wish.file in FILES
                and isinstance(wish.prompt, str)
                and (wish.seed is None) != (wish.photo is None)
                and isinstance(wish.seed, int | None)
                and isinstance(wish.face, int | None)
                and all(isinstance(side, int | float) for side in wish.crop or ())
            )
        except (ValueError, TypeError, RecursionError):
            valid = False
        if not valid:
            raise UserError("The studio did not understand the request: reload the page.")
        if len(wish.prompt) > MAX_PROMPT_LENGTH:
            raise UserError(f"The edit is too long: use at most {MAX_PROMPT_LENGTH} characters.")
        return wish


def _chips(head: Head) -> list[dict[str, str | None]]:
    """Each phrase of the prompt as it was read, with the listed edit that it is, if any."""
    phrases = filter(None, (part.strip() for part in ",".join(head.reading).split(",")))
    return [{"phrase": phrase, "edit": NAMES.get(phrase.casefold())} for phrase in phrases]


class Tab:
    def __init__(self) -> None:
        self.last_used = time.monotonic()
        self._photos: dict[str, Photo] = {}  # the latest and the one on screen, by their ids
        self._subject: tuple[Wish, Subject] | None = None
        self._head: Head | None = None

    def upload(self, studio: Studio, data: bytes, keep: str | None) -> Reply:
        """The faces in a photo, and a small copy that any browser can show. Only the photo `keep` is kept beside it."""
        from nerf_diffusion.perception.download import fetch_encoder

        studio.progress("Opening the photo", 0, 1)
        image = decode_photo(io.BytesIO(data), "That file")
        image.thumbnail((_KEPT_SIZE, _KEPT_SIZE))
        photo, name = Photo(image), secrets.token_hex(8)
        fetch_encoder(studio.progress)
        studio.progress("Looking for faces", 0, 1)
        faces = [asdict(box) for box in photo.faces]
        studio.progress("Looking for faces", 1, 1)
        self._photos = {name: photo} | {key: old for key, old in self._photos.items() if key == keep}

        image.thumbnail((_PREVIEW_SIZE, _PREVIEW_SIZE), Image.Resampling.BILINEAR)
        image.convert("RGB").save(preview := io.BytesIO(), "JPEG", quality=88)
        width, height = photo.image.size
        return {"photo": name, "width": width, "height": height, "faces": faces}, preview.getvalue()

    def make(self, studio: Studio, wish: Wish) -> Reply:
        """One of `FILES`."""
        subject = self._subject_for(studio, replace(wish, file="", prompt=""))
        head = self._head
        if head is None or head.subject is not subject or head.settings.prompt != wish.prompt:
            head = self._head = studio.edit(subject, wish.prompt)
        result: dict[str, object] = {
            "name": FILES[wish.file],
            "notes": [*subject.notes, *head.notes],
            "reading": _chips(head),
        }
        result |= {"focal": head.cameras(Output(yaw=0))[0].focal}
        if wish.file == "mesh":
            return result, head.glb()
        with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="nerf-diffusion-") as temporary:
            folder = Path(temporary, "frames")
            head.save(folder, Output(gif=wish.file == "gif"))
            if wish.file == "frames":
                return result, Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes()
            return result, (folder / FILES[wish.file]).read_bytes()

    def _subject_for(self, studio: Studio, person: Wish) -> Subject:
        if self._subject is None or self._subject[0] != person:
            if person.seed is not None:
                if not 0 <= person.seed <= MAX_SEED:
                    raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED}.")
                subject = studio.from_seed(person.seed)
            elif photo := self._photos.get(str(person.photo)):
                subject = studio.from_photo(photo, person.face, person.crop)
            else:
                raise UserError("The studio no longer holds that photo: choose it again.")
            self._subject = person, subject
        return self._subject[1]
