"""Preprocessing that is not in a model's file, because its author's `drive.py` did it."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from models.settings import COLOURS


class Layout(NamedTuple):
    """The picture that a network takes."""

    rows: int
    columns: int
    channels: int
    shape: tuple[int, ...]

    @staticmethod
    def of(shape: tuple[int, ...]) -> "Layout | None":
        if len(shape) == 2:
            return Layout(shape[0], shape[1], 1, shape)
        if len(shape) == 3 and shape[2] in (1, 3):
            return Layout(shape[0], shape[1], shape[2], shape)
        if len(shape) == 3 and shape[0] in (1, 3):
            return Layout(shape[1], shape[2], shape[0], shape)
        return None

    @property
    def channels_first(self) -> bool:
        return self.shape[:2] != (self.rows, self.columns)


@dataclass(frozen=True)
class Preprocessing:
    """Crop, convert, blur, resize to the network's input, then divide by `scale` and add `shift`."""

    rows: tuple[int, int] = (0, HEIGHT)
    colour: str = "rgb"
    blur: int = 0
    resize: str = "bilinear"
    scale: float = 1.0
    shift: float = 0.0
    columns: tuple[int, int] = (0, WIDTH)

    def __str__(self) -> str:
        """The options that give this preprocessing."""
        words = [f"--rows {self.rows[0]}:{self.rows[1]}", f"--colour {self.colour}"]
        if self.columns != Preprocessing.columns:
            words.insert(1, f"--columns {self.columns[0]}:{self.columns[1]}")
        for name in ("blur", "resize", "scale", "shift"):
            if (value := getattr(self, name)) != getattr(Preprocessing, name):
                words.append(f"--{name} {value:g}" if isinstance(value, float) else f"--{name} {value}")
        return " ".join(words)

    def prepare(self, frame: Picture, layout: Layout) -> NDArray[Any]:
        picture: NDArray[Any] = frame[slice(*self.rows), slice(*self.columns)]
        # Rounding to bytes makes the order matter a little. This is the order of the two most copied scripts.
        if self.blur:
            picture = self.resized(self.blurred(self.converted(picture)), layout.rows, layout.columns)
        else:
            picture = self.converted(self.resized(picture, layout.rows, layout.columns))
        if (self.scale, self.shift) != (1, 0):
            picture = picture / np.float32(self.scale) + np.float32(self.shift)
        picture = picture.reshape(layout.rows, layout.columns, layout.channels)
        return picture.transpose(2, 0, 1) if layout.channels_first else picture.reshape(layout.shape)

    # OpenCV is imported only where it is used, so that a model that takes raw frames starts sooner.
    def converted(self, picture: NDArray[Any]) -> NDArray[Any]:
        conversion, channel = COLOURS[self.colour]
        if conversion:
            import cv2

            picture = cv2.cvtColor(picture, getattr(cv2, f"COLOR_{conversion}"))
        return picture if channel is None else picture.reshape(*picture.shape[:2], -1)[..., channel]

    def blurred(self, picture: NDArray[Any]) -> NDArray[Any]:
        import cv2

        return cv2.GaussianBlur(picture, (self.blur, self.blur), 0)

    def resized(self, picture: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
        if picture.shape[:2] == (rows, columns):
            return picture
        import cv2

        method = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA, "nearest": cv2.INTER_NEAREST}[self.resize]
        return cv2.resize(picture, (columns, rows), interpolation=method)
