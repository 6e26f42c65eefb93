"""The sign networks. Each takes raw RGB, so preprocessing is saved with it."""

from typing import Any

import numpy as np

from data.images import LUMA
from data.signs.boxes import CROP_PX
from data.signs.classes import NAMES
from models.keras_import import keras

layers = keras.layers


def lenet() -> Any:
    """The course's baseline: logits of the 43 classes."""

    def weight_options() -> dict[str, Any]:
        initializer = keras.initializers.RandomNormal(stddev=0.05)
        return {"kernel_initializer": initializer, "kernel_regularizer": keras.regularizers.L2(1e-6)}

    grey = layers.Conv2D(1, 1, use_bias=False, trainable=False)
    model = keras.Sequential(
        [
            layers.Input((CROP_PX, CROP_PX, 3)),
            grey,
            layers.Rescaling(1 / 255, -0.5),
            layers.Conv2D(6, 5, activation="relu", **weight_options()),
            layers.MaxPooling2D(),
            layers.Conv2D(16, 5, activation="relu", **weight_options()),
            layers.MaxPooling2D(),
            layers.Flatten(),
            layers.Dropout(0.3),
            layers.Dense(120, activation="relu", **weight_options()),
            layers.Dropout(0.3),
            layers.Dense(84, activation="relu", **weight_options()),
            layers.Dropout(0.3),
            layers.Dense(len(NAMES), **weight_options()),
        ],
        name="lenet",
    )
    grey.set_weights([np.reshape(LUMA, (1, 1, 3, 1))])
    return model


def _convolve(features: Any, channels: int, strides: int = 1, *, pool: bool = False) -> Any:
    features = layers.Conv2D(channels, 3, strides, padding="same", use_bias=False)(features)
    if pool:  # before the normalisation, which then has a quarter of the work
        features = layers.MaxPooling2D()(features)
    return layers.ReLU()(layers.BatchNormalization(momentum=0.97)(features))


def classifier() -> Any:
    """Logits of the 43 classes and of "unknown"."""
    crop = layers.Input((CROP_PX, CROP_PX, 3))
    # Each crop is standardised, since GTSRB's run from nearly black to overexposed.
    features = layers.Flatten()(crop)
    features = layers.LayerNormalization(epsilon=4.0, center=False, trainable=False)(features)
    features = layers.Reshape(crop.shape[1:])(features)
    for channels, pool in ((32, True), (64, False), (64, True), (96, False), (128, True), (160, False)):
        features = _convolve(features, channels, pool=pool)
    features = layers.Dropout(0.15)(layers.GlobalAveragePooling2D()(features))
    return keras.Model(crop, layers.Dense(len(NAMES) + 1)(features), name="sign_classifier")


def finder() -> Any:
    """For each cell of a picture of any size, the five numbers that `models.signs.proposals` reads."""
    picture = layers.Input((None, None, 3))
    features = layers.Rescaling(1 / 64, -2)(picture)
    for channels, strides in ((16, 2), (32, 2), (32, 2), (32, 1), (32, 1)):
        features = _convolve(features, channels, strides)
    return keras.Model(picture, layers.Conv2D(5, 1)(features), name="sign_finder")
