"""Hiding the few lines that native libraries print as they start, which no setting of theirs turns off."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from contextvars import ContextVar

# False inside the Python API, which leaves its caller's output streams alone.
may_redirect = ContextVar("may_redirect", default=True)


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what is printed inside, including what C++ code writes straight to standard error.

    The streams belong to the whole process, so this does nothing if any other thread is running, as in a notebook.
    """
    if not may_redirect.get() or threading.enumerate() != [threading.current_thread()] or sys.stderr is None:
        yield
        return
    with open(os.devnull, "w", encoding="utf-8") as nowhere:  # noqa: PTH123
        sys.stderr.flush()
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stdout(nowhere), warnings.catch_warnings(action="ignore"):
                yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
