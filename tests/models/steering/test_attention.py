import numpy as np
import pytest

from lapwise.common.errors import InputError
from models.convert import compile_model
from models.keras_import import keras
from models.runtime import Network
from models.steering.attention import Attention
from models.steering.model import SteeringModel
from models.steering.preprocessing import Layout, Preprocessing

layers = keras.layers


def steering_model(shape, stack, preprocessing):
    model = keras.Sequential([keras.Input(shape), *stack, layers.Flatten(), layers.Dense(1)])
    model.set_weights([np.abs(weight) for weight in model.get_weights()])  # so that brightness is what excites it
    return SteeringModel(Network(compile_model(model)), Layout.of(shape), preprocessing)


def convolutions(**options):
    return [layers.Conv2D(4, 5, 2, **options), layers.ELU(), layers.MaxPooling2D(), layers.Conv2D(4, 3, **options)]


@pytest.mark.parametrize(
    ("shape", "stack", "preprocessing"),
    [
        (
            (160, 320, 3),
            lambda: [layers.Cropping2D(((60, 25), (10, 0))), layers.Resizing(66, 200), *convolutions()],
            Preprocessing(),
        ),
        ((64, 64, 3), lambda: convolutions(padding="same"), Preprocessing(rows=(60, 135), scale=255.0)),
    ],
)
def test_attention_lands_on_what_excites_the_network(shape, stack, preprocessing):
    frame = np.zeros((160, 320, 3), np.uint8)
    frame[100:112, 220:240] = frame[10:30, 40:80] = 255
    heat = Attention(steering_model(shape, stack(), preprocessing))(frame)
    assert np.unravel_index(heat.argmax(), heat.shape) == pytest.approx((106, 230), abs=7)
    assert heat[:60].max() == heat[135:].max() == 0


def test_a_model_without_convolutions_is_refused():
    with pytest.raises(InputError, match="no convolutions"):
        Attention(steering_model((160, 320, 3), [], Preprocessing()))
