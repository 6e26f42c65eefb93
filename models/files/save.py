"""Writing a Keras model, with Lapwise's settings inside, as a file that stock Keras 3 opens."""

import io
import json
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import h5py

from lapwise.common.messages import say
from lapwise.common.safe_write import atomic
from models.keras_import import keras


def save(model: Any, path: Path, settings: str = "", companions: Sequence[Path] = ()) -> Path:
    """Save in the format of the suffix, or as `.keras` if `.h5` cannot hold the model. Returns the name that it got.

    An earlier model is kept under a numbered name, and so are its `companions`, such as its report.
    """
    if reason := why_not_in(model, path):
        path = path.with_suffix(".keras")
        say(f"{reason} It is saved as {path}.")
    output = atomic(path, companions=companions)
    with output as scratch:
        if path.suffix == ".keras":
            model.save(scratch)
            _add_metadata(scratch, settings)
        else:
            scratch.write_bytes(_as_hdf5(model, settings))
    return output.path


def why_not_in(model: Any, path: Path) -> str:
    """Why a file of this suffix cannot hold the model, or "" if it can. An `.h5` holds no operations but layers."""
    operations = [type(step).__name__ for step in getattr(model, "operations", ()) if not isinstance(step, keras.Layer)]
    if not operations or path.suffix == ".keras":
        return ""
    return f"Keras's own layers cannot express {operations[0]}, so stock Keras could not open {path}."


class _InMemory(h5py.File):  # type: ignore[misc]
    def __str__(self) -> str:
        return "model.h5"  # Keras chooses the format by this name


def _as_hdf5(model: Any, settings: str) -> bytes:
    """Built in memory, since the HDF5 library crashes the process when a disk fills up under it."""
    content = io.BytesIO()
    with _InMemory(content, "w") as file:
        model.save(file, include_optimizer=False)
        file.attrs["lapwise"] = settings
    return content.getvalue()


def _add_metadata(path: Path, settings: str) -> None:
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["metadata.json"] = json.dumps(json.loads(members["metadata.json"]) | {"lapwise": settings}).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
