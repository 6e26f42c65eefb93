"""The one exception that users see."""

import errno


class InputError(Exception):
    """Something that the user can put right. The message says what happened and what to do next."""


def explain(error: Exception) -> str:
    """One line for the terminal, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {reason_of(error)}" if error.filename else reason_of(error)
    return str(error) or type(error).__name__


def reason_of(error: OSError) -> str:
    """Without the file's name. Windows and libraries each have their own words for a full disk, so ours are used."""
    return "No space left on device" if error.errno == errno.ENOSPC else error.strerror or str(error)
