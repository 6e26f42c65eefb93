"""The settings that describe a model file, and the preprocessing that it needs. Importing this is quick."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lapwise.common.settings import Choice, File, Flag, Kept, Number, Option, Settings

FRAME_ROWS, FRAME_COLUMNS = 160, 320
# OpenCV's conversion and the one channel kept, likeliest first. `swapped-` is the result of mistaking RGB for BGR.
COLOURS: dict[str, tuple[str | None, int | None]] = {
    "rgb": (None, None),
    "bgr": ("RGB2BGR", None),
    **{name.lower(): (f"RGB2{name}", None) for name in ("YUV", "HSV", "HLS")},
    **{f"swapped-{name.lower()}": (f"BGR2{name}", None) for name in ("YUV", "HSV", "HLS")},
    "ycrcb": ("RGB2YCrCb", None),
    "lab": ("RGB2Lab", None),
    "grey": ("RGB2GRAY", 0),
    "swapped-grey": ("BGR2GRAY", 0),
    "saturation": ("RGB2HSV", 1),
    "hls-saturation": ("RGB2HLS", 2),
}
PREPROCESSING_STEPS = ("rows", "columns", "colour", "blur", "resize", "scale", "shift")


class Crop(Option[str | tuple[int, int], tuple[int, int] | None]):
    """A range of a frame's rows or columns, given as a slice is written ("60:135", "60:-25") or as a pair."""

    what, size, example = "rows", FRAME_ROWS, "60:135"

    def convert(self, value: Any) -> tuple[int, int]:
        text = ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
        if match := re.fullmatch(r"(\d{0,3}):(-?\d{1,3})?", text):
            start, stop = int(match[1] or 0), int(match[2] or self.size)
            kept = range(self.size)[start:stop]
            if kept and stop <= self.size:
                return kept.start, kept.stop
        raise ValueError(f"{text} is not a range of {self.what} within 0:{self.size}, such as {self.example}")


class ColumnCrop(Crop):
    what, size, example = "columns", FRAME_COLUMNS, "20:300"


class Colour(Choice[str | None]):
    def convert(self, value: Any) -> object:
        return super().convert(str(value).lower().replace("gray", "grey"))


class KerasOutput(File[Kept]):
    """The name of a model to write. One with no suffix gets `.h5`."""

    def convert(self, value: Any) -> Path:
        path = super().convert(value)
        if not path.suffix and not path.is_dir():
            path = path.with_suffix(".h5")
        if path.suffix not in (".h5", ".keras") or path.name.endswith(".weights.h5"):
            raise ValueError(f"Keras would not open {path} as a model. Give a name such as new.h5 or new.keras")
        return path


class Design(Option[object, object]):
    """A network to train: one of `names`, a Python file that defines `build()`, or from Python a Keras model."""

    def __init__(self, what: str, *names: str) -> None:
        super().__init__(f"{what}: a file whose build() returns a Keras model", metavar="FILE.py")
        self.names = names
        if names:
            self.help += f", or one of {', '.join(names)} (default: {names[0]})"

    def convert(self, value: Any) -> object:
        if not isinstance(value, str | os.PathLike):
            if not callable(value):
                raise ValueError(f"give a Keras model, or a function or file that builds one, not {value!r:.60}")
            return value
        if str(value).lower() in self.names:
            return str(value).lower()
        if Path(value).suffix.lower() != ".py":
            raise ValueError(f"give {', '.join([*self.names, 'a .py file that defines build()'])}, not {value}")
        return Path(value)


class PreprocessingSettings(Settings):
    heading = "preprocessing outside the model, for one whose own drive.py changed each frame first"

    match: File[Path | None] = File("find it by trying candidates on a recording, and remember it", metavar="LOG")
    rows: Crop = Crop("keep these rows, such as 60:135, and resize to fit", metavar="TOP:BOTTOM")
    columns: ColumnCrop = ColumnCrop("keep these columns, such as 20:300", metavar="LEFT:RIGHT")
    colour: Colour = Colour(COLOURS, f"one of {', '.join(COLOURS)}", alias="--color", metavar="NAME")
    blur: Choice[int | None] = Choice((0, 3, 5, 7, 9), "a Gaussian blur of this many pixels")
    resize: Choice[str | None] = Choice(("bilinear", "area", "nearest"), "how to resize (default: bilinear)")
    scale: Number[float | None] = Number(0.001, 65535.0, "divide the pixels by this, such as 255")
    shift: Number[float | None] = Number(-255.0, 255.0, "then add this, such as -0.5")

    def check(self) -> None:
        if self.match:
            self.refuse(PREPROCESSING_STEPS, "cannot go with --match, which finds all of the preprocessing")


def as_driver(value: Any) -> str | Callable[..., Any]:
    """A model's path, spelt as it was given. From Python, a loaded model, a steering function or a `Pilot` instead."""
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if hasattr(value, "count_params"):
        raise ValueError("save the Keras model, and give its file")
    if isinstance(value, type) or not callable(value):
        raise ValueError(f"give a model's file, a loaded model, a steering function or a Pilot, not {value!r:.60}")
    driver: Callable[..., Any] = value
    return driver


class ModelSettings(PreprocessingSettings):
    model: File[Path] = File("a .h5, .keras, model.json or .tflite file", flag="MODEL")
    json: Flag = Flag("print its training settings and its layers as one JSON object")
    upgrade: KerasOutput[Path | None] = KerasOutput("write a .h5 or .keras that stock Keras 3 opens", metavar="NEW.h5")
