"""The noise and colour arithmetic from which everything is painted."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from data.images import Picture

Field = NDArray[np.float32]
Random = np.random.Generator


def noise(random: Random, rows: int, columns: int, size: float, stretch: float = 1.0, roughness: float = 1.0) -> Field:
    """Noise that tiles, with mean 0 and deviation 1. Blobs are about `size` pixels wide and `stretch` times as tall."""
    frequency_squared = (np.fft.fftfreq(rows)[:, None] * stretch) ** 2 + np.fft.rfftfreq(columns) ** 2
    spectrum = (1 + frequency_squared * (2 * size) ** 2) ** (-1 / roughness)
    white = np.fft.rfft2(random.standard_normal((rows, columns), np.float32))
    field = np.fft.irfft2(white * spectrum.astype(np.float32), (rows, columns))
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> Field:
    """Colours (..., 3) between two others; `share` (...) is clipped to run from 0 to 1."""
    weight = np.clip(np.asarray(share, np.float32), 0, 1)[..., None]
    return np.asarray(np.asarray(first, np.float32) * (1 - weight) + np.asarray(second, np.float32) * weight)


def with_alpha(colours: ArrayLike, alpha: ArrayLike = 255) -> Picture:
    """RGBA bytes. Frames are drawn with four channels, which OpenCV warps fastest."""
    picture = cv2.cvtColor(np.clip(np.asarray(colours), 0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)
    picture[..., 3] = alpha
    return np.asarray(picture, np.uint8)
