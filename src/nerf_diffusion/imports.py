"""Import large libraries quickly."""

import gc
import sys
from importlib import import_module
from types import ModuleType


def imported(name: str) -> ModuleType:
    """`import_module` with the garbage collector paused.

    torch and diffusers make half a million lasting objects, and visiting them again and again is a quarter of the time.
    """
    if name in sys.modules or not gc.isenabled():
        return import_module(name)
    gc.disable()
    try:
        return import_module(name)
    finally:
        gc.freeze()
        gc.unfreeze()  # into the oldest generation, which is seldom visited
        gc.enable()
