"""Lapwise's other packages have everyday names, such as `data` and `models`, which a user's own files often have too.

Python looks in the user's folder first. So the packages are imported from beside this one before anything needs
them, and a user's file of the same name is never run.
"""

import os
import sys

from lapwise.common.errors import InputError

PACKAGES = ("data", "models", "sim", "train", "drive")
ROOT = os.path.dirname(os.path.dirname(__file__))  # noqa: PTH120 - pathlib is slow to import


def import_own_packages() -> None:
    """It is quick, since each `__init__.py` holds only a docstring."""
    sys.path.insert(0, ROOT)
    try:
        for name in PACKAGES:
            __import__(name)
    finally:
        sys.path.remove(ROOT)


def refuse_others_modules() -> None:
    """Raise if something else was imported under one of those names first."""
    for name in PACKAGES:
        file = getattr(sys.modules[name], "__file__", None) or f"module {name!r}"
        if os.path.realpath(file) != os.path.realpath(f"{ROOT}/{name}/__init__.py"):
            raise InputError(
                f"Lapwise needs the name {name!r}, but your {file} is already imported: rename it and restart Python."
            )
