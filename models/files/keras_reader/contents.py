"""What a model's files store: the layers' settings as plain data, and each layer's weights."""

import io
import json
import math
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapwise.common.errors import InputError, explain
from models.files.locate import FORMATS, MAX_CONFIG_BYTES, MAX_FILE_BYTES, MODEL_SUFFIXES, ZIP_MAGIC, ModelFiles
from models.files.sandbox.run import run_sandboxed

DAMAGED = "is damaged or cut short. Copy or download it again."

Weights = list[NDArray[np.float32]]


@dataclass(frozen=True)
class Stored:
    config: dict[str, Any]
    keras_version: str  # empty where no file says
    is_theano: bool
    settings: str  # the JSON that `train` leaves
    named_weights: dict[str, list[tuple[str, NDArray[np.float32]]]]  # before Keras 3's format: by top-level layer
    numbered_weights: dict[str, Weights]  # Keras 3's format: by a path of classes, such as `functional/conv2d_1`


def read_stored(files: ModelFiles) -> Stored:
    content, text = files.content, files.config
    metadata: dict[str, Any] = {}
    try:
        if content.startswith(ZIP_MAGIC):
            content, text, metadata = _unzip(files.path, content)
        attributes, arrays = _read_hdf5(files.path, content)
        root = attributes[""] | metadata
        if not text and "model_config" not in root:
            raise InputError(f"{files.path} holds no layers, at most weights. Put {files.path.stem}.json beside it.")
        config = _parse_config(text.decode("utf-8-sig") if text else root["model_config"])
        named = _named_weights(attributes, arrays)
        version = str(config.get("keras_version") or root.get("keras_version") or "")
        # Keras 1 does not name its backend, but only TensorFlow ends a weight's name with ":0".
        names = [name for group in named.values() for name, _ in group]
        implied = "theano" if names and not any(":" in name for name in names) and version < "2" else ""
        backend = root.get("backend") or config.get("backend") or implied
        return Stored(config, version, backend == "theano", str(root.get("lapwise", "")), named, _numbered(arrays))
    except (ValueError, LookupError, TypeError, AttributeError, RuntimeError, EOFError, OverflowError) as error:
        raise InputError(f"{files.path} {DAMAGED} ({explain(error)[:200]})") from error
    except (zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"{files.path} {DAMAGED}") from error


def _unzip(path: Path, content: bytes) -> tuple[bytes, bytes, dict[str, Any]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:

        def member(name: str, limit: int) -> bytes:
            if name not in archive.namelist():
                packed = [each for each in archive.namelist() if each.lower().endswith(MODEL_SUFFIXES)]
                if packed and packed != ["model.weights.h5"]:
                    raise InputError(f"{path} is an archive. Unzip it, and give {packed[0]!r}.")
                raise InputError(f"{path} is a zip with no {name}, so not a Keras model. {FORMATS}")
            entry = archive.getinfo(name)
            if entry.file_size > limit or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{path} holds a {name} that is oddly packed, or over the limit of {limit:,} bytes.")
            with archive.open(entry) as file:
                return file.read(entry.file_size)

        config = member("config.json", MAX_CONFIG_BYTES)
        metadata = json.loads(member("metadata.json", MAX_CONFIG_BYTES))
        return member("model.weights.h5", min(MAX_FILE_BYTES, 10**8 + 20 * len(content))), config, metadata


def _read_hdf5(path: Path, content: bytes) -> tuple[dict[str, Any], dict[str, NDArray[np.float32]]]:
    output = run_sandboxed("read_hdf5.py", content)
    if output is None:
        raise InputError(f"{path} {DAMAGED}")
    offset = output.index(b"\n") + 1
    header = json.loads(output[:offset])
    if "refusal" in header:
        raise InputError(f"{path} {header['refusal']}. Save the model again as one plain file.")
    arrays = {}
    for name, shape in header["shapes"].items():
        arrays[name] = np.frombuffer(output, np.float32, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return header["attributes"], arrays


def _parse_config(text: str) -> dict[str, Any]:
    if len(text) > MAX_CONFIG_BYTES:
        raise ValueError(f"its list of layers is over the limit of {MAX_CONFIG_BYTES:,} bytes")
    config = json.loads(text, object_hook=_unwrap)
    return dict(json.loads(config, object_hook=_unwrap) if isinstance(config, str) else config)


def _unwrap(item: dict[str, Any]) -> Any:
    """The plain value inside each of the wrappers that Keras has used."""
    kind, inner = item.get("class_name"), item.get("config")
    if kind in ("__tuple__", "TensorShape"):
        return item["items"] if "items" in item else item["config"]["value"]
    if kind in ("__numpy__", "__tensor__") and inner:
        return inner["value"]
    if kind == "__slice__" or item.keys() == {"start", "stop", "step"}:
        bounds = inner or item
        return bounds if isinstance(bounds, slice) else slice(bounds["start"], bounds["stop"], bounds["step"])
    if kind == "__ellipsis__":
        return Ellipsis
    return item["value"] if item.get("type") == "ndarray" else item


def _names(attributes: dict[str, Any], key: str) -> list[str]:
    """Keras splits a long list over `key0`, `key1`..."""
    parts = sorted((name for name in attributes if name.startswith(key)), key=lambda name: (len(name), name))
    return [name for part in parts for name in attributes[part]]


def _named_weights(attributes: dict[str, Any], arrays: dict[str, Any]) -> dict[str, list[tuple[str, Any]]]:
    root = "model_weights" if "model_weights" in attributes else ""
    named = {}
    for layer in _names(attributes[root], "layer_names"):
        group = f"{root}/{layer}".lstrip("/")
        if names := _names(attributes[group], "weight_names"):
            named[layer] = [(name, arrays[f"{group}/{name}"]) for name in names]
    return named


def _numbered(arrays: dict[str, Any]) -> dict[str, Weights]:
    numbered: dict[str, Weights] = {}
    for path in sorted(arrays, key=len):
        *owner, folder, _ = ["", "", *re.split(r"[/\\]", path)]
        if folder == "vars":
            classes = [
                part for part in owner if part not in ("", "layers", "_layers", "_layer_checkpoint_dependencies")
            ]
            numbered.setdefault("/".join(classes), []).append(arrays[path])
    return numbered
