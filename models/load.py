"""Opening any model file. The first time it is rebuilt and compiled; after that it comes from the cache."""

import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from data.camera import HEIGHT, WIDTH
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.settings import PathLike
from models.files import cache
from models.files.keras_reader.contents import read_stored
from models.files.layer_table import LayerRow
from models.files.locate import ModelFiles, read_files
from models.files.sandbox.run import run_sandboxed
from models.runtime import BUNDLED, Network, sized

CACHE_FORMAT = 4  # raise this whenever the same file would be rebuilt differently


@dataclass(frozen=True)
class Description:
    """What a file holds. Of a .tflite file, only the input's shape and the settings are known."""

    input_shape: list[int | None]
    keras_version: str = ""
    settings: str = ""  # the JSON that `train` leaves
    layers: list[LayerRow] = field(default_factory=list)
    formulas: list[tuple[str, str]] = field(default_factory=list)  # each preprocessing layer, and what it computes
    head: str = ""  # the output that is kept, if there were several
    scales_pixels: bool = False
    classifies: bool = False
    starts_with_convolution: bool = False  # of the input as it is given, apart from layers that change nothing


@dataclass(frozen=True)
class Compiled:
    files: ModelFiles
    description: Description
    content: bytes

    def network(self) -> Network:
        """A model that takes any size of picture is sized for a frame."""
        shape = self.description.input_shape
        try:
            return Network(self.content, sized(shape) if None in shape else None)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"{self.files.path} cannot be run on a {HEIGHT}x{WIDTH} picture.") from error


def load_network(path: PathLike) -> Network:
    """Any model file, ready to run."""
    return load_compiled(path).network()


def load_keras(path: PathLike) -> Any:
    """Any Keras file as one flat Keras 3 model that holds no Lambda, not yet compiled for training."""
    return keras_from(read_files(path))


def keras_from(files: ModelFiles, front: Any = None) -> Any:
    """As `load_keras`, from files that are already read. `front` is as for `rebuild`."""
    if files.is_compiled:
        raise InputError(f"{files.path} is already compiled, so its layers are gone. Give the .h5 or .keras file.")
    stored = read_stored(files)  # before Keras's slow import, so that a damaged file is refused at once
    from models.files.keras_reader.rebuild import rebuild

    return rebuild(files.path, stored, front=front).model


def load_compiled(path: "PathLike | Compiled") -> Compiled:
    """Any model file, compiled for LiteRT. A model that is already open is returned as it is."""
    if isinstance(path, Compiled):
        return path
    files = read_files(path)
    if files.is_compiled and files.path.resolve().parent == BUNDLED.resolve():
        return Compiled(files, Description(list(Network(files.content).input_shape)), files.content)
    if entry := cache.fetch(key := _cache_key(files)):
        entry[0]["layers"] = [LayerRow(*row) for row in entry[0]["layers"]]
        return Compiled(files, Description(**entry[0]), entry[1] or files.content)
    description, content = (_describe_tflite(files), b"") if files.is_compiled else _compile(files)
    if not cache.store(key, asdict(description), content):
        say(f"{cache.folder()} cannot be written, so every start will be this slow. Set LAPWISE_CACHE to a folder.")
    return Compiled(files, description, content or files.content)


def compiles_slowly(path: PathLike) -> bool:
    """Whether opening a file would need TensorFlow. A file that cannot be read does not."""
    with suppress(InputError, OSError):
        files = read_files(path)
        return not (files.is_compiled or cache.fetch(_cache_key(files)))
    return False


def _cache_key(files: ModelFiles) -> str:
    return f"{files.digest}.{CACHE_FORMAT}.network"


def _describe_tflite(files: ModelFiles) -> Description:
    facts = run_sandboxed("probe_tflite.py", files.content)
    if not facts:
        raise InputError(f"{files.path} is damaged, or does not take one float32 picture. Give the Keras file instead.")
    return Description(**json.loads(facts))


def _compile(files: ModelFiles) -> tuple[Description, bytes]:
    stored = read_stored(files)  # before the slow import, so that a damaged file is refused at once
    if "keras" not in sys.modules:
        say(f"Opening {files.path} for the first time: rebuilding and compiling it. Later starts are quick.")
    from models.convert import compile_model
    from models.files.keras_reader.rebuild import rebuild

    rebuilt = rebuild(files.path, stored, for_compiling=True)
    model = rebuilt.model
    try:
        content = compile_model(model)
    except InputError as error:
        raise InputError(f"{files.path}: {error}") from error
    scales = [layer.scale for layer in model.layers if type(layer).__name__ == "Rescaling"]
    last = model.layers[-1]
    description = Description(
        input_shape=list(model.inputs[0].shape[1:]),
        keras_version=stored.keras_version,
        settings=stored.settings,
        layers=rebuilt.layers,
        formulas=rebuilt.formulas,
        head=rebuilt.head,
        scales_pixels=any(isinstance(scale, float) and 0 < abs(scale) < 0.1 for scale in scales),
        classifies="softmax" in (type(last).__name__.lower(), last.get_config().get("activation")),
        starts_with_convolution=_starts_with_convolution(model),
    )
    return description, content


def _starts_with_convolution(model: Any) -> bool:
    """Found by trying a picture, since a layer that changes nothing can be written in many ways."""
    from models.keras_import import keras

    first = next((layer for layer in model.layers if isinstance(layer, keras.layers.Conv2D)), None)
    if first is None or first.input is model.inputs[0]:
        return first is not None
    probe = np.random.default_rng(0).uniform(0, 255, (1, *sized(model.inputs[0].shape[1:]))).astype(np.float32)
    reached = keras.ops.convert_to_numpy(keras.Model(model.inputs[0], first.input)(probe))
    return reached.shape == probe.shape and bool(np.allclose(reached, probe))
