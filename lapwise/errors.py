"""The one exception that users see."""


class InputError(Exception):
    """Something that the user can put right. The message says what happened and what to do next."""


def explain(error: Exception) -> str:
    """One line for the terminal, without Python's decoration."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__
