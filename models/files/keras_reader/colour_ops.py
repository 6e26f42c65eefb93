"""Colour conversions, as TensorFlow and the Keras applications define them."""

import re

import numpy as np

from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor
from models.keras_import import keras

MATRICES = {  # as (in, out)
    "rgbtograyscale": [[0.2989], [0.5870], [0.1140]],
    "grayscaletorgb": [[1.0, 1.0, 1.0]],
    "rgbtoyuv": [[0.299, -0.1471412, 0.6149754], [0.587, -0.2888692, -0.5149651], [0.114, 0.4360104, -0.1000103]],
    "rgbtoyiq": [[0.299, 0.5959006, 0.2115], [0.587, -0.2745567, -0.5227362], [0.114, -0.3213439, 0.3111996]],
}
IMAGENET_MODES = {
    "tf": r"inception\w*|xception|mobilenet(_v2)?|nasnet|resnet_v2",
    "caffe": r"vgg1[69]|resnet(50)?|imagenet_utils",
    "torch": r"densenet",
    "none": r"efficientnet(_v2)?|mobilenet_v3|convnext",
}
IMAGENET_BGR_MEAN = np.array([103.939, 116.779, 123.68])
IMAGENET_RGB_MEAN, IMAGENET_RGB_DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])


def rgb_to_hsv(graph: Graph, x: Tensor) -> Tensor:
    """Hue runs from 0 to 1. LiteRT has no such operation, so for compiling it is built from simpler ones."""
    ops = keras.ops
    if not graph.for_compiling:
        return ops.image.rgb_to_hsv(x)
    red, green, blue = ops.split(x, 3, axis=-1)
    value = ops.maximum(ops.maximum(red, green), blue)
    spread = value - ops.minimum(ops.minimum(red, green), blue)
    turned = ops.where(ops.equal(green, value), blue - red + 2 * spread, red - green + 4 * spread)
    hue = ops.where(ops.equal(red, value), green - blue, turned) / ops.maximum(6 * spread, 1e-30)
    saturation = ops.where(value > 0, spread / ops.maximum(value, 1e-30), 0.0)
    return ops.concatenate([ops.where(hue < 0, hue + 1, hue), saturation, value], axis=-1)


def imagenet(graph: Graph, module: str, x: Tensor, data_format: str | None = None, mode: str | None = None) -> Tensor:
    """The `preprocess_input` of the Keras application in `module`."""
    mode = mode or next((name for name, family in IMAGENET_MODES.items() if re.fullmatch(family, module)), None)
    if mode not in IMAGENET_MODES or data_format == "channels_first":
        raise Unsupported(f"uses {module[:80]}.preprocess_input, which is not a known one")
    if mode == "caffe":
        return graph.rescale(graph.mix(x, np.eye(3)[::-1]), offset=-IMAGENET_BGR_MEAN)
    if mode == "torch":
        return graph.rescale(x, 1 / 255 / IMAGENET_RGB_DEVIATION, -IMAGENET_RGB_MEAN / IMAGENET_RGB_DEVIATION)
    return graph.rescale(x, 1 / 127.5, -1.0) if mode == "tf" else x
