"""The files that one tab has sent, in memory and as they came."""

import io
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image

from nerf_diffusion.errors import UserError
from nerf_diffusion.media.decoding import decode_photo
from nerf_diffusion.storage import writing

if TYPE_CHECKING:
    from nerf_diffusion.perception.face import FaceBox

MAX_UPLOAD_BYTES = 64 * 2**20
MAX_HELD_BYTES = 8 * MAX_UPLOAD_BYTES  # six photos, a background and a recording, each of the largest size
MAX_HELD_FILES = 24
THAT_FILE = "That file"


@dataclass(frozen=True)
class Upload:
    data: bytes
    preview: bytes = b""  # of a photo: a small JPEG, which any browser can show
    faces: "list[FaceBox] | None" = None

    def picture(self) -> Image.Image:
        return decode_photo(io.BytesIO(self.data), THAT_FILE)

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        """For a reader that takes only paths. Its messages do not show this one."""
        with private_folder() as folder:
            (path := folder / "upload").write_bytes(self.data)
            try:
                yield path
            except UserError as error:
                raise UserError(*(str(part).replace(str(path), THAT_FILE) for part in error.args)) from error


class Uploads:
    """Earlier ones are kept for Undo, until they are the least recently used of too many."""

    def __init__(self) -> None:
        self._by_id: dict[str, Upload] = {}

    def add(self, upload: Upload) -> str:
        held = self._by_id
        held[name := secrets.token_hex(8)] = upload
        while len(held) > MAX_HELD_FILES or sum(len(each.data) for each in held.values()) > MAX_HELD_BYTES:
            del held[next(iter(held))]
        return name

    def peek(self, name: str) -> Upload | None:
        """Changes nothing, so any thread may call it."""
        return self._by_id.get(name)

    def use(self, name: str, what: str) -> Upload:
        if (upload := self._by_id.pop(name, None)) is None:
            raise UserError(f"The studio no longer holds that {what}: choose it again.")
        self._by_id[name] = upload
        return upload


@contextmanager
def private_folder() -> Iterator[Path]:
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="nerf-diffusion-") as folder:
        yield Path(folder)
