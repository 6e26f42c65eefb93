"""Shortcuts for importing a huge library. They change the whole process, so only our own commands take them."""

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
    """Inside, the modules `without` seem not to be installed. What is imported is never searched for garbage."""
    if not _is_own_process.get():
        yield
        return
    hidden = [name for name in without if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        for name in hidden:
            del sys.modules[name]
