"""Compile a loop with numba, once for each installation."""

from collections.abc import Callable
from functools import partial
from typing import Any

from numba import njit


def compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiler = partial(njit, nogil=True, fastmath=True, error_model="numpy", forceinline=True, **options)
    try:
        return compiler(cache=True)(function)
    except RuntimeError:  # neither the package's folder nor the user's can be written to
        return compiler()(function)
