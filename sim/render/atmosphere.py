"""What the weather does to a picture: its light and fog, and the rain or snow in front of the camera."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import CENTRE_COLUMN, HEIGHT, HORIZON_ROW, WIDTH
from data.images import Picture
from sim.render.colours import mix
from sim.world.themes import Colour, Look
from sim.world.weather import KINDS, Weather

_ROWS, _COLUMNS = np.ogrid[:HEIGHT, :WIDTH]
_ACROSS = np.exp(-(((_COLUMNS - CENTRE_COLUMN) / 105) ** 2))
BEAM = (_ACROSS * np.clip((_ROWS - HORIZON_ROW + 24) / 28, 0, 1)).astype(np.float32)  # dipped, and brightest ahead
FOG: Colour = (198, 202, 206)
STREAKS, DROPS, FLAKES = 420, 14, 650  # in a frame, at full strength


class Atmosphere(NamedTuple):
    """Lights are gains on a surface's colour."""

    skylight: Colour
    sunlight: Colour
    fog: Colour
    fog_per_m: float
    snow: float  # how much of it lies
    headlights: float


def atmosphere_of(look: Look, weather: Weather) -> Atmosphere:
    _, rain, fog, snow, night = (weather.strength * (weather.kind == kind) for kind in KINDS)
    cloud = min(1.6 * (rain + fog + snow), 1.0)
    shadow = mix(np.divide(look.shadow, 255), (0.78, 0.8, 0.82), cloud)
    daylight = np.multiply(look.light, (1 - 0.5 * rain) * mix((0.025, 0.03, 0.05), (1, 1, 1), (1 - night) ** 2.5))

    def colour(values: np.ndarray) -> Colour:
        red, green, blue = values.tolist()
        return red, green, blue

    return Atmosphere(
        skylight=colour(shadow * daylight),
        sunlight=colour((1 - shadow) * daylight),
        fog=colour(np.multiply(FOG, 1 - 0.45 * rain)),
        fog_per_m=0.02 * fog + 0.2 * fog**3 + 0.025 * rain + 0.04 * snow,
        snow=float(min(1.3 * snow, 1.0)),
        headlights=1.15 * min(1.6 * night, 1.0) ** 2,
    )


def add_precipitation(frame: Picture, weather: Weather, eye: Floats) -> None:
    """In place. It is random, but always the same from the same spot."""
    if weather.kind not in ("rain", "snow") or not weather.strength:
        return
    random = np.random.default_rng(zlib.crc32(eye.tobytes()))

    def scattered(most: int) -> Floats:
        return random.uniform((0, 0), (WIDTH, HEIGHT), (round(most * weather.strength), 2))

    layer = frame.copy()
    if weather.kind == "rain":
        tops = scattered(STREAKS)
        ends = tops + random.uniform(0.4, 1, (len(tops), 1)) * (-3, 13)
        cv2.polylines(layer, list(np.stack([tops, ends], axis=1).astype(np.int32)), False, (205, 210, 218))
        cv2.addWeighted(frame, 0.7, layer, 0.3, 0, frame)
        wet = np.zeros((HEIGHT, WIDTH), np.uint8)
        for column, row in scattered(DROPS).astype(int).tolist():  # on the lens
            cv2.circle(wet, (column, row), int(random.integers(4, 12)), 1, -1)
        cv2.copyTo(cv2.blur(layer, (9, 9)), wet, frame)
    else:
        for column, row in scattered(FLAKES).astype(int).tolist():
            cv2.circle(layer, (column, row), (0, 0, 0, 1, 1, 2)[(column + row) % 6], (245, 246, 250), -1)
        cv2.addWeighted(frame, 0.3, layer, 0.7, 0, frame)
