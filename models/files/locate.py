"""Which files make up a model, and their bytes. This is all that a start from the cache has to read."""

import hashlib
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from data.downloads import refuse_placeholder
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike

MAX_FILE_BYTES = 1_500_000_000
MAX_CONFIG_BYTES = 20_000_000
HDF5_MAGIC, ZIP_MAGIC, TFLITE_MAGIC = b"\x89HDF", b"PK\x03\x04", b"TFL3"
OLD_PYTORCH_MAGIC = 0x1950A86A20F9469CFC6C.to_bytes(10, "little")
ZIP_INDEX_BYTES = 1_000_000  # a zip lists its members at its end
HDF5_SUFFIXES = (".h5", ".hdf5", ".hd5", ".hdf")
MODEL_SUFFIXES = (*HDF5_SUFFIXES, ".keras", ".model", ".tflite")
FORMATS = "Give a Keras model (.h5, .keras, or model.json with its weights beside it) or a .tflite file."


@dataclass(frozen=True)
class ModelFiles:
    path: Path  # as the user named it
    content: bytes  # the whole model, or only its weights
    config: bytes = b""  # model.json, if the layers are in a file of their own

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(hashlib.sha256(self.config).digest() + hashlib.sha256(self.content).digest()).hexdigest()

    @property
    def is_compiled(self) -> bool:
        return self.content[4:8] == TFLITE_MAGIC


def read_files(path: PathLike) -> ModelFiles:
    """The format is told by content, never by suffix. A JSON file and its weights can be opened by either name."""
    path = Path(path)
    if path.is_dir():
        if (path / "saved_model.pb").exists():
            raise InputError(f"{path} is a TensorFlow SavedModel, which is a program. Save the model as .h5 or .keras.")
        inside = find_models(path)
        raise InputError(f"{path} is a folder. Name a model in it" + (f", such as {inside[0]}." if inside else "."))
    if not path.is_file():
        raise InputError(f"There is no model at {path}. Check the name, or train one with `python -m train`.")
    content = _read(path)
    if _is_config(path):
        weights = _weights_for(path)
        if weights is None:
            raise InputError(f"{path} holds only layers. Put its weights beside it, as {path.stem}.h5.")
        return ModelFiles(path, _read(weights), content)
    if content.startswith(HDF5_MAGIC) and b"model_config" not in content:
        config = _config_for(path)
        return ModelFiles(path, content, _read(config) if config else b"")
    if _is_pytorch(content):
        raise InputError(
            f"{path} is a PyTorch file, which holds no network that Lapwise could run by itself. Load it in a pilot.py "
            "that defines steer(frame), as in docs/pytorch.md, or train a model with `python -m train`."
        )
    if content.startswith((HDF5_MAGIC, ZIP_MAGIC)) or content[4:8] == TFLITE_MAGIC:
        return ModelFiles(path, content)
    raise InputError(f"{path} is {'not a model file' if content else 'empty'}. {FORMATS}")


def is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "__MACOSX", "__pycache__")) for part in path.parts)


def find_models(path: Path) -> list[Path]:
    """Every model in a folder and below it; a JSON and its weights count once. A file gives only itself."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.rglob("*") if file.is_file() and not is_hidden(file.relative_to(path)))
    configs = [file for file in files if file.suffix.lower() == ".json" and _is_config(file)]
    paired = {_weights_for(config) for config in configs}
    return sorted(configs + [file for file in files if file.suffix.lower() in MODEL_SUFFIXES and file not in paired])


def model_files(path: Path | None) -> list[Path]:
    """The files that `read_files` may read for a model, which no output may replace."""
    if path is None or not path.is_file():
        return []
    partner = _weights_for(path) if _is_config(path) else _config_for(path)
    return [path, partner] if partner else [path]


def _is_pytorch(content: bytes) -> bool:
    """`torch.save` writes a zip that holds `NAME/data.pkl`, or before version 1.6 a pickle of a magic number."""
    in_zip = content.startswith(ZIP_MAGIC) and b"/data.pkl" in content[:512] + content[-ZIP_INDEX_BYTES:]
    return in_zip or OLD_PYTORCH_MAGIC in content[:32]


def _read(path: Path) -> bytes:
    refuse_placeholder(path)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over the limit of {MAX_FILE_BYTES / 1e9} GB for a model.")
    return path.read_bytes()


def _is_config(path: Path) -> bool:
    content = path.read_bytes() if path.stat().st_size <= MAX_CONFIG_BYTES else b""
    starts_as_json = content.lstrip(b"\xef\xbb\xbf \r\n\t").startswith((b"{", b'"{'))
    return starts_as_json and b"class_name" in content and b"config" in content


def _stem(path: Path) -> str:
    """`model.weights.h5`, `model_weights.h5` and `model_architecture.json` all belong to `model`."""
    return re.sub(r"[-_.]?(weights?|architecture|arch|config)[-_.]?", "", path.stem.lower())


def _partner(path: Path, candidates: list[Path]) -> Path | None:
    same_name = [file for file in candidates if file.stem == path.stem]
    same_stem = [file for file in candidates if _stem(file) == _stem(path)]
    return next((group[0] for group in (same_name, same_stem, candidates) if len(group) == 1), None)


def _siblings(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    return sorted(file for file in path.parent.iterdir() if file.suffix.lower() in suffixes and file.is_file())


def _config_for(weights: Path) -> Path | None:
    return _partner(weights, [file for file in _siblings(weights, (".json",)) if _is_config(file)])


def _weights_for(config: Path) -> Path | None:
    weights = _partner(config, _siblings(config, HDF5_SUFFIXES))
    # A lone weights file is not this JSON's if it is named after another.
    return weights if weights and _config_for(weights) in (config, None) else None
