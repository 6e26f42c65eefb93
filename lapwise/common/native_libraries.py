"""What to tell the user when Windows cannot load a library's native code."""

from collections.abc import Iterator
from contextlib import contextmanager

from lapwise.common.errors import InputError

RUNTIME_INSTALLER = "https://aka.ms/vc14/vc_redist.x64.exe"
# How Python's importer, ctypes and TensorFlow's own check each say it, whatever the system's language.
DLL_FAILURES = ("DLL load failed", "(or one of its dependencies)", "Could not find the DLL")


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
