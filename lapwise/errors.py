"""The one exception that users see."""

import errno


class InputError(Exception):
    """Something that the user can put right. The message says what happened and what to do next."""


def explain(error: Exception) -> str:
    """One line for the terminal, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        # Windows and libraries each have their own words for a full disk.
        reason = "No space left on device" if error.errno == errno.ENOSPC else error.strerror
        return f"{error.filename}: {reason}" if error.filename else reason
    return str(error) or type(error).__name__
