"""How many cores there are to work on."""

import os


def usable_cores() -> int:
    """A container or a cluster may allow fewer than the computer has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
