"""The sky and the distant skyline, which turn with the camera but never come nearer."""

import math

import cv2
import numpy as np

from data.images import Picture
from sim.render.colours import mix, with_alpha
from sim.render.mesh import Part, grids
from sim.render.sprites import SPRITES
from sim.render.textures import UNSHADED_M, Textures
from sim.world.noise import Random, noise
from sim.world.themes import Look

ROWS, COLUMNS = 128, 1024
PIXELS_PER_RAD = COLUMNS / (2 * math.pi)
AWAY_M = 1000.0
FACES = 24


def sky(look: Look, textures: Textures, random: Random) -> Part:
    """A closed drum round the camera, with the panorama on its wall. Its floor and lid carry on that picture's rims."""
    material = textures.add(_panorama(look, random), shadow_gap_m=UNSHADED_M)
    turns, top = np.linspace(0, 1, FACES + 1), ROWS / PIXELS_PER_RAD
    radii, heights, v = np.array([[0, 1, 1, 0], [-1, -0.01, top, 1], [0.97, 0.99, 0.01, 0.03]])[:, None, :, None]
    points = AWAY_M * radii * np.exp(-2j * np.pi * turns)
    return grids(points, AWAY_M * heights, material, (turns, v), fixed=False)


def _panorama(look: Look, random: Random) -> Picture:
    rise = np.linspace(ROWS / PIXELS_PER_RAD, 0, ROWS)[:, None] + np.zeros(COLUMNS)
    colours = mix(look.zenith, look.haze, np.exp(-rise / 0.17))
    if look.clouds:
        colours = mix(colours, (236, 238, 240), look.clouds * (0.2 + 0.5 * noise(random, ROWS, COLUMNS, 90, 0.25, 0.8)))
    panorama = with_alpha(colours)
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
    return panorama


def stamp(panorama: Picture, sprite: Picture, column: int, lift: float, height: float, look: Look, haze: float) -> None:
    bottom = max(ROWS - round(lift), 2)
    tall = min(max(round(height), 2), bottom)
    wide = max(round(tall * sprite.shape[1] / len(sprite)), 1)
    picture = cv2.resize(sprite, (wide, tall), interpolation=cv2.INTER_AREA)
    rows, columns = np.nonzero(picture[..., 3] > 100)
    where = (rows + bottom - tall, (columns + column - wide // 2) % COLUMNS, slice(3))
    panorama[where] = mix(picture[rows, columns, :3], mix(look.zenith, look.haze, 0.5), haze)
