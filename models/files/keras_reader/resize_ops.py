"""TensorFlow's resizes. Version 1 samples at pixels' corners and version 2 at their centres."""

from typing import Any

import numpy as np

from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor
from models.keras_import import keras

MAX_SIDE = 4096
OLD_METHODS = ("bilinear", "nearest", "bicubic", "area")  # in the order of version 1's numbers
METHODS = (*OLD_METHODS, "lanczos3", "lanczos5", "gaussian", "mitchellcubic")


def resize(
    graph: Graph, x: Tensor, size: Any, method: Any, *, old_rule: bool, corners: bool = False, antialias: bool = False
) -> Tensor:
    import tensorflow as tf

    method = OLD_METHODS[method] if isinstance(method, int) else method
    rows, columns = (int(side) for side in size)
    if method not in (OLD_METHODS if old_rule else METHODS):
        raise Unsupported(f"resizes by the method {method!r}")
    if len(x.shape) != 4 or not all(0 < (side or 1) <= MAX_SIDE for side in (rows or -1, columns or -1, *x.shape[1:3])):
        raise Unsupported(f"resizes {x.shape[1:]} to {rows}x{columns}; the limit is {MAX_SIDE} a side")

    def run(pictures: Any, size: tuple[int, int] = (rows, columns)) -> Any:
        if old_rule:
            return tf.compat.v1.image.resize(pictures, size, OLD_METHODS.index(method), align_corners=bool(corners))
        return tf.image.resize(pictures, size, method, antialias=bool(antialias))

    if method in ("bilinear", "nearest") and not antialias:
        if not old_rule:
            return graph.add("Resizing", x, height=rows, width=columns, interpolation=method)
        if graph.for_compiling and keras.backend.backend() == "tensorflow":
            return graph.add("Lambda", x, function=run, output_shape=(rows, columns, x.shape[3]))

    def matrix(before: int, after: int) -> Any:
        """Every resize is linear, so resizing the identity matrix gives its own matrix."""
        return run(np.eye(before, dtype=np.float32)[None, :, None, :], (after, 1)).numpy()[0, :, 0, :].T

    return graph.resample(x, matrix(x.shape[1], rows), matrix(x.shape[2], columns))


def resize_images(graph: Graph, x: Tensor, size: Any, method: Any = 0, align_corners: Any = False) -> Tensor:
    """Version 1's `tf.image.resize_images`."""
    if isinstance(size, int):  # before TensorFlow 0.11 the height and the width were two arguments
        size, method, align_corners = (size, method), int(align_corners), False
    return resize(graph, x, size, method, old_rule=True, corners=align_corners)


def resize_by(
    graph: Graph, method: str, x: Tensor, size: Any, align_corners: bool = False, half_pixel_centers: bool = False
) -> Tensor:
    """Version 1's `tf.image.resize_bilinear` and its like."""
    return resize(graph, x, size, method, old_rule=not half_pixel_centers, corners=align_corners)


def resize_either(
    graph: Graph, keras_version: str, x: Tensor, size: Any, method: Any = "bilinear", **more: Any
) -> Tensor:
    """`tf.image.resize`, which is in both versions. Keras before 2.3 ran on version 1 alone, except as tf.keras."""
    method, antialias = more.pop("interpolation", method), more.pop("antialias", False)
    before_2_3 = keras_version.startswith(("1.", "2.0.", "2.1.", "2.2.")) and keras_version != "2.2.4-tf"
    if before_2_3 or "align_corners" in more or isinstance(method, int):
        return resize_images(graph, x, size, method, **more)
    if changed := [name for name, value in more.items() if value and not name.startswith("fill_")]:
        raise Unsupported(f"resizes with {changed[0]}")
    return resize(graph, x, size, method, old_rule=False, antialias=antialias)


def repeat_pixels(graph: Graph, x: Tensor, height_factor: int, width_factor: int, data_format: str = "tf") -> Tensor:
    """The Keras backend's `resize_images`."""
    if data_format not in ("tf", "channels_last"):
        raise ValueError(data_format)
    return graph.add("UpSampling2D", x, size=(height_factor, width_factor))
