"""Random changes of light and colour, so that a network does not depend on those of its training pictures."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from data.images import Picture

MEAN_LOG_EXPOSURE = -0.05  # slightly darker on average, since brightening clips at white
BLUE_SKY = np.array([0.45, 0.65, 0.95])


class Lighting(NamedTuple):
    """The standard deviation of each change. 0 leaves it out."""

    exposure: float  # of the logarithm of the factor on all channels
    tint: float  # of each channel's own factor
    offset: float = 0.0  # in grey levels, added to every pixel
    saturation: float = 0.0  # of its logarithm
    gamma: float = 0.0  # of its logarithm


def relight(picture: Picture, random: np.random.Generator, lighting: Lighting, strength: float = 1.0) -> Picture:
    """An RGB picture in other light. `strength` multiplies every change."""
    exposure, offset, saturation, gamma, *tint = (strength * random.standard_normal(7)).tolist()
    if lighting.gamma:
        peak = max(1, int(picture.max()))  # a curve through 255 would leave a dark picture only a few levels
        curve = peak * (np.arange(256) / peak) ** math.exp(gamma * lighting.gamma)
        picture = np.asarray(cv2.LUT(picture, np.minimum(curve, 255).astype(np.uint8)), np.uint8)
    brightness = math.exp(strength * MEAN_LOG_EXPOSURE + exposure * lighting.exposure)
    colourfulness = math.exp(saturation * lighting.saturation)
    # A row for each channel: the weights of R, G and B, then the offset.
    matrix = np.full((3, 4), offset * lighting.offset)
    for channel in range(3):
        gain = brightness * (1 + tint[channel] * lighting.tint)
        matrix[channel, :3] = gain * (1 - colourfulness) / 3
        matrix[channel, channel] += gain * colourfulness
    return np.asarray(cv2.transform(picture, matrix), np.uint8)


def log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return low * math.exp(random.random() * math.log(high / low))


def under_another_sky(scene: Picture, random: np.random.Generator) -> Picture:
    """Many of GTSDB's scenes are dark, with white skies. This brightens one, and may turn its sky blue."""
    tint = np.minimum(BLUE_SKY + (1 - BLUE_SKY) * random.uniform(-0.3, 1.5), 1)
    levels = np.linspace(0, 1, 256)[:, None] ** random.uniform(0.5, 1)
    return np.asarray(cv2.LUT(scene, (255 * levels * (1 + (tint - 1) * levels**4)).astype(np.uint8)[None]), np.uint8)
