"""Ctrl-C and the other requests to stop: signals, and the closing of a console on Windows."""

import signal
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

Handler = Callable[[int, FrameType | None], object]
OTHER_STOP_SIGNALS = ("SIGTERM", "SIGHUP", "SIGBREAK")  # `kill`, a closed terminal, and Ctrl-Break on Windows
CONSOLE_ENDING_EVENTS = (2, 5, 6)  # CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT and CTRL_SHUTDOWN_EVENT


@contextmanager
def _handled(numbers: Iterable[int], handler: Handler) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()  # no other may set a handler
    earlier = {number: signal.signal(number, handler) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        for number, restored in earlier.items():
            signal.signal(number, restored)


def stop_signals_as_ctrl_c() -> AbstractContextManager[None]:
    """A signal that the process was told to ignore, as by `nohup`, stays ignored."""

    def as_ctrl_c(_number: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)
        if not callable(handler):
            raise KeyboardInterrupt
        handler(signal.SIGINT, frame)

    numbers = [getattr(signal, name) for name in OTHER_STOP_SIGNALS if hasattr(signal, name)]
    return _handled([number for number in numbers if signal.getsignal(number) == signal.SIG_DFL], as_ctrl_c)


def ctrl_c_sets(stopping: threading.Event) -> AbstractContextManager[None]:
    """Ctrl-C only sets the event, however often it comes."""

    def stop(_number: int, _frame: FrameType | None) -> None:
        if not stopping.is_set():  # `set` takes a lock, and one handler can interrupt another
            stopping.set()

    return _handled([signal.SIGINT], stop)


@contextmanager
def deferred_ctrl_c() -> Iterator[threading.Event]:
    """The first Ctrl-C only sets the event, so that work can stop at a tidy point. A second one interrupts."""
    asked = threading.Event()

    def note(_number: int, _frame: FrameType | None) -> None:
        if asked.is_set():
            raise KeyboardInterrupt
        asked.set()

    with _handled([signal.SIGINT], note):
        yield asked


@contextmanager
def before_console_closes(finish: Callable[[], None]) -> Iterator[None]:
    """Windows runs `finish` on a thread of its own, and ends the process when it returns or after five seconds.

    Python's signal handlers would run too late.
    """
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        def handle(event: int) -> bool:
            if event in CONSOLE_ENDING_EVENTS:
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
