"""The lane networks. Each takes RGB from 0 to 255 and gives every pixel's probability of being in the car's lane."""

from typing import Any

from models.keras_import import keras

ROWS, COLUMNS = 80, 160
DEEP_ROWS, DEEP_COLUMNS = 96, 192

layers = keras.layers


def _convolve(features: Any, filters: int, size: int | tuple[int, int] = 3, stride: int = 1) -> Any:
    return layers.Conv2D(filters, size, stride, "same", activation="relu", kernel_initializer="he_uniform")(features)


def _refine(features: Any, size: int | tuple[int, int] = 3) -> Any:
    """A residual step that starts as the identity, which lets the network train without normalisation."""
    change = layers.Conv2D(features.shape[-1], size, padding="same", kernel_initializer="zeros")(features)
    return layers.ReLU()(layers.Add()([features, change]))


def unet(masks: int = 1) -> Any:
    """Strided convolutions down to 5x10, where each cell sees the whole road, and skip connections back up."""
    picture = keras.Input((ROWS, COLUMNS, 3))
    half = _convolve(layers.Rescaling(1 / 64, -1.75)(picture), 16, 3, 2)
    quarter = _convolve(half, 16, 3, 2)
    eighth = _refine(_convolve(_refine(quarter), 32, 3, 2))
    features = _convolve(eighth, 64, 3, 2)
    for size in ((3, 3), (1, 7), (5, 1), (3, 3)):
        features = _refine(features, size)
    for skip in (eighth, quarter):
        narrowed = layers.Conv2D(skip.shape[-1], 1)(features)
        features = _convolve(layers.Add()([layers.UpSampling2D()(narrowed), skip]), skip.shape[-1])
    # Logits are enlarged rather than probabilities: their zero crossing places an edge to a fraction of a pixel.
    logits = layers.Conv2DTranspose(masks, 4, 2, "same")(_refine(features))
    logits = layers.UpSampling2D(interpolation="bilinear")(logits)
    return keras.Model(picture, layers.Activation("sigmoid")(logits), name="unet")


def deep(masks: int = 1) -> Any:
    """A U-Net for any camera. It has more pixels for faint lines, and one more level to join dashes up."""
    picture = keras.Input((DEEP_ROWS, DEEP_COLUMNS, 3))
    features, skips = _convolve(layers.Rescaling(1 / 64, -1.75)(picture), 16, 3, 2), []
    for filters in (32, 48, 64):
        skips.append(features := _refine(_convolve(features, filters, 3, 2)))
    features = _convolve(features, 96, 3, 2)
    for size in ((3, 3), (1, 7), (3, 3)):
        features = _refine(features, size)
    for skip, filters in zip(reversed(skips), (64, 32, 16), strict=True):
        from_below = layers.UpSampling2D()(layers.Conv2D(skip.shape[-1], 1)(features))
        features = _convolve(layers.Add()([from_below, skip]), filters)
        features = _refine(features)
    logits = layers.UpSampling2D(4, interpolation="bilinear")(layers.Conv2D(masks, 3, padding="same")(features))
    return keras.Model(picture, layers.Activation("sigmoid")(logits), name="deep")


def segnet(masks: int = 1) -> Any:
    """The baseline: the design of the public lane networks (181,693 parameters), ending in a sigmoid."""
    picture = keras.Input((ROWS, COLUMNS, 3))
    features = layers.BatchNormalization(momentum=0.9)(layers.Rescaling(1 / 255)(picture))
    for stage in ([8, 16], [16, 32, 32], [64, 64]):
        for filters in stage:
            features = layers.Conv2D(filters, 3, activation="relu")(features)
        features = layers.MaxPooling2D()(features)
    for stage in ([64, 64], [32, 32, 16], [16]):
        features = layers.UpSampling2D()(features)
        for filters in stage:
            features = layers.Conv2DTranspose(filters, 3, activation="relu")(features)
    lane = layers.Conv2DTranspose(masks, 3, activation="sigmoid")(features)
    return keras.Model(picture, lane, name="segnet")


ARCHITECTURES = {"unet": unet, "deep": deep, "segnet": segnet}
