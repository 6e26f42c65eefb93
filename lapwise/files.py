"""Writing files so that nothing of the user's is lost and nothing half-written is ever read."""

import itertools
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lapwise.command import say
from lapwise.errors import InputError


def prepare_output(path: Path) -> None:
    """Make the file's folder, and fail now rather than after the work if it cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path.parent} cannot be written to. Choose another folder.")


def spare_name(path: Path) -> Path:
    """The first of `name.1.ext`, `name.2.ext`... that is free."""
    names = (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in itertools.count(1))
    return next(name for name in names if not name.exists())


def keep_existing(path: Path) -> None:
    """Move what is at `path` to a spare name, and say so."""
    if path.exists():
        kept = spare_name(path)
        path.rename(kept)
        say(f"The earlier {path.name} is kept as {kept.name}.")


@contextmanager
def atomic(path: Path, *, keep: bool = True) -> Iterator[Path]:
    """Yield a scratch path with the same suffix; once written whole, it takes the place of `path`.

    With `keep`, what was there stays under a spare name, and `path` is never missing in between.
    """
    prepare_output(path)
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if keep and path.exists():
            kept = spare_name(path)
            with atomic(kept, keep=False) as copy:
                shutil.copy2(path, copy)
            say(f"The earlier {path.name} is kept as {kept.name}.")
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
