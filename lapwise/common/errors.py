"""The one exception that users see, and putting other errors into words."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

USERS_FILE = "__run_by_lapwise__"  # a name in the module of a user's file
RUNTIME_INSTALLER = "https://aka.ms/vc14/vc_redist.x64.exe"
# How Python's importer, ctypes and TensorFlow's own check each say it, whatever the system's language.
DLL_FAILURES = ("DLL load failed", "(or one of its dependencies)", "Could not find the DLL")


class InputError(Exception):
    """Something that the user can put right. The message says what happened and what to do next."""


def users_line(error: BaseException) -> str:
    """The last line of a user's file that the error came through, with its file and number, or else ""."""
    import linecache  # only errors need it

    found, step = "", error.__traceback__
    while step:
        if USERS_FILE in step.tb_frame.f_globals:
            file = step.tb_frame.f_code.co_filename
            linecache.checkcache(file)
            found = f"{file}, line {step.tb_lineno} ({linecache.getline(file, step.tb_lineno).strip()[:100]})"
        step = step.tb_next
    return found


def explain(error: BaseException) -> str:
    """One line for the terminal, without Python's decoration."""
    if place := users_line(error):
        words = " ".join(str(error).replace("\x1b[1m", "").replace("\x1b[0m", "").split())  # Keras writes in bold
        return f"{place}: {type(error).__name__}: {words[:400]}"
    if not isinstance(error, Exception):  # such as SystemExit, whose text is only a number
        return repr(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {reason_of(error)}" if error.filename else reason_of(error)
    return str(error) or type(error).__name__


def reason_of(error: OSError) -> str:
    """Without the file's name. Windows and libraries each have their own words for a full disk, so ours are used."""
    return "No space left on device" if error.errno == errno.ENOSPC else error.strerror or str(error)


@contextmanager
def explaining_missing_dlls() -> Iterator[None]:
    """An import inside that fails for want of a DLL raises an `InputError` that says what to install."""
    try:
        yield
    except (ImportError, OSError) as error:
        lines = [line for line in str(error).splitlines() if any(words in line for words in DLL_FAILURES)]
        if not lines:
            raise
        raise InputError(
            f"Windows cannot load a library that Lapwise needs ({lines[0].strip().rstrip('.')}). "
            f"Install the latest Microsoft Visual C++ Redistributable (x64) from {RUNTIME_INSTALLER}, then try again."
        ) from error
