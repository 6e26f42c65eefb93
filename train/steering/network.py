"""The network of a training run: where it starts from, and the part of it that sees the views."""

import math
from dataclasses import replace
from typing import Any

from data.camera import HEIGHT, WIDTH
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from models.files.locate import read_files
from models.keras_import import keras
from models.load import keras_from
from models.runtime import shape_text
from models.steering.model import MAX_OUTPUTS, open_steering
from models.steering.networks import comma_network, nvidia_network
from models.steering.upgrade import upgraded
from sim.replay.reproject import Window
from train.common.loop import all_layers
from train.common.own_network import (
    allow_for_raw_pixels,
    built,
    has_learnt,
    is_untrained,
    last_activation,
    name_of,
    on_picture,
)
from train.common.portable import check_portable
from train.steering.settings import FINE_TUNING_SLOWER_BY, Recipe, TrainSettings

NEVER_NEGATIVE = ("relu", "relu6", "sigmoid", "softmax", "softplus", "exponential")


def starting_model(recipe: Recipe, settings: TrainSettings) -> tuple[Any, Recipe]:
    """A model that takes raw frames, and the recipe as it suits that model."""
    keras.utils.set_random_seed(recipe.seed)
    if settings.from_:
        files = read_files(settings.from_)
        model, name = keras_from(files), f"from {settings.from_.name}"
        if not is_untrained(model):
            return upgraded(files, open_steering(settings.from_, settings)), _suited(recipe, settings, name, True)
        say(f"{settings.from_} has never been trained, so it is trained as a new network.")
        model = built(model)
    elif settings.network in (None, "nvidia"):
        design = recipe.rows, recipe.size, recipe.activation, recipe.dense, recipe.dropout, recipe.reach
        return nvidia_network(*design, recipe.whitened), recipe
    else:
        name = name_of(settings.network)
        model = comma_network(recipe.size) if settings.network == "comma" else built(settings.network)
    pretrained = any(layer.trainable and has_learnt(layer) for layer in all_layers(model))
    recipe = replace(_suited(recipe, settings, name, pretrained), new_design=True)
    model = _on_frames(model, name, recipe)
    if settings.network != "comma" and not settings.from_:
        check_portable(model, name)
    return model, recipe


def _suited(recipe: Recipe, settings: TrainSettings, name: str, pretrained: bool) -> Recipe:
    slower_by = FINE_TUNING_SLOWER_BY if pretrained and settings.learning_rate is None else 1
    return replace(recipe, network=name, whitened=False, learning_rate=recipe.learning_rate / slower_by)


def _on_frames(model: Any, name: str, recipe: Recipe) -> Any:
    output = model.outputs[0].shape[1:]
    if len(output) > 1 or math.prod(output) > MAX_OUTPUTS:
        raise InputError(f"{name} gives {shape_text(output)} values. End it with Flatten() and Dense(1), the steering.")
    if (activation := last_activation(model)) in NEVER_NEGATIVE:
        layer = all_layers(model)[-1].name
        raise InputError(f"{name}: layer {layer} ends in {activation}, so it could never steer left. Take that out.")
    if model.inputs[0].shape[1:] == (HEIGHT, WIDTH, 3):
        allow_for_raw_pixels(model)
        return model
    frame, (top, bottom) = keras.Input((HEIGHT, WIDTH, 3), name="frame"), recipe.rows
    road = keras.layers.Cropping2D(((top, HEIGHT - bottom), (0, 0)))(frame)
    return keras.Model(frame, on_picture(model, road, recipe.size))


def _is_plain_resize(layer: Any) -> bool:
    if type(layer) is not keras.layers.Resizing or layer.interpolation != "bilinear":
        return False
    return not (layer.antialias or layer.crop_to_aspect_ratio or layer.pad_to_aspect_ratio)


def behind_window(model: Any) -> tuple[Window, Any]:
    """The part of the frame that the model keeps, and the layers after that, sharing their weights.

    Views are drawn straight at that size, which spares drawing, cropping and resizing whole frames.
    """
    window, tensor, output = Window(), model.inputs[0], model.outputs[0]
    nodes = [node for level in keras.Model(tensor, output)._nodes_by_depth.values() for node in level]

    def next_step(tensor: Any) -> tuple[Any, Any]:
        """The one layer or operation that takes a tensor, and its output. Both are None if several take it."""
        takers = [node for node in nodes if any(taken is tensor for taken in node.input_tensors)]
        return (takers[0].operation, takers[0].outputs[0]) if len(takers) == 1 else (None, None)

    crop, cropped = next_step(tensor)
    if isinstance(crop, keras.layers.Cropping2D) and cropped.shape[2:] == (WIDTH, 3):
        (top, bottom), (resize, resized) = crop.cropping[0], next_step(cropped)
        tensor = resized if _is_plain_resize(resize) else cropped
        window = Window(top, HEIGHT - bottom, *tensor.shape[1:3])
    return window, keras.Model(tensor, keras.ops.reshape(output[..., :1] if output.ndim > 1 else output, (-1, 1)))
