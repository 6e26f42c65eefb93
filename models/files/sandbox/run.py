"""Running a script on a file's bytes in a process of its own, since a damaged file can crash or hang a C library."""

import contextlib
import os
import runpy
import subprocess
import sys
from pathlib import Path

SPARE_MEMORY_BYTES = 2**30
PROCESSOR_S = 8
SLOWEST_BYTES_PER_S = 10_000_000
# Where processor time can be limited, this is generous, so that a busy machine does not make a good file fail.
CLOCK_S = 30 if sys.platform == "win32" else 300


def run_sandboxed(script: str, content: bytes) -> bytes | None:
    """What `script`, beside this file, writes when given `content`; None if it fails or passes a limit."""
    try:
        return subprocess.run(
            [sys.executable, "-P", __file__, script, str(len(content))],  # -P: import nothing from nearby folders
            input=content,
            capture_output=True,
            check=True,
            timeout=CLOCK_S + len(content) / SLOWEST_BYTES_PER_S,
            env=os.environ | {"HDF5_PLUGIN_PRELOAD": "::", "OPENBLAS_NUM_THREADS": "1"},
        ).stdout
    except subprocess.SubprocessError:
        return None


def _limit(content_bytes: int) -> None:
    if sys.platform != "win32":
        import resource

        limits = {
            resource.RLIMIT_CPU: PROCESSOR_S + content_bytes // SLOWEST_BYTES_PER_S,
            resource.RLIMIT_DATA: SPARE_MEMORY_BYTES + 5 * content_bytes,
            resource.RLIMIT_CORE: 0,
        }
        for kind, limit in limits.items():
            with contextlib.suppress(ValueError, OSError):  # a lower one is set, or the system has no such limit
                resource.setrlimit(kind, (limit, limit))


if __name__ == "__main__":
    _limit(int(sys.argv[2]))
    runpy.run_path(str(Path(__file__).with_name(sys.argv[1])), run_name="__main__")
