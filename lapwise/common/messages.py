"""Telling the user things, leaving standard output to results."""

import logging
import sys
from contextlib import suppress

logger = logging.getLogger("lapwise")


class _ToStandardError(logging.Handler):
    """Looks up `sys.stderr` for each message, since notebooks and live displays replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # the terminal has closed, and there may still be files to finish
            print(record.getMessage(), file=sys.stderr, flush=True)


logger.addHandler(_ToStandardError())
logger.setLevel(logging.INFO)
logger.propagate = False
say = logger.info
