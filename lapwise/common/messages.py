"""Telling the user things, through the logger `lapwise`. Standard output is left to results."""

import functools
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from logging import Logger

MOST_LISTED = 5


def say(message: str) -> None:
    _logger().info(message, stacklevel=2)


def first_few(items: Sequence[object]) -> str:
    """A list for a message, cut short if it is long."""
    return ", ".join(map(str, items[:MOST_LISTED])) + (", ..." if len(items) > MOST_LISTED else "")


@functools.cache
def _logger() -> "Logger":
    """Set up with the first message, since importing `logging` would add a tenth to the time of `--help`."""
    import logging

    class ToStandardError(logging.Handler):
        """Looks up `sys.stderr` for each message, since notebooks and live displays replace it."""

        def emit(self, record: logging.LogRecord) -> None:
            with suppress(OSError):  # the terminal has closed, and there may still be files to finish
                print(record.getMessage(), file=sys.stderr, flush=True)

    logger = logging.getLogger("lapwise")
    logger.handlers = logger.handlers or [ToStandardError()]  # a program's own handlers and level are kept
    logger.setLevel(logger.level or logging.INFO)
    logger.propagate = False
    return logger
