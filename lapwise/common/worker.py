"""A worker process that runs functions for its parent, so that one which crashes or hangs costs only its own call.

`multiprocessing` is not used: it would run a user's script again, and cannot end one stuck call.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import IO, Any, TypeVar

from lapwise.common.cores import Advance
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.quick_import import own_process

Returned = TypeVar("Returned")

START = "import sys; sys.path[:] = sys.argv[1:]; from lapwise.common.worker import serve; serve()"
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1")


def _send(pipe: IO[bytes], *message: object) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


class Worker:
    """The process starts with the first call, and again after one that ended it. One thread may call at a time."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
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
        wait_s = patience_s[0]
        process = self._running()
        assert process.stdin
        with suppress(OSError):  # if the process has gone, its messages say so
            _send(process.stdin, function, arguments)
        while True:
            try:
                kind, value = self._messages.get(timeout=wait_s)
            except queue.Empty:
                self.stop()
                raise InputError(f"It gave no answer for {wait_s:.0f} s, and was stopped.") from None
            if kind == "returned":
                returned: Returned = value
                return returned
            if self._closed:
                raise CancelledError
            if kind == "ended":
                status = process.wait()
                self.stop()
                raise InputError(f"It crashed the process that ran it (exit status {status}).")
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
                self._messages = queue.SimpleQueue()
                threading.Thread(target=_read, args=(self._process.stdout, self._messages), daemon=True).start()
            return self._process

    def stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
        if process and process.stdin:
            process.kill()
            process.wait()
            with suppress(OSError):
                process.stdin.close()

    def close(self) -> None:
        """Stop for good. Any thread may do so, and a call in progress is then cancelled."""
        self._closed = True
        self.stop()


def _read(pipe: IO[bytes], messages: "queue.SimpleQueue[tuple[str, Any]]") -> None:
    with pipe, suppress(EOFError, pickle.UnpicklingError):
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
            function, arguments = pickle.load(calls)
            answer("returned", function(*arguments, lambda amount: answer("advanced", amount)))
