"""Saving a trained model: its Keras file and its compiled copy, each with the settings that made it."""

import json
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from lapwise import __version__
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.safe_write import write_output
from models.convert import compile_model
from models.files.flatbuffer import with_settings
from models.files.save import save
from models.keras_import import keras
from train.common.portable import portable

SETTINGS_FORMAT = 1


def save_trained(
    model: Any, path: Path, settings: Mapping[str, object], *, tflite: bool = False, companions: Sequence[Path] = ()
) -> list[Path]:
    """Write the Keras file, and with `tflite` a compiled copy beside it. Returns their names, in that order.

    `settings` must hold no folder names, since the files may be shared. An earlier model is kept under a numbered
    name, and so are its `companions`, such as its report.
    """
    versions = {"lapwise": __version__, "python": platform.python_version(), "backend": keras.backend.backend()}
    versions |= {library: metadata.version(library) for library in ("keras", "numpy")}
    text = json.dumps({"format": SETTINGS_FORMAT, **settings, "versions": versions})
    compiled = [path.with_suffix(".tflite")] if tflite else []
    with deferred_ctrl_c() as ctrl_c:  # the training would be lost
        # The Keras file comes first, so that a network that cannot be compiled is still kept.
        model = portable(model)
        written = [save(model, path, text, [*compiled, *companions])]
        written += [write_output(each, with_settings(compile_model(model, half_size=True), text)) for each in compiled]
    if ctrl_c.is_set():
        say(f"Stopped. The model is kept as {written[0]}.")
        raise KeyboardInterrupt
    return written
