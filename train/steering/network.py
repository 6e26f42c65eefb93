"""The network of a training run: where it starts from, and the part of it that sees the views."""

from typing import Any

from data.camera import HEIGHT, WIDTH
from models.files.locate import read_files
from models.keras_import import keras
from models.steering.model import open_steering
from models.steering.networks import nvidia_network
from models.steering.upgrade import upgraded
from sim.replay.reproject import Window
from train.steering.settings import Recipe, TrainSettings


def starting_model(recipe: Recipe, settings: TrainSettings) -> Any:
    """A model that takes raw frames: a new one, or the one given with --from."""
    keras.utils.set_random_seed(recipe.seed)
    if settings.from_:
        return upgraded(read_files(settings.from_), open_steering(settings.from_, settings))
    return nvidia_network(recipe.rows, recipe.size, recipe.activation, recipe.dense, recipe.dropout, recipe.reach)


def behind_window(model: Any) -> tuple[Window, Any]:
    """The part of the frame that the model keeps, and the layers after that, sharing their weights.

    Views are drawn straight at that size, which spares drawing, cropping and resizing whole frames.
    """
    layers = [layer for layer in model.layers if not isinstance(layer, keras.layers.InputLayer)]
    window, tensor = Window(), model.inputs[0]
    if isinstance(layers[0], keras.layers.Cropping2D) and layers[0].output.shape[2:] == (WIDTH, 3):
        top, bottom = layers[0].cropping[0]
        tensor = layers[0].output
        if type(layers[1]) is keras.layers.Resizing and layers[1].interpolation == "bilinear":
            tensor = layers[1].output
        window = Window(top, HEIGHT - bottom, *tensor.shape[1:3])
    return window, keras.Model(tensor, keras.ops.reshape(model.outputs[0][..., :1], (-1, 1)))
