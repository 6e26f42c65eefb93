"""Writing an old model again, with all its preprocessing inside, from layers that stock Keras 3 opens."""

import io
import json
import zipfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from data.camera import HEIGHT, WIDTH
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic
from lapwise.common.silence import silenced
from models.files.keras_reader.colour_ops import rgb_to_hsv
from models.files.keras_reader.contents import read_stored
from models.files.keras_reader.graph import Graph, Tensor
from models.files.keras_reader.rebuild import rebuild
from models.files.keras_reader.slice_ops import get_item
from models.files.locate import ModelFiles
from models.keras_import import keras
from models.options import COLOURS
from models.steering.model import SteeringModel
from models.steering.preprocessing import Layout, Preprocessing

LINEAR_CONVERSIONS = ("2BGR", "2YUV", "2YCrCb", "2GRAY")
OPENCV_HSV_RANGES = (180.0, 255.0, 1.0)


def upgraded(files: ModelFiles, steering: SteeringModel | None) -> Any:
    """The Keras model. With `steering` it takes raw frames; without, whatever the file took."""
    if files.is_compiled:
        raise InputError(f"{files.path} is already compiled, so its layers are gone. Give the .h5 or .keras file.")
    front = partial(_front, steering.recipe, steering.layout) if steering else None
    return rebuild(files.path, read_stored(files), front=front).model


def save(model: Any, path: Path, settings: str = "", companions: Sequence[Path] = ()) -> Path:
    """As `write_model`, in a form that stock Keras opens: a model that no `.h5` can hold becomes a `.keras` file."""
    if reason := why_not_in(model, path):
        path = path.with_suffix(".keras")
        say(f"{reason} It is saved as {path}.")
    return write_model(model, path, settings, companions)


def why_not_in(model: Any, path: Path) -> str:
    """Keras reads operations that are not layers only from `.keras` files. Empty if the model suits the suffix."""
    operations = [type(step).__name__ for step in getattr(model, "operations", ()) if not isinstance(step, keras.Layer)]
    if not operations or path.suffix == ".keras":
        return ""
    return f"Keras's own layers cannot express {operations[0]}, so stock Keras could not open {path}."


def write_model(model: Any, path: Path, settings: str = "", companions: Sequence[Path] = ()) -> Path:
    """Save in the format of the suffix, and return the name that the file got.

    An earlier model is kept, and its `companions`, such as its report, are kept under the same number.
    """
    output = atomic(path, companions=companions)
    with output as scratch, silenced():
        if path.suffix == ".keras":
            model.save(scratch)
            _add_metadata(scratch, settings)
        else:
            scratch.write_bytes(_as_hdf5(model, settings))
    return output.path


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


def settings_for(source: Path, steering: SteeringModel) -> str:
    return json.dumps({"upgraded_from": source.name, "preprocessing_moved_inside": str(steering.recipe)})


def _front(recipe: Preprocessing, layout: Layout, graph: Graph) -> tuple[Tensor, Tensor]:
    """The recipe as layers. They do not round to whole bytes between steps, as OpenCV does."""
    frame = keras.Input((HEIGHT, WIDTH, 3), name=graph.name())
    graph.source = "prepare"
    x = get_item(graph, frame, np.s_[:, recipe.rows[0] : recipe.rows[1]])
    steps = [partial(_resize, graph, recipe, layout), partial(_convert, graph, recipe)]
    for step in reversed(steps) if recipe.blur else steps:
        x = step(x)
    if (recipe.scale, recipe.shift) != (1, 0):
        x = graph.rescale(x, 1 / recipe.scale, recipe.shift)
    if layout.channels_first:
        x = graph.add("Permute", x, dims=(3, 1, 2))
    return frame, x if x.shape[1:] == layout.shape else graph.add("Reshape", x, target_shape=layout.shape)


def _resize(graph: Graph, recipe: Preprocessing, layout: Layout, x: Tensor) -> Tensor:
    if x.shape[1:3] == layout[:2] and not recipe.blur:
        return x
    if recipe.resize == "bilinear" and not recipe.blur:
        return graph.add("Resizing", x, height=layout.rows, width=layout.columns)

    def response(axis: int, position: int) -> Any:
        """What OpenCV makes of one bright row or column."""
        line = np.zeros(x.shape[1:3], np.float32)
        line.swapaxes(0, axis)[position] = 1
        picture = recipe.resized(recipe.blurred(line) if recipe.blur else line, layout.rows, layout.columns)
        return picture.swapaxes(0, axis)[:, 0]

    return graph.resample(x, *(np.array([response(axis, at) for at in range(x.shape[1 + axis])]) for axis in (0, 1)))


def _convert(graph: Graph, recipe: Preprocessing, x: Tensor) -> Tensor:
    conversion, channel = COLOURS[recipe.colour]
    if conversion is None:
        return x
    if conversion.endswith(LINEAR_CONVERSIONS):
        black, *primaries = recipe.converted(np.eye(4, 3, -1, np.float32)[None]).reshape(4, -1)
        mixed = graph.rescale(graph.mix(x, primaries - black), offset=256.0 * black)  # 0.5 stands for the byte 128
        return graph.add("ReLU", mixed, max_value=255.0)
    if not conversion.endswith("2HSV"):
        raise InputError(f"Keras cannot express --colour {recipe.colour}. Drive the original, with its options.")
    x = graph.mix(x, np.eye(3)[::-1]) if conversion.startswith("BGR") else x
    x = graph.rescale(rgb_to_hsv(graph, x), np.array(OPENCV_HSV_RANGES))
    return x if channel is None else get_item(graph, x, np.s_[..., channel : channel + 1])
