"""Closing a console on Windows, which ends the process as soon as its handlers return, or after five seconds."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

ENDING_EVENTS = (2, 5, 6)  # CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT and CTRL_SHUTDOWN_EVENT


@contextmanager
def before_console_closes(finish: Callable[[], None]) -> Iterator[None]:
    """Windows runs `finish` on a thread of its own. Python's signal handlers would run too late."""
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        def handle(event: int) -> bool:
            if event in ENDING_EVENTS:
                finish()
            return False  # on to the next handler, which for Ctrl-C is Python's

        handler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)(handle)
        ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
        try:
            yield
        finally:
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, False)
    else:
        yield
