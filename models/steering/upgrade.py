"""Rebuilding an old model with all of its preprocessing inside, from layers that stock Keras 3 opens."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from data.camera import HEIGHT, WIDTH
from lapwise.common.errors import InputError
from models.files.keras_reader.colour_ops import rgb_to_hsv
from models.files.keras_reader.graph import Graph, Tensor
from models.files.keras_reader.slice_ops import get_item
from models.files.locate import ModelFiles
from models.keras_import import keras
from models.load import keras_from
from models.settings import COLOURS
from models.steering.model import SteeringModel
from models.steering.preprocessing import Layout, Preprocessing

LINEAR_CONVERSIONS = ("2BGR", "2YUV", "2YCrCb", "2GRAY")
OPENCV_HSV_RANGES = (180.0, 255.0, 1.0)


def upgraded(files: ModelFiles, steering: SteeringModel | None) -> Any:
    """The Keras model. With `steering` it takes raw frames; without, whatever the file took."""
    return keras_from(files, partial(_front, steering.preprocessing, steering.layout) if steering else None)


def settings_for(source: Path, steering: SteeringModel) -> str:
    return json.dumps({"upgraded_from": source.name, "preprocessing_moved_inside": str(steering.preprocessing)})


def _front(preprocessing: Preprocessing, layout: Layout, graph: Graph) -> tuple[Tensor, Tensor]:
    """The preprocessing as layers. They do not round to whole bytes between steps, as OpenCV does."""
    frame = keras.Input((HEIGHT, WIDTH, 3), name=graph.name())
    graph.source = "prepare"
    x = get_item(graph, frame, np.s_[:, slice(*preprocessing.rows), slice(*preprocessing.columns)])
    steps = [partial(_resize, graph, preprocessing, layout), partial(_convert, graph, preprocessing)]
    for step in reversed(steps) if preprocessing.blur else steps:
        x = step(x)
    if (preprocessing.scale, preprocessing.shift) != (1, 0):
        x = graph.rescale(x, 1 / preprocessing.scale, preprocessing.shift)
    if layout.channels_first:
        x = graph.add("Permute", x, dims=(3, 1, 2))
    return frame, x if x.shape[1:] == layout.shape else graph.add("Reshape", x, target_shape=layout.shape)


def _resize(graph: Graph, preprocessing: Preprocessing, layout: Layout, x: Tensor) -> Tensor:
    if x.shape[1:3] == layout[:2] and not preprocessing.blur:
        return x
    if preprocessing.resize == "bilinear" and not preprocessing.blur:
        return graph.add("Resizing", x, height=layout.rows, width=layout.columns)

    def response(axis: int, position: int) -> Any:
        """What OpenCV makes of one bright row or column."""
        line = np.zeros(x.shape[1:3], np.float32)
        line.swapaxes(0, axis)[position] = 1
        picture = preprocessing.resized(
            preprocessing.blurred(line) if preprocessing.blur else line, layout.rows, layout.columns
        )
        return picture.swapaxes(0, axis)[:, 0]

    return graph.resample(x, *(np.array([response(axis, at) for at in range(x.shape[1 + axis])]) for axis in (0, 1)))


def _convert(graph: Graph, preprocessing: Preprocessing, x: Tensor) -> Tensor:
    conversion, channel = COLOURS[preprocessing.colour]
    if conversion is None:
        return x
    if conversion.endswith(LINEAR_CONVERSIONS):
        black, *primaries = preprocessing.converted(np.eye(4, 3, -1, np.float32)[None]).reshape(4, -1)
        mixed = graph.rescale(graph.mix(x, primaries - black), offset=256.0 * black)  # 0.5 stands for the byte 128
        return graph.add("ReLU", mixed, max_value=255.0)
    if not conversion.endswith("2HSV"):
        raise InputError(f"Keras cannot express --colour {preprocessing.colour}. Drive the original, with its options.")
    x = graph.mix(x, np.eye(3)[::-1]) if conversion.startswith("BGR") else x
    x = graph.rescale(rgb_to_hsv(graph, x), np.array(OPENCV_HSV_RANGES))
    return x if channel is None else get_item(graph, x, np.s_[..., channel : channel + 1])
