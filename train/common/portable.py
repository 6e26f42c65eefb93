"""Making sure that a network, once saved, opens both in Lapwise and in stock Keras."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FunctionType
from typing import Any

from lapwise.common.errors import InputError, explain
from models.convert import compile_model
from models.files.keras_reader import rebuild
from models.keras_import import keras
from models.load import load_keras
from train.common.loop import all_layers

REPLACE = "Replace it: docs/networks.md lists the layers that can be used."


def portable(model: Any) -> Any:
    """The model, or if it has Lambdas, one with plain layers that do the same. Keras will not open a Lambda."""
    has_lambdas = any(isinstance(layer, keras.layers.Lambda) for layer in all_layers(model))
    return _saved_and_opened(model, model.name) if has_lambdas else model


def check_portable(model: Any, name: str) -> None:
    """Raise now, naming the layer, if the trained model could not be saved or run."""
    for layer in all_layers(model):
        if not type(layer).__module__.startswith("keras."):
            raise InputError(
                f"{name}: layer {layer.name} is a {type(layer).__name__}, whose code cannot be saved. {REPLACE}"
            )
    compile_model(_saved_and_opened(model, name))


def _saved_and_opened(model: Any, name: str) -> Any:
    with tempfile.TemporaryDirectory() as folder, _self_contained_lambdas(model):
        path = Path(folder, "network.keras")
        try:
            model.save(path)
        except Exception as error:  # whatever a layer's settings raise
            raise InputError(f"{name} cannot be saved ({explain(error)[:200]}). {REPLACE}") from error
        try:
            return load_keras(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name).replace(rebuild.ADVICE, REPLACE)) from error


@contextmanager
def _self_contained_lambdas(model: Any) -> Iterator[None]:
    """Keras saves only the name of a `def`, and none of the constants of its file. Have it save both."""
    layers = [layer for layer in all_layers(model) if isinstance(layer, keras.layers.Lambda)]
    originals = [(layer, layer.function, layer.arguments) for layer in layers]
    for layer, function, arguments in originals:
        if isinstance(function, FunctionType) and not str(function.__module__).startswith(("keras.", "tensorflow.")):
            used = {name: function.__globals__.get(name) for name in function.__code__.co_names}
            constants = {
                name: value for name, value in used.items() if isinstance(value, int | float | str | tuple | list)
            }
            layer.function = FunctionType(
                function.__code__, function.__globals__, "<lambda>", function.__defaults__, function.__closure__
            )
            layer.arguments = {**constants, **arguments}
    try:
        yield
    finally:
        for layer, function, arguments in originals:
            layer.function, layer.arguments = function, arguments
