"""A network of the user's own design: building it, fitting it to our pictures, and readying it to learn."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.images import LUMA
from lapwise.common.errors import InputError
from lapwise.common.user_code import run_file, users_errors
from models.keras_import import keras
from models.runtime import shape_text
from train.common.loop import all_layers

ADVICE = "A network's file defines build(), which returns a Keras model."
RAW_ABOVE = 8.0  # pixels whose root mean square is larger have not been scaled
START_AT_ZERO = ("bias", "beta", "moving_mean")
KERNELS = ("kernel", "pointwise_kernel")


def built(design: Any) -> Any:
    """The model that a file or a function builds, or a copy of a given one. It takes one picture."""
    name = name_of(design)
    if isinstance(design, Path):
        design = getattr(run_file(design, ["build"], ADVICE), "build", None)
        if not callable(design):
            raise InputError(f"{name} defines no build. {ADVICE}")
        with users_errors():
            model = design()
    elif isinstance(design, keras.Model):
        model = _copy_of(design) if _has_a_graph(design) else design
    else:
        model = design() if hasattr(design, "__code__") else design
    if not isinstance(model, keras.Model):
        pytorch = " For PyTorch, see docs/pytorch.md." * ("torch" in str(type(model).__mro__))
        raise InputError(f"{name} gave a {type(model).__name__}, not a Keras model. {ADVICE}{pytorch}")
    if not _has_a_graph(model):
        raise InputError(
            f"{name} does not say what it takes. Make a Sequential or a Model that starts with keras.Input."
        )
    shapes = [tensor.shape[1:] for tensor in model.inputs]
    if len(shapes) != 1 or len(shapes[0]) != 3 or shapes[0][2] not in (1, 3):
        taken = " and ".join(map(shape_text, shapes))
        raise InputError(f"{name} takes {taken}. It must take one picture: rows x columns x 3, or x 1 for grey.")
    if not model.trainable_weights:
        raise InputError(f"{name} has no weights to train. Add a Dense layer, or make some layers trainable.")
    return model


def name_of(design: Any) -> str:
    if isinstance(design, str | Path):
        return Path(design).name
    return str(getattr(design, "name", None) or getattr(design, "__name__", type(design).__name__))


def _has_a_graph(model: Any) -> bool:
    return bool(getattr(model, "inputs", None))


def _copy_of(model: Any) -> Any:
    """So that a notebook's cell gives the same result each time that it is run. A Lambda has no weights to copy."""

    def copy_layer(layer: Any) -> Any:
        if isinstance(layer, keras.layers.Lambda):
            return keras.layers.Lambda(layer.function, layer._output_shape, arguments=layer.arguments, name=layer.name)
        return type(layer).from_config(layer.get_config())

    copy = keras.models.clone_model(model, clone_function=copy_layer, recursive=True)
    copy.set_weights(model.get_weights())
    return copy


def has_learnt(model: Any) -> bool:
    """Whether a model or layer has a bias or a running mean that is no longer zero, as Keras makes it."""
    return any(np.any(weight.numpy()) for weight in model.weights if weight.name in START_AT_ZERO)


def is_untrained(model: Any) -> bool:
    """One with no biases at all cannot be told, and is taken to be trained."""
    return any(weight.name in START_AT_ZERO for weight in model.weights) and not has_learnt(model)


def _first_with_weights(model: Any) -> tuple[Any, float]:
    """The first layer that learns, and the size of what reaches it when the model is given raw pixels."""
    shape = [size or 64 for size in model.inputs[0].shape[1:]]
    values = np.random.default_rng(0).uniform(0, 255, (1, *shape)).astype(np.float32)
    with users_errors():
        while True:
            first = next(layer for layer in model.layers if layer.weights and not _is_fixed(layer))
            reaching = first._inbound_nodes[-1].input_tensors[0]  # the last call, since an inner model has its own
            if reaching is not model.inputs[0]:
                values = keras.ops.convert_to_numpy(keras.Model(model.inputs[0], reaching)(values))
            if not isinstance(first, keras.Model):
                return first, float(np.sqrt(np.mean(np.square(values))))
            model = first


def _is_fixed(layer: Any) -> bool:
    return isinstance(layer, keras.layers.Normalization) or layer.name == "grey"


def on_picture(model: Any, picture: Any, usual_size: tuple[int, int]) -> Any:
    """The model's output for a raw RGB `picture`, which is resized, made grey and scaled to ±1 as the model needs."""
    rows, columns, channels = model.inputs[0].shape[1:]
    size = rows or usual_size[0], columns or usual_size[1]
    if size != picture.shape[1:3]:
        picture = keras.layers.Resizing(*size)(picture)
    if channels == 1:
        grey = keras.layers.Dense(1, use_bias=False, trainable=False, name="grey")
        picture = grey(picture)
        grey.set_weights([np.reshape(LUMA, (3, 1))])
    if _first_with_weights(model)[1] > RAW_ABOVE:  # otherwise it scales them itself
        picture = keras.layers.Rescaling(1 / 127.5, -1.0)(picture)
    return keras.tree.flatten(model(picture))[0]


def allow_for_raw_pixels(model: Any) -> None:
    """If a new model's first kernel gets unscaled pixels, shrink it, and make it blind to plain brightness."""
    first, size = _first_with_weights(model)
    for weight in first.trainable_weights if size > RAW_ABOVE and not has_learnt(first) else ():
        if weight.name in KERNELS:
            kernel = weight.numpy()
            if kernel[..., 0].size > 3:
                kernel = kernel - kernel.mean(axis=tuple(range(kernel.ndim - 1)))
            weight.assign(kernel * 2 / size)


def quieten(model: Any, pictures: NDArray[Any], usual_size: float) -> None:
    """Shrink the last kernel if the first outputs are larger than `usual_size`, since early steps would be wild."""
    outputs = keras.ops.convert_to_numpy(model(pictures.astype(np.float32), training=True))
    size = float(np.sqrt(np.mean(np.square(outputs))))
    kernels = [weight for layer in all_layers(model) for weight in layer.trainable_weights if weight.name in KERNELS]
    if kernels and size > usual_size:
        kernels[-1].assign(kernels[-1].numpy() * usual_size / size)


def last_activation(model: Any) -> str:
    last = all_layers(model)[-1]
    if isinstance(last, keras.layers.ReLU | keras.layers.Softmax):
        return type(last).__name__.lower()
    return str(getattr(getattr(last, "activation", None), "__name__", "linear"))
