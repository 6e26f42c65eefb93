"""The sky and the distant skyline, which turn with the camera but never come nearer."""

import math

import cv2
import numpy as np

from data.camera import CENTRE_COLUMN, FOCAL_PX, WIDTH
from data.images import Picture
from sim.render.billboards import scale_sprite
from sim.render.colours import mix, with_alpha
from sim.render.sprites import SPRITES
from sim.render.view import View
from sim.world.noise import Random, noise
from sim.world.themes import Look

ROWS, COLUMNS = 128, 1024
PIXELS_PER_RAD = COLUMNS / (2 * math.pi)
BEARINGS_RAD = np.arctan((np.arange(WIDTH, dtype=np.float32) - CENTRE_COLUMN) / FOCAL_PX)


class Sky:
    """A panorama, wrapped round the camera as a cylinder."""

    def __init__(self, look: Look, random: Random) -> None:
        rise = np.linspace(ROWS / PIXELS_PER_RAD, 0, ROWS)[:, None] + np.zeros(COLUMNS)
        sky = mix(look.zenith, look.haze, np.exp(-rise / 0.17))
        if look.clouds:
            sky = mix(sky, (236, 238, 240), look.clouds * (0.2 + 0.5 * noise(random, ROWS, COLUMNS, 90, 0.25, 0.8)))
        panorama = with_alpha(sky)
        mounds = [SPRITES[look.skyline](random, look) for _ in range(5)]
        trees = [SPRITES["palm" if look.skyline == "cliff" else "pine"](random, look) for _ in range(5)]
        ridge = np.clip(0.55 + 0.35 * noise(random, 1, COLUMNS, 250, roughness=0.5)[0], 0.25, 1.3)
        ridge *= look.skyline_rise * PIXELS_PER_RAD
        for scale, haziness in ((1.0, 0.35), (0.6, 0.15)):
            haze = haziness * min(0.2 / look.skyline_rise, 1) ** 2  # a tall skyline is a near one
            for column in random.integers(COLUMNS, size=36):
                height = ridge[column] * scale * random.uniform(0.7, 1.3)
                stamp(panorama, mounds[column % 5], column, 0, height, look, haze)
                for tree in column + random.integers(-14, 14, 4):
                    size = random.uniform(7, 14) / scale**0.5
                    stamp(panorama, trees[tree % 5], tree, height * random.uniform(0.3, 0.75), size, look, haze)
        self._panorama = np.hstack([panorama, panorama])  # twice round, so that no view meets a seam

    def draw(self, view: View, canvas: Picture) -> None:
        centre = -view.eye.heading_rad * PIXELS_PER_RAD % COLUMNS
        centre += COLUMNS * (centre < COLUMNS / 2)
        columns = np.tile(BEARINGS_RAD * PIXELS_PER_RAD + np.float32(centre), (view.sky_rows, 1))
        above = (view.camera.horizon_row - np.arange(view.sky_rows)) * (PIXELS_PER_RAD / FOCAL_PX)
        rows = ROWS - 1.5 - np.outer(above.astype(np.float32), np.cos(BEARINGS_RAD))
        cv2.remap(self._panorama, columns, rows, cv2.INTER_LINEAR, canvas[: view.sky_rows], cv2.BORDER_REPLICATE)


def stamp(panorama: Picture, sprite: Picture, column: int, lift: float, height: float, look: Look, haze: float) -> None:
    bottom = max(ROWS - round(lift), 2)
    picture, solid = scale_sprite(sprite, min(max(round(height), 2), bottom))
    rows, columns = np.nonzero(solid)
    where = (rows + bottom - len(solid), (columns + column - solid.shape[1] // 2) % COLUMNS, slice(3))
    panorama[where] = mix(picture[rows, columns, :3], mix(look.zenith, look.haze, 0.5), haze)
