"""The pictures from which a dataset draws its backgrounds."""

import hashlib
import logging
from pathlib import Path

from PIL import Image

from nerf_diffusion.errors import UserError
from nerf_diffusion.media.decoding import open_photo
from nerf_diffusion.storage import reading

_log = logging.getLogger(__name__)


class Pictures:
    """One file, or those of a folder in the order of their names."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._readable: dict[Path, bool] = {}
        suffixes = Image.registered_extensions()
        with reading(source):
            listed = source.glob("[!.]*") if source.is_dir() else [source]
            chosen = (file for file in listed if file == source or file.suffix.lower() in suffixes)
            self._files = sorted(chosen, key=lambda file: file.name)
            sizes = [(file.name, file.stat().st_size) for file in self._files]
        # Names and sizes are quick to read for any number of files, and the same wherever the folder lies.
        self.fingerprint = f"sha256:{hashlib.sha256(ascii(sizes).encode()).hexdigest()}"
        self.at(0)

    def at(self, share: float) -> Path:
        """The picture so far down the list. One that does not open gives way to the next, so a long run goes on."""
        count = len(self._files)
        for step in range(count):
            if self._opens(file := self._files[(int(share * count) + step) % count]):
                return file
        raise UserError(f"{self._source} holds no picture that can be a background.")

    def _opens(self, file: Path) -> bool:
        if file not in self._readable:
            try:
                open_photo(file)
                self._readable[file] = True
            except UserError as error:
                if file == self._source:
                    raise
                self._readable[file] = False
                _log.warning(f"The background {file.name} is left out. {error}")
        return self._readable[file]
