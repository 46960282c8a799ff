"""Keep diffusers' and transformers' chatter out of our progress bars and one-line errors."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from safetensors import SafetensorError

from nerf_diffusion.errors import UserError
from nerf_diffusion.storage import aside

_BESIDE_THE_POINT = (
    "kept in float32: []",  # of diffusers' own cast, whenever it loads an IP-Adapter
    "requires torchvision",  # Pillow does as well
    "A black image will be returned",  # we refuse instead
    "An error occurred while trying to fetch",  # and is raised too
)


def _worth_saying(record: logging.LogRecord) -> bool:
    return not any(words in record.getMessage() for words in _BESIDE_THE_POINT)


@contextmanager
def quietly() -> Iterator[None]:
    """Their other warnings, such as of missing weights, still show."""
    from diffusers.utils import logging as diffusers_logging
    from transformers.utils import logging as transformers_logging

    with ExitStack() as restore:
        restore.enter_context(warnings.catch_warnings())
        warnings.filterwarnings("ignore", "The configuration file of", FutureWarning)  # which diffusers then repairs
        for library in (diffusers_logging, transformers_logging):
            if library.is_progress_bar_enabled():
                library.disable_progress_bar()
                restore.callback(library.enable_progress_bar)
            for handler in library.get_logger().handlers:
                handler.addFilter(_worth_saying)
                restore.callback(handler.removeFilter, _worth_saying)
        yield


@contextmanager
def opening(source: str | Path, kind: str) -> Iterator[None]:
    """Load quietly, and report in one line whatever is raised for a folder that is incomplete or of another kind."""
    with quietly():
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
            raise UserError(f"Cannot open {source} as {kind}.", aside(error)) from error
