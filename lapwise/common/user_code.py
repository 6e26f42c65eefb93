"""Running a Python file that the user has named: a network's design, or a pilot."""

import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from lapwise.common.errors import USERS_FILE, InputError, explain


def is_python(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ".py" and not Path(path).is_dir()


@contextmanager
def users_errors() -> Iterator[None]:
    """Whatever the user's code raises inside becomes one message, which shows their line."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(explain(error)) from error


def run_file(path: Path, names: Collection[str], advice: str) -> ModuleType:
    """The file as a module, which can import the files beside it.

    One that has none of `names` is not run: it may be an old training script, which would overwrite a model.
    """
    if not path.is_file():
        raise InputError(f"There is no file {path}. {advice}")
    try:
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{path}{line}: {type(error).__name__}: {getattr(error, 'msg', error)}") from error
    if set(names).isdisjoint(code.co_names):
        raise InputError(f"{path} defines no {' or '.join(names)}, so it was not run. {advice}")
    module = ModuleType(f"users_{path.stem}")
    vars(module).update({"__file__": str(path), USERS_FILE: True})
    sys.modules[module.__name__] = module  # where dataclasses and pickle look for it
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.insert(0, folder)
    with users_errors():
        exec(code, vars(module))
    return module
