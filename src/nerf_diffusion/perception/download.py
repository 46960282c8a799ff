"""Fetch the encoder that reads photos. Once it is in the cache, no connection is made."""

import threading
from concurrent.futures import CancelledError, Future, wait
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from nerf_diffusion.progress import Progress, silent
from nerf_diffusion.storage import downloading

ENCODER = "facebook/dinov2-small"
_FILES = ("config.json", "model.safetensors")
_STAGE, _MEGABYTES = "Downloading the photo reader, once", 88
_REPORT_EVERY_S = 0.2


def fetch_encoder(progress: Progress = silent) -> Path:
    """Its folder in the cache."""
    for name in _FILES:
        path = try_to_load_from_cache(ENCODER, name)
        if not isinstance(path, str):
            path = _download(name, progress)
    return Path(str(path)).parent


def _download(name: str, progress: Progress) -> str:
    """On a thread of its own, so that `progress` can cancel it even while the connection stalls."""
    received, abandoned, path = [0.0], threading.Event(), Future[str]()

    class Counter(tqdm):
        def __init__(self, *_: Any, initial: float = 0, **__: Any) -> None:
            super().__init__(disable=True)
            received[0] = initial

        def update(self, n: float | None = 1) -> None:
            if abandoned.is_set():
                raise CancelledError
            received[0] += n or 0

    def fetch() -> None:
        try:
            path.set_result(hf_hub_download(ENCODER, name, tqdm_class=Counter))
        except BaseException as error:
            path.set_exception(error)

    threading.Thread(target=fetch, daemon=True).start()
    try:
        while True:
            progress(_STAGE, min(int(received[0] / 1e6), _MEGABYTES), _MEGABYTES)
            if wait([path], _REPORT_EVERY_S).done:
                with downloading(ENCODER):
                    return path.result()
    finally:
        abandoned.set()
