"""Smooth random patterns, for shores, textures and scenery."""

import numpy as np
from numpy.typing import NDArray

Field = NDArray[np.float32]
Random = np.random.Generator


def noise(random: Random, rows: int, columns: int, size: float, stretch: float = 1.0, roughness: float = 1.0) -> Field:
    """Noise that tiles, with mean 0 and deviation 1. Blobs are about `size` pixels wide and `stretch` times as tall."""
    frequency_squared = (np.fft.fftfreq(rows)[:, None] * stretch) ** 2 + np.fft.rfftfreq(columns) ** 2
    spectrum = (1 + frequency_squared * (2 * size) ** 2) ** (-1 / roughness)
    white = np.fft.rfft2(random.standard_normal((rows, columns), np.float32))
    field = np.fft.irfft2(white * spectrum.astype(np.float32), (rows, columns))
    return np.asarray((field - field.mean()) / field.std(), np.float32)
