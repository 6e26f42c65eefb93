"""Shortcuts for importing a huge library. Those that leave a mark on the process are only for our own commands."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_own_process = ContextVar("is_own_process", default=False)


@contextmanager
def own_process() -> Iterator[None]:
    """Say that the process is a command or its worker, and not a user's script or notebook."""
    token = _is_own_process.set(True)
    try:
        yield
    finally:
        _is_own_process.reset(token)


@contextmanager
def quick_import(without: Iterable[str]) -> Iterator[None]:
    """Inside, garbage is not searched for. In a command, the modules `without` also seem not to be installed."""
    hidden = [name for name in without if name not in sys.modules and _is_own_process.get()]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if _is_own_process.get():
            gc.freeze()  # what was imported lasts until the end, so it need never be searched
        if was_collecting:
            gc.enable()
        for name in hidden:
            del sys.modules[name]
