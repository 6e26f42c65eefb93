"""Mixing colours, and turning them into pictures."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from data.images import Picture
from sim.world.noise import Field


def mix(first: ArrayLike, second: ArrayLike, share: ArrayLike) -> Field:
    """Colours (..., 3) between two others; `share` (...) is clipped to run from 0 to 1."""
    weight = np.clip(np.asarray(share, np.float32), 0, 1)[..., None]
    return np.asarray(np.asarray(first, np.float32) * (1 - weight) + np.asarray(second, np.float32) * weight)


def with_alpha(colours: ArrayLike, alpha: ArrayLike = 255) -> Picture:
    """RGBA bytes."""
    picture = cv2.cvtColor(np.clip(np.asarray(colours), 0, 255).astype(np.uint8), cv2.COLOR_RGB2RGBA)
    picture[..., 3] = alpha
    return np.asarray(picture, np.uint8)
