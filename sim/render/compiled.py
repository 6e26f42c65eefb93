"""Compiling the loops over pixels with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
OPTIONS = {"fastmath": {"contract", "arcp", "nsz", "nnan", "reassoc"}, "error_model": "numpy", "nogil": True}


def inlined(function: Function) -> Function:
    """For a step that compiled code calls."""
    return cast(Function, numba.njit(function, forceinline=True, _nrt=False, **OPTIONS))


def compiled(function: Function) -> Function:
    """It is compiled at its first call, and kept on disk for later runs."""
    try:
        return cast(Function, numba.njit(function, cache=True, **OPTIONS))
    except RuntimeError:  # neither this folder nor the user's cache can be written
        return cast(Function, numba.njit(function, **OPTIONS))
