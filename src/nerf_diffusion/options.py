"""Check what users pass, and name it as they wrote it: a flag in a command, and an argument in Python."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from nerf_diffusion.errors import UserError

_as_flags = ContextVar("as_flags", default=False)


@contextmanager
def naming_flags() -> Iterator[None]:
    token = _as_flags.set(True)
    try:
        yield
    finally:
        _as_flags.reset(token)


def option(name: str, value: object = None) -> str:
    """`--noise-seed 1` or `noise_seed=1`, for a message."""
    if not _as_flags.get():
        return f"`{name}`" if value is None else f"`{name}={value!r}`"
    return f"--{name.replace('_', '-')}" + ("" if value is None or value is True else f" {value}")


def printable(line: str) -> str:
    """A file's name may hold line breaks, terminal escapes or bytes that are no text."""
    return "".join(letter if letter.isprintable() else " " for letter in line)


def plain(value: Any) -> Any:
    """NumPy's and PyTorch's numbers and arrays as Python's own, which JSON can hold."""
    return value.tolist() if hasattr(value, "tolist") else value


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf, whole: bool = False) -> Any:
    """The value as an int or a float. Raises UserError unless it is finite and in range."""
    value = plain(value)
    if isinstance(value, int if whole else int | float) and low <= value <= high and abs(value) != math.inf:
        return value + 0  # True is 1
    span = "" if low == -math.inf else f" from {low} " + ("up" if high == math.inf else f"to {high}")
    raise UserError(f"{option(name)} must be a {'whole' if whole else 'finite'} number{span}, not {value!r:.40}.")


def optional_number(name: str, value: Any, low: float = -math.inf, high: float = math.inf, whole: bool = False) -> Any:
    return None if value is None else number(name, value, low, high, whole)


def numbers(name: str, values: Any) -> tuple[float, ...]:
    """One number or several, as a tuple."""
    values = plain(values)
    several = hasattr(values, "__iter__") and not isinstance(values, str | bytes)
    return tuple(float(number(name, value)) for value in (values if several else [values]))


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise UserError(f"{option(name)} must be text, not {value!r:.40}.")
    return str(value)


def switch(name: str, value: object) -> bool:
    if (value := plain(value)) not in (True, False, None):
        raise UserError(f"{option(name)} must be True or False, not {value!r:.40}.")
    return bool(value)


def source(name: str, value: str | os.PathLike[str]) -> str:
    """A path, a name or a hub address, with a leading ~ expanded. Shells leave it as it is in `--out=~/x`."""
    written = text(name, os.fspath(value) if isinstance(value, os.PathLike) else value)
    if not written.strip() or "\0" in written:
        raise UserError(f"{option(name)} needs a path, not {written!r}.")
    return os.path.expanduser(written)  # noqa: PTH111 - Path's raises for a file named like "~old.jpg"


def path(name: str, value: str | os.PathLike[str]) -> Path:
    found = Path(source(name, value))
    return found.absolute() if str(found).startswith("~") else found  # or "./~" would be expanded the next time


def launched_by_torchrun() -> bool:
    """Other programs set RANK and WORLD_SIZE too."""
    return "TORCHELASTIC_RUN_ID" in os.environ


def replace_fields(record: object, **values: object) -> None:
    """Put checked values in a frozen dataclass, from its `__post_init__`."""
    vars(record).update(values)
