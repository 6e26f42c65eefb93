"""What is to be scored: each argument's models, with the names that a table shows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lapwise.common.errors import explain
from models.files.locate import find_models, is_hidden
from models.steering.model import name_of

PYTORCH_SUFFIXES = (".pt", ".pth")


class Entry(NamedTuple):
    model: str  # the path, as it was given or found
    name: str
    source: Path | Callable[..., Any] | None = None  # None for the bundled pilot
    error: str = ""  # why it cannot be scored, if that is known already


def _no_model(folder: Path) -> Entry:
    """A PyTorch file is tried, since opening it says what to do instead."""
    for file in sorted(folder.rglob("*")):
        if file.suffix.lower() in PYTORCH_SUFFIXES:
            return Entry(str(file), folder.name, file)
    error = f"There is no model in {folder}. Give a folder that holds .h5 or .keras files."
    return Entry(str(folder), folder.resolve().name, error=error)


def _in_folder(folder: Path) -> list[Entry]:
    """A folder is one submission, or a class whose every folder is one. A lone model is named after its folder."""
    found = {path: path.relative_to(folder) for path in find_models(folder)}
    if not found:
        return [_no_model(folder)]
    owners = Counter(inside.parts[0] for inside in found.values() if len(inside.parts) > 1)
    if len(found) == 1 and not owners:
        return [Entry(str(path), folder.resolve().name, path) for path in found]
    entries = [
        Entry(str(path), inside.parts[0] if owners[inside.parts[0]] == 1 else inside.as_posix(), path)
        for path, inside in found.items()
    ]
    if len(owners) > 1:
        empty = (inner for inner in folder.iterdir() if inner.is_dir() and inner.name not in owners)
        entries += [_no_model(inner) for inner in empty if not is_hidden(inner.relative_to(folder))]
    return sorted(entries, key=lambda entry: Path(entry.model))


def _of_argument(given: str | Callable[..., Any], file_names: Counter[str]) -> Iterator[Entry]:
    if callable(given):
        yield Entry(name_of(given), name_of(given), given)
        return
    path = Path(given)
    try:
        if path.is_dir():
            yield from _in_folder(path)
        else:  # several files called model.h5 are told apart by their folders
            yield Entry(given, (file_names[path.name] > 1 and path.parent.name) or given, path)
    except OSError as error:
        yield Entry(given, given, error=explain(error))


def entries_of(models: Iterable[str | Callable[..., Any]]) -> list[Entry]:
    """In the order of the arguments. Any that would share a name keep their whole paths."""
    file_names = Counter(Path(given).name for given in models if not callable(given))
    entries = [entry for given in models for entry in _of_argument(given, file_names)]
    names = Counter(entry.name for entry in entries)
    entries = [entry._replace(name=entry.model) if names[entry.name] > 1 else entry for entry in entries]
    return entries or [Entry("bundled pilot", "bundled pilot")]
