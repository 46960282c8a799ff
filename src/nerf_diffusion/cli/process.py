"""Shortcuts for a process that is the command's own. They would be out of place in somebody else's program."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Callable

from nerf_diffusion.diffusion.library import import_diffusers

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_MALLOC_OPTIONS = {_M_TRIM_THRESHOLD: 512 << 20, _M_MMAP_THRESHOLD: 32 << 20, _M_ARENA_MAX: 1}
_OPTIONAL_IN_DIFFUSERS = ("accelerate", "peft", "scipy", "transformers")
_OBJECTS_PER_COLLECTION = 20_000

_owned = False


def own(command: Callable[[], int]) -> None:
    """Run a command, and exit with its status. Threads and exit handlers finish, but modules are not taken apart."""
    global _owned
    _owned, statuses = True, list[int]()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(_leave, statuses)  # the first to be registered is the last to run
    statuses.append(command())
    sys.exit(*statuses)


def _leave(statuses: list[int]) -> None:
    """There is no status if the command raised, and Python then exits as usual."""
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
        os._exit(statuses[0])


def reuse_freed_memory() -> None:
    """glibc hands each large array back to the system, which then has to fault in the pages of the next."""
    if _owned and platform.libc_ver()[0] == "glibc":
        for option in _MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(*option)


def import_diffusers_alone() -> None:
    """As if its optional dependencies were not installed, which halves the time. Only Stable Diffusion needs them."""
    if not _owned:
        return
    loaded = {name: sys.modules[name] for name in _OPTIONAL_IN_DIFFUSERS if name in sys.modules}
    sys.modules.update(dict.fromkeys(_OPTIONAL_IN_DIFFUSERS))  # type: ignore[arg-type]
    try:
        import_diffusers()
    finally:
        for name in _OPTIONAL_IN_DIFFUSERS:
            del sys.modules[name]
        sys.modules.update(loaded)


def keep_loaded() -> None:
    """Spare the garbage collector all that is loaded so far."""
    if _owned:
        gc.freeze()
