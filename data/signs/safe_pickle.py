"""The course's pickles, read as arrays only. No class or function that a pickle names is ever called."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapwise.common.errors import InputError, explain

ARRAY_PARTS = frozenset({"_reconstruct", "_frombuffer", "ndarray", "dtype"})


class _StoredArray:
    """Keeps the arguments meant for NumPy's constructors, which a malicious pickle could make read any memory."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def array(self) -> NDArray[Any]:
        if self.state is None:  # protocol 5
            content, kind, shape, order = self.arguments[:4]
        else:
            _, shape, kind, fortran, content = self.state
            order = "F" if fortran else "C"
        dtype = np.dtype(str(kind.arguments[0])).newbyteorder(kind.state[1])
        if dtype.kind not in "uif":
            raise ValueError("an array holds something other than numbers")
        return np.frombuffer(_bytes(content), dtype).reshape(shape, order=order)


def _bytes(content: Any, _encoding: str = "") -> Any:
    """Protocols before 3 store bytes as Latin-1 text."""
    return content.encode("latin-1") if isinstance(content, str) else content


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.partition(".")[0] == "numpy" and name in ARRAY_PARTS:
            return _StoredArray
        if (module, name) == ("_codecs", "encode"):
            return lambda *arguments: _bytes(*arguments)
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and only arrays are read")


def read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays of a pickled dictionary."""
    try:
        with path.open("rb") as file:
            content = _ArrayUnpickler(file, encoding="latin-1").load()
        return {key: value.array() for key, value in content.items() if isinstance(value, _StoredArray)}
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(f"{path} is not a pickle of arrays ({explain(error)}). Download it again.") from error
