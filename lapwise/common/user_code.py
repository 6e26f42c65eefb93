"""Running a Python file that the user has named: a network's design, or a pilot."""

import atexit
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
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


def _is_in(folder: Path, name: str) -> bool:
    file = getattr(sys.modules[name], "__file__", None)
    return file is not None and Path(file) in (folder / f"{name}.py", folder / name / "__init__.py")


_imports = ExitStack()  # those of the latest file, whose functions may import more when they are called
atexit.register(_imports.close)  # any later, and `sys.path` is gone


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """What is imported from the folder is forgotten afterwards, since the next pilot may have its own `model.py`."""
    earlier = set(sys.modules)
    sys.path.insert(0, str(folder))
    try:
        yield
    finally:
        if str(folder) in sys.path:
            sys.path.remove(str(folder))
        new = set(sys.modules) - earlier
        own = {name for name in new if _is_in(folder, name)}
        for name in new:
            if name.partition(".")[0] in own:
                del sys.modules[name]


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
    _imports.close()
    _imports.enter_context(_importing_from(path.resolve().parent))
    with users_errors():
        exec(code, vars(module))
    return module
