"""Outputs that are not files on a disk: `-` for standard output, devices and pipes. They are written through."""

import os
import stat
import sys
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import BinaryIO, TextIO

from lapwise.common.errors import InputError

STANDARD_OUTPUT = Path("-")


def is_standard_output(path: Path) -> bool:
    """`-`, or another name for where standard output goes, such as /dev/stdout."""
    with suppress(OSError):
        status = path.stat()
        # Windows gives every device and pipe the same number, 0.
        if status.st_ino and os.path.samestat(status, os.fstat(1)):
            return True
    return path == STANDARD_OUTPUT


def is_stream(path: Path) -> bool:
    with suppress(OSError):
        mode = path.stat().st_mode
        if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            return True
    return is_standard_output(path)


def open_stream(path: Path) -> AbstractContextManager[BinaryIO]:
    if is_standard_output(path):
        sys.stdout.flush()
        return nullcontext(sys.stdout.buffer)
    return path.open("wb")


def summary_stream(*outputs: Path | None) -> TextIO:
    """Where a command prints its summary: standard output, unless one of its `outputs` is going there."""
    return sys.stderr if any(path and is_standard_output(path) for path in outputs) else sys.stdout


def refuse_mixed_output(as_json: bool, *outputs: Path | None) -> None:
    if sum([as_json, *(is_standard_output(path) for path in outputs if path)]) > 1:
        raise InputError("Only one output can go to standard output. Give the others a file's name.")
