"""The steering networks that come with Lapwise, with their preprocessing inside as stock layers."""

from collections.abc import Sequence
from typing import Any

from data.camera import HEIGHT, WIDTH
from models.keras_import import keras

CONVOLUTIONS = ((24, 5, 2), (36, 5, 2), (48, 5, 2), (64, 3, 1), (64, 3, 1))  # filters, size, stride
WHITENING = "whitening"  # the name of a first convolution that is not trained


def nvidia_network(
    rows: tuple[int, int],
    size: tuple[int, int],
    activation: str,
    dense: Sequence[int],
    dropout: float,
    reach: float,
    whitened: bool = False,
) -> Any:
    """Bojarski et al. 2016. It takes a raw RGB frame, keeps `rows` of it, resizes them to `size` (rows, columns).

    Pixels are scaled to run from -`reach` to `reach`.
    """
    layers = keras.layers
    top, bottom = rows
    return keras.Sequential(
        [
            keras.Input((HEIGHT, WIDTH, 3), name="frame"),
            layers.Cropping2D(((top, HEIGHT - bottom), (0, 0))),
            *([layers.Resizing(*size)] if size != (bottom - top, WIDTH) else []),
            layers.Rescaling(reach / 127.5, -reach),
            layers.Conv2D(*CONVOLUTIONS[0], activation=activation, name=WHITENING if whitened else None),
            *(layers.Conv2D(*convolution, activation=activation) for convolution in CONVOLUTIONS[1:]),
            *([layers.Dropout(dropout)] if dropout else []),
            layers.Flatten(),
            *(layers.Dense(units, activation=activation) for units in dense),
            layers.Dense(1, name="steering"),
        ],
        name="nvidia",
    )


def comma_network(size: tuple[int, int]) -> Any:
    """comma.ai's (Santana and Hotz 2016), for a picture that is already cropped and scaled."""
    layers = keras.layers
    return keras.Sequential(
        [
            keras.Input((*size, 3)),
            layers.Conv2D(16, 8, 4, "same", activation="elu"),
            layers.Conv2D(32, 5, 2, "same", activation="elu"),
            layers.Conv2D(64, 5, 2, "same"),
            layers.Flatten(),
            layers.Dropout(0.2),
            layers.ELU(),
            layers.Dense(512),
            layers.Dropout(0.5),
            layers.ELU(),
            layers.Dense(1, name="steering"),
        ],
        name="comma",
    )
