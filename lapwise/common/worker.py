"""A worker process that runs functions for its parent, so that one which crashes or hangs costs only its own call.

It also lets two jobs that both hold the GIL run side by side.
`multiprocessing` is not used: it would run a user's script again, and cannot end one stuck call.
"""

import logging
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import IO, Any, TypeVar

from lapwise.common.cores import WAKE_EVERY_S, Advance
from lapwise.common.errors import InputError, explain, explaining_missing_dlls
from lapwise.common.messages import say
from lapwise.common.quick_import import own_process

Returned = TypeVar("Returned")

START = "import sys; sys.path[:] = sys.argv[1:]; from lapwise.common.worker import serve; serve()"
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


class Crashed(InputError):
    """The process ended in the middle of a call."""


def _send(pipe: IO[bytes], *message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


class Worker:
    """The process starts with the first call, and again after one that ended it. One thread may call at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._reader: threading.Thread | None = None
        self._closed, self._lock = False, threading.Lock()

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def call(
        self, function: Callable[..., Returned], *arguments: object, patience_s: tuple[float, float], advance: Advance
    ) -> Returned:
        """`function(*arguments, advance)`, in the process.

        It fails if it takes longer than the first `patience_s` to advance at all, or the second to advance again.
        """
        return self.start(function, *arguments, patience_s=patience_s, advance=advance)()

    def start(
        self,
        function: Callable[..., Returned],
        *arguments: object,
        patience_s: tuple[float, float] = (math.inf, math.inf),
        advance: Advance = lambda _: None,
    ) -> Callable[[], Returned]:
        """Begin a call, and return the function that waits for it. Until then, this process gains no thread."""
        process = self._running()
        assert process.stdin
        with suppress(OSError):  # if the process has gone, its messages say so
            _send(process.stdin, pickle.dumps((function, arguments)))  # as bytes, so as not to wait for its imports
        return lambda: self._answer(process, patience_s, advance)

    def _next_message(self, wait_s: float) -> tuple[str, Any]:
        due_s = time.monotonic() + wait_s
        while time.monotonic() < due_s:
            with suppress(queue.Empty):
                return self._messages.get(timeout=WAKE_EVERY_S)
        self.stop()
        raise InputError(f"It gave no answer for {wait_s:.0f} s, and was stopped.")

    def _answer(self, process: "subprocess.Popen[bytes]", patience_s: tuple[float, float], advance: Advance) -> Any:
        if self._reader is None:
            self._reader = threading.Thread(target=_read, args=(process.stdout, self._messages), daemon=True)
            self._reader.start()
        wait_s = patience_s[0]
        while True:
            kind, value = self._next_message(wait_s)
            if kind == "returned":
                return value
            if self._closed:
                raise CancelledError
            if kind == "refused":
                raise InputError(value)
            if kind == "ended":
                status = process.wait()
                self.stop()
                raise Crashed(f"It crashed the process that ran it (exit status {status}).")
            if kind == "advanced":
                wait_s = patience_s[1]
                advance(value)
            else:
                say(value)

    def _running(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise CancelledError
            if self._process is None:
                command = [sys.executable, "-P", "-c", START, *sys.path]
                self._process = subprocess.Popen(
                    command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD
                )
                self._messages, self._reader = queue.SimpleQueue(), None
            return self._process

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()
            if self._reader is None and process.stdout:
                process.stdout.close()

    def close(self) -> None:
        """Stop for good. Any thread may do so, and a call in progress is then cancelled."""
        self._closed = True
        self.stop()


def _read(pipe: IO[bytes], messages: "queue.SimpleQueue[tuple[str, Any]]") -> None:
    with pipe, suppress(EOFError, ValueError, pickle.UnpicklingError):
        while True:
            messages.put(pickle.load(pipe))
    messages.put(("ended", None))


def serve() -> None:
    """The worker's own side. What its functions print goes to standard error, and they have no input."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent deals with Ctrl-C
    calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    def answer(kind: str, value: object) -> None:
        try:
            _send(answers, kind, value)
        except OSError:
            os._exit(1)  # the parent has gone

    class ToParent(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            answer("said", record.getMessage())

    logging.getLogger("lapwise").addHandler(ToParent())
    with suppress(EOFError), own_process():
        while True:
            (call,) = pickle.load(calls)
            try:
                with explaining_missing_dlls():
                    function, arguments = pickle.loads(call)
                answer("returned", function(*arguments, lambda amount: answer("advanced", amount)))
            except (InputError, OSError) as error:
                answer("refused", explain(error))
