"""The fixed list of layers, and how each version of Keras spelt their settings."""

import inspect
import re
from typing import Any

from models.files.keras_reader.contents import Stored, Weights
from models.files.keras_reader.errors import Unsupported
from models.files.keras_reader.graph import Graph, Tensor
from models.files.keras_reader.resize_ops import resize
from models.keras_import import keras

# fmt: off
CONVOLUTIONS = {"Conv1D", "Conv2D", "Conv2DTranspose", "DepthwiseConv2D", "SeparableConv2D"}
WITH_WEIGHTS = CONVOLUTIONS | {
    "Dense", "BatchNormalization", "LayerNormalization", "GroupNormalization", "Normalization", "PReLU",
}
SPATIAL = CONVOLUTIONS | {
    "MaxPooling2D", "AveragePooling2D", "GlobalMaxPooling2D", "GlobalAveragePooling2D", "Cropping2D", "ZeroPadding2D",
    "UpSampling2D", "Resizing", "CenterCrop",
}
MERGES = {"Add", "Subtract", "Multiply", "Average", "Maximum", "Minimum", "Concatenate"}
LAYERS = WITH_WEIGHTS | SPATIAL | MERGES | {
    "Activation", "ELU", "LeakyReLU", "ReLU", "Softmax", "Dropout", "Flatten", "Reshape", "Permute", "Rescaling",
    "MaxPooling1D", "AveragePooling1D", "GlobalMaxPooling1D", "GlobalAveragePooling1D",
}
# These change nothing outside training.
PASS_THROUGH = {
    "InputLayer", "Identity", "SpatialDropout1D", "SpatialDropout2D", "AlphaDropout", "GaussianDropout",
    "GaussianNoise", "ActivityRegularization", "RandomFlip", "RandomRotation", "RandomZoom", "RandomTranslation",
    "RandomContrast", "RandomBrightness",
}
ACTIVATIONS = {
    "linear", "relu", "relu6", "elu", "selu", "gelu", "tanh", "sigmoid", "hard_sigmoid", "softmax", "softplus",
    "softsign", "exponential", "swish", "silu", "hard_silu", "hard_swish", "leaky_relu", "mish",
}
OLD_CLASSES = {
    "Convolution1D": "Conv1D", "Convolution2D": "Conv2D", "AtrousConvolution2D": "Conv2D",
    "SeparableConvolution2D": "SeparableConv2D", "BatchNormalizationV1": "BatchNormalization",
    "ThresholdedReLU": "ReLU",
}
OLD_SETTINGS = {
    "nb_filter": "filters", "subsample": "strides", "border_mode": "padding", "output_dim": "units", "bias": "use_bias",
    "atrous_rate": "dilation_rate", "p": "rate", "filter_length": "kernel_size", "subsample_length": "strides",
    "pool_length": "pool_size", "stride": "strides", "concat_axis": "axis", "theta": "threshold",
}
# fmt: on
OLD_MERGES = {"sum": "Add", "mul": "Multiply", "ave": "Average", "max": "Maximum", "concat": "Concatenate"}
# These matter only to training, and Keras would look up what they name.
IGNORED = re.compile(r".*(initializer|regularizer|constraint|config)|renorm.*|lora.*|name|self|kwargs|seed|noise_shape")


def class_of(layer: dict[str, Any]) -> str:
    name: str = layer["class_name"]
    if name == "Merge":
        return OLD_MERGES.get(str(layer["config"].get("mode")), name)
    return OLD_CLASSES.get(name, name)


def has_weights(layer: dict[str, Any]) -> bool:
    """A Normalization that was given its mean keeps it among its settings; others can turn their weights off."""
    kind, settings = class_of(layer), layer["config"]
    bare = kind != "BatchNormalization" and settings.get("center") is False and settings.get("scale") is False
    return kind in WITH_WEIGHTS and settings.get("mean") is None and not bare


def add_layer(graph: Graph, stored: Stored, layer: dict[str, Any], x: Any, weights: Weights) -> Tensor:
    kind = class_of(layer)
    if kind in PASS_THROUGH:
        return x
    if kind not in LAYERS:
        raise Unsupported("is not among the layers that can be rebuilt")
    settings = _modern_settings(kind, layer["config"])
    channels_first = kind in SPATIAL and settings.pop("data_format", None) == "channels_first"
    if kind == "Conv2D" and "nb_row" in settings and channels_first:
        weights = [weights[0].transpose(2, 3, 1, 0), *weights[1:]]
    if kind == "Conv1D" and weights[0].ndim == 4:
        weights = [weights[0][:, 0], *weights[1:]]
    if kind in CONVOLUTIONS and stored.is_theano:
        weights = [
            weight[::-1, ::-1] if weight.ndim == 4 else weight[::-1] if weight.ndim == 3 else weight
            for weight in weights
        ]
    if kind == "BatchNormalization" and settings.get("mode"):
        return _normalise_by_batch(graph, settings, x, weights)
    if kind == "Resizing" and settings.get("interpolation") not in ("bilinear", "nearest"):  # LiteRT has no others
        if channels_first or settings.get("crop_to_aspect_ratio") or settings.get("pad_to_aspect_ratio"):
            raise Unsupported("resizes with settings that cannot be rebuilt")
        size, antialias = (settings["height"], settings["width"]), settings.get("antialias", False)
        return resize(graph, x, size, settings["interpolation"], old_rule=False, antialias=antialias)
    activation = settings.pop("activation", None)
    if kind == "Activation":
        return _activate(graph, stored, activation, x)

    if channels_first:  # processors run only channels-last layers
        x = graph.add("Permute", x, dims=(2, 3, 1))
    if stored.is_theano and kind == "Conv2D" and settings.get("padding") == "same":
        x = _pad_as_theano(graph, settings, x)
    accepted = inspect.signature(getattr(keras.layers, kind).__init__).parameters
    options = {name: value for name, value in settings.items() if name in accepted and not IGNORED.fullmatch(name)}
    if _is_plain(stored, activation) and "activation" in accepted:
        options["activation"], activation = activation, None
    if kind == "Dense" and not settings.get("trainable", True) and len(x.shape) > 2:
        options["trainable"] = False  # a fixed resize or colour matrix of an upgraded file
    x = graph.add(kind, x, weights, **options)
    if channels_first and len(x.shape) == 4:
        x = graph.add("Permute", x, dims=(3, 1, 2))
    return _activate(graph, stored, activation, x)


def _modern_settings(kind: str, config: dict[str, Any]) -> dict[str, Any]:
    settings = {OLD_SETTINGS.get(name, name): value for name, value in config.items()}
    if "nb_row" in settings:
        settings["kernel_size"] = (settings["nb_row"], settings["nb_col"])
    if settings.get("dim_ordering") == "th":
        settings["data_format"] = "channels_first"
    if kind == "LeakyReLU" and "alpha" in settings:
        settings["negative_slope"] = settings["alpha"]
    if kind == "BatchNormalization" and isinstance(settings.get("axis"), list):
        (settings["axis"],) = settings["axis"]
    if kind == "ZeroPadding2D" and isinstance(padding := settings.get("padding"), list) and len(padding) == 4:
        settings["padding"] = (padding[:2], padding[2:])
    if kind == "PReLU" and settings.get("shared_axes") == [None]:
        settings["shared_axes"] = None
    return settings


def details_of(kind: str, config: dict[str, Any]) -> tuple[str, str, str]:
    """A layer's kernel, stride and activation, for a person to read. Dropout's rate is in place of a kernel."""
    settings = _modern_settings(kind, config)

    def sizes(*names: str) -> str:
        value = next(filter(None, map(settings.get, names)), "")
        return "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)

    kernel, activation = sizes("kernel_size", "pool_size"), settings.get("activation") or "linear"
    if isinstance(activation, dict):
        activation = activation["config"] if isinstance(activation.get("config"), str) else activation.get("class_name")
    if kind in ("ELU", "LeakyReLU", "PReLU", "ReLU", "Softmax"):
        activation = "relu6" if settings.get("max_value") == 6 else kind.lower()
    if kernel and settings.get("padding") == "same":
        kernel += ", padded"
    stride = sizes("strides", "pool_size")
    return (
        f"rate {settings.get('rate')}" if "Dropout" in kind else kernel,
        stride,
        str(activation).replace("linear", ""),
    )


def _is_plain(stored: Stored, activation: Any) -> bool:
    changed_in_keras_3 = activation == "hard_sigmoid" and not stored.keras_version.startswith("3")
    return isinstance(activation, str) and activation in ACTIVATIONS and not changed_in_keras_3


def _activate(graph: Graph, stored: Stored, activation: Any, x: Tensor) -> Tensor:
    if isinstance(activation, dict) and activation.get("class_name") == "function":
        activation = activation["config"]
    if activation is None:
        return x
    if isinstance(activation, dict):
        return add_layer(graph, stored, activation, x, [])
    if _is_plain(stored, activation):
        return graph.add("Activation", x, activation=activation)
    if activation == "hard_sigmoid":
        return graph.add("ReLU", graph.rescale(x, 0.2, 0.5), max_value=1.0)
    raise Unsupported(f"uses the activation {str(activation)[:80]}, which is not among those that can be rebuilt")


def _pad_as_theano(graph: Graph, settings: dict[str, Any], x: Tensor) -> Tensor:
    """Theano pads by half a kernel whatever the stride; TensorFlow pads only as much as the stride needs."""
    settings["padding"] = "valid"
    spans = zip(settings["kernel_size"], settings.get("dilation_rate", (1, 1)), strict=True)
    return graph.add("ZeroPadding2D", x, padding=[(size // 2 * rate, (size - 1) // 2 * rate) for size, rate in spans])


def _normalise_by_batch(graph: Graph, settings: dict[str, Any], x: Tensor, weights: Weights) -> Tensor:
    """Keras 1's mode 2 uses each batch's own statistics even when driving, where a batch is one picture."""
    if settings["mode"] != 2 or len(x.shape) != 4:
        raise Unsupported(f"uses Keras 1's mode {settings['mode']}")
    order = [1, 2, 3]
    order.append(order.pop(settings["axis"] % 4 - 1))
    x = graph.add("Permute", x, dims=order)
    x = graph.add("GroupNormalization", x, weights[:2], groups=-1, epsilon=settings["epsilon"])
    return graph.add("Permute", x, dims=[order.index(axis) + 1 for axis in (1, 2, 3)])
