"""Pictures of the road's surfaces. Each repeats along the road."""

import cv2
import numpy as np

from data.images import Picture
from sim.render.colours import mix, with_alpha
from sim.world.noise import Random, noise
from sim.world.road import SIDES
from sim.world.themes import WHITE, Band, Colour, Look

ROWS, COLUMNS = 256, 512
SHORTEST_M = 7.0
SPARE_M = 1.0  # beyond each edge, for where the road is wider than usual
COBBLES_M = 4.0


def asphalt(look: Look, random: Random) -> tuple[Picture, tuple[float, float]]:
    """The picture, and its width and length in metres. It wraps round, with the car's lane's middle at column 0."""
    dash_m, gap_m = look.rhythm_m
    length_m = (dash_m + gap_m) * np.ceil(SHORTEST_M / (dash_m + gap_m))
    width_m = sum(look.paved_m(side) + SPARE_M for side in SIDES)
    right_m = (np.arange(COLUMNS) + 0.5) * width_m / COLUMNS
    right_m -= width_m * (right_m > look.paved_m(1) + SPARE_M)
    sections = np.full((2, COLUMNS, 4), (*look.asphalt, 1), np.float32)  # between two dashes, and on one
    for side, lanes in zip(SIDES, (look.lanes_left, look.lanes_right), strict=True):
        start_m = look.lane_width_m / 2
        for band in [look.divider, Band(look.lane_width_m, None)] * lanes + list(look.edge(side)):
            is_last = start_m + band.width_m > look.paved_m(side) - 1e-6
            cover = (band.width_m / 2 - np.abs(side * right_m - start_m - band.width_m / 2)) * COLUMNS / width_m + 0.5
            cover[is_last & (side * right_m > start_m + band.width_m / 2)] = 1
            if band.colour:  # paint hides most of the grain
                sections[int(band.dashed) :] = mix(sections[int(band.dashed) :], (*band.colour, 0.35), cover)
            start_m += band.width_m
    on_dash = np.arange(ROWS) * length_m / ROWS % (dash_m + gap_m) < dash_m
    surface = sections[on_dash.astype(int)]
    size = look.grain_m * COLUMNS / width_m
    grain = noise(random, ROWS, COLUMNS, 2.5 * size, roughness=1.2) * look.grain * surface[..., 3]
    wear = 0.03 * noise(random, 1, COLUMNS, 30) + 0.02 * cv2.resize(noise(random, 32, 64, 8), (COLUMNS, ROWS))
    return with_alpha(surface[..., :3] * (1 + grain + wear)[..., None]), (width_m, length_m)


def cobbles(look: Look, random: Random) -> Picture:
    rows, columns = np.indices((128, 128)) + np.rint(0.8 * noise(random, 128, 128, 8)).astype(int)
    course, stone = rows // 8 % 16, (columns + 4 * (rows // 8 % 2)) // 8 % 16
    joint = (rows % 8 == 0) | ((columns + 4 * (course % 2)) % 8 == 0)
    shade = np.where(joint, 0.68, random.normal(1.1, 0.09, (16, 16))[course, stone])
    return with_alpha((shade + 0.05 * noise(random, 128, 128, 20))[..., None] * look.cobbles)


def stripes(colour: Colour) -> Picture:
    return with_alpha(np.repeat([[colour], [WHITE]], 16, axis=0))


def mottled(random: Random, contrast: float, size: float = 3) -> Picture:
    """Grey, about 128, to be tinted. Its patches are a little warmer or cooler."""
    shade, warmth = noise(random, 256, 256, size, roughness=1.3), cv2.resize(noise(random, 64, 64, 4), (256, 256))
    return with_alpha(
        128 * (1 + contrast * (shade[..., None] + warmth[..., None] * np.array([0.12, 0, 0.1], np.float32)))
    )
