"""Networks as students write them, for benchmarks/networks.py. Each function is a `build`."""

import keras
from keras import layers

HALF_RANGE = 127.5


def lenet():
    """As in the course's videos: raw frames, and no activation on the dense layers."""
    return keras.Sequential(
        [
            keras.Input((160, 320, 3)),
            layers.Lambda(lambda x: x / 255.0 - 0.5),
            layers.Cropping2D(((70, 25), (0, 0))),
            *(layers.Conv2D(6, 5, activation="relu"), layers.MaxPooling2D()),
            *(layers.Conv2D(6, 5, activation="relu"), layers.MaxPooling2D()),
            *(layers.Flatten(), layers.Dense(120), layers.Dense(84), layers.Dense(1)),
        ]
    )


def normalise(x):
    return x / HALF_RANGE - 1


def batch_norm():
    stack = [keras.Input((160, 320, 3)), layers.Cropping2D(((60, 25), (0, 0))), layers.Lambda(normalise)]
    stack.append(layers.AveragePooling2D(2))
    for filters in (16, 32, 48):
        stack += [layers.Conv2D(filters, 3, 2, use_bias=False), layers.BatchNormalization(), layers.ReLU()]
    head = layers.Flatten(), layers.Dropout(0.5), layers.Dense(64), layers.BatchNormalization(), layers.ELU()
    return keras.Sequential([*stack, *head, layers.Dense(1)])


def tiny():
    return keras.Sequential(
        [
            keras.Input((24, 64, 3)),
            layers.Conv2D(8, 3, 2, activation="relu"),
            layers.SeparableConv2D(16, 3, 2, activation="relu"),
            layers.Conv2D(16, 3, 2, activation="relu"),
            *(layers.Flatten(), layers.Dense(24, activation="relu"), layers.Dense(1)),
        ]
    )


def mobilenet():
    body = keras.applications.MobileNet((64, 128, 3), alpha=0.25, include_top=False, weights=None, pooling="avg")
    return keras.Sequential([keras.Input((64, 128, 3)), body, layers.Dropout(0.2), layers.Dense(1)])
