"""Keeping libraries' chatter off the terminal."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

_one_at_a_time = threading.RLock()  # two threads at once would restore each other's silence


@contextmanager
def silenced() -> Iterator[None]:
    """Drop what is printed inside, including what C++ code writes straight to standard error."""
    with _one_at_a_time, open(os.devnull, "w", encoding="utf-8") as nowhere:  # noqa: PTH123
        sys.stderr.flush()
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            with redirect_stdout(nowhere), warnings.catch_warnings(action="ignore"):
                yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)
