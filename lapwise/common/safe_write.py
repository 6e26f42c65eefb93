"""The one place that writes outputs, so that nothing of the user's is lost and nothing half-written is ever read.

A command calls `prepare_output` before its work, and writes with `atomic` or `write_output` after it.
"""

import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from lapwise.common.errors import InputError, reason_of
from lapwise.common.file_kinds import Kind, kind_of_file, kind_of_name
from lapwise.common.messages import say
from lapwise.common.streams import is_stream, open_stream

Inputs = Iterable[Path | str | None]


def prepare_output(path: Path, inputs: Inputs = (), *, kind: Kind | None = None) -> None:
    """Make the file's folder, and fail now rather than after the work if the file must not or cannot be written.

    `inputs` are the files that the work reads. `kind` is what will be written, where the suffix may not say.
    """
    refuse_inputs(path, inputs)
    if is_stream(path):
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give a file's name.")
    kind = kind or kind_of_name(path)
    if kind and path.exists() and path.stat().st_size and (found := kind_of_file(path)) is not kind:
        holds = f"is {found.value}, not" if found else "is already there, and is not"
        raise InputError(f"{path} {holds} {kind.value}. Give the output another name.")
    with suppress(FileNotFoundError, NotADirectoryError):
        path.stat()  # raises for a name that the system does not allow, and for a loop of links
    prepare_folder(_target(path).parent)


def prepare_folder(folder: Path) -> None:
    """Make a folder for outputs, and try writing in it: permissions alone do not show a full or read-only disk."""
    if is_stream(folder):
        raise InputError(f"{folder} cannot hold files. Give a folder.")
    if blocking := next((each for each in (folder, *folder.parents) if each.is_file()), None):
        raise InputError(f"{blocking} is a file, not a folder. Choose another folder.")
    trial = _scratch_in(folder)
    try:
        _target(folder).mkdir(parents=True, exist_ok=True)
        trial.write_bytes(b"\0")
    except OSError as error:
        raise InputError(f"{folder} cannot be written to ({reason_of(error)}). Choose another folder.") from error
    finally:
        with suppress(OSError):
            trial.unlink()


def refuse_inputs(path: Path, inputs: Inputs) -> None:
    """Raise if `path` is one of `inputs`, under any of its names."""
    if is_stream(path) or not path.exists():
        return
    for source in filter(None, inputs):
        with suppress(OSError):
            if path.samefile(source):
                raise InputError(f"{path} is the input being read. Give the output another name.")


def keep_existing(path: Path, companions: Sequence[Path] = ()) -> Path:
    """Move what is at `path` to `name.1.ext`, `name.2.ext`..., say so, and return the name to write to.

    That is `path`, unless its file cannot be moved, as on Windows while a player has it open. `companions`, such
    as a model's report, are moved too and take the same number.
    """
    if is_stream(path):
        return path
    target = _target(path)
    others = [_target(other) for other in companions if not is_stream(other)]
    if not any(file.exists() for file in (target, *others)):
        return path
    tag = _free_tag((target, *others), map(str, itertools.count(1)))
    try:
        _move_aside(target, tag)
    except OSError as error:
        return _name_instead(path, error)
    for other in others:
        with suppress(OSError):  # it is met again, and reported, when its turn comes to be written
            _move_aside(other, tag)
    return path


def open_new(path: Path) -> AbstractContextManager[BinaryIO]:
    """Open the name that `keep_existing` gave, for an output that must be readable while it grows."""
    return open_stream(path) if is_stream(path) else _target(path).open("xb")


def write_output(path: Path, content: bytes) -> Path:
    """Write a whole output, and return the name that it got."""
    output = atomic(path)
    with output as scratch:
        scratch.write_bytes(content)
    return output.path


class atomic:
    """Gives a scratch path with the same suffix; once written whole, it takes the place of `path`.

    What was there is kept as by `keep_existing`, unless `keep` is false. Afterwards `.path` is the name that the
    work really got, which is the one to read and to tell the user.
    """

    def __init__(self, path: Path, *, keep: bool = True, companions: Sequence[Path] = ()) -> None:
        self.path, self._keep, self._companions = path, keep, companions
        self._writing = self._write()

    def __enter__(self) -> Path:
        return self._writing.__enter__()

    def __exit__(self, *exception: Any) -> None:
        self._writing.__exit__(*exception)

    @contextmanager
    def _write(self) -> Iterator[Path]:
        streamed = is_stream(self.path)
        folder = Path(tempfile.gettempdir()) if streamed else _target(self.path).parent
        folder.mkdir(parents=True, exist_ok=True)
        scratch, finished = _scratch_in(folder, self.path.suffix), False
        try:
            yield scratch
            if streamed:
                with scratch.open("rb") as file, open_stream(self.path) as stream:
                    shutil.copyfileobj(file, stream)
                return
            with scratch.open("rb+") as file:
                os.fsync(file.fileno())
            if self._keep:
                finished = True
                self._put_in_place(scratch)
            else:
                scratch.replace(self.path)
        except OSError as error:
            if error.errno and error.filename in (None, str(scratch)):
                error.filename = str(self.path)
            raise
        finally:
            if not finished:
                with suppress(OSError):
                    scratch.unlink()

    def _put_in_place(self, scratch: Path) -> None:
        self.path = keep_existing(self.path, self._companions)
        try:
            scratch.replace(_target(self.path))
        except OSError as error:
            self.path = _name_instead(self.path, error)
            try:
                scratch.replace(self.path)
            except OSError:
                raise InputError(f"That failed too, so the new work is left as {scratch}. Rename it.") from error


def _target(path: Path) -> Path:
    """Where a link leads, so that the link itself stays."""
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _scratch_in(folder: Path, suffix: str = "") -> Path:
    return folder / f".partial-{os.urandom(6).hex()}{suffix}"


def _tagged(path: Path, tag: str) -> Path:
    return path.with_name(f"{path.stem}.{tag}{path.suffix}")


def _free_tag(paths: Sequence[Path], tags: Iterable[str]) -> str:
    return next(tag for tag in tags if not any(os.path.lexists(_tagged(path, tag)) for path in paths))


def _move_aside(path: Path, tag: str) -> None:
    if path.is_dir():
        raise IsADirectoryError("it is a folder")
    if path.exists():
        kept = path.replace(_tagged(path, tag))
        say(f"The earlier {path.name} is kept as {kept.name}.")


def _name_instead(path: Path, error: OSError) -> Path:
    target = _target(path)
    tags = itertools.chain(["new"], (f"new{number}" for number in itertools.count(2)))
    instead = _tagged(target, _free_tag([target], tags))
    say(f"{path} cannot be replaced ({reason_of(error)}); another program may have it open. The new one is {instead}.")
    return instead
