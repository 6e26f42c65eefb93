"""Scenery and signs, drawn as RGBA pictures that stand on their bottom edge."""

import functools
from collections.abc import Callable

import cv2
import numpy as np

from data.images import Picture
from data.signs.draw import draw_sign
from sim.render.colours import mix, with_alpha
from sim.world.noise import Random, noise
from sim.world.road_signs import PLATE_M, POST_M
from sim.world.themes import Look

TRUNK = (58, 46, 32, 255)
PLATE_PX, POST_PX = 96, 6
POST_RGBA = (140, 143, 148, 255)


def foliage(random: Random, look: Look, shape: Picture) -> Picture:
    """Leaves where `shape` is set, lit from one side."""
    rows, columns = shape.shape
    light = 1 + 0.35 * noise(random, rows, columns, 5) + np.linspace(-0.4, 0.4, columns) * random.uniform(0, 1.5)
    tint = np.array(look.leaves) * random.uniform(0.5, 1.4) * (random.uniform(0.9, 1.2), 1, 1)
    return with_alpha(light[..., None] * tint, shape)


def pine(random: Random, look: Look) -> Picture:
    shape = np.zeros((128, 56), np.uint8)
    for row in random.uniform(5, random.uniform(80, 105), 70):
        reach = 20 * min(row / 60, 1) ** 0.7
        centre = (round(28 + random.uniform(-reach, reach)), round(row))
        cv2.ellipse(shape, centre, (int(random.integers(3, 7)), 3), random.uniform(-40, 40), 0, 360, 255, -1)
    tree = foliage(random, look, shape)
    tree[20:, 26:29][shape[20:, 26:29] == 0] = TRUNK
    return tree


def palm(random: Random, look: Look) -> Picture:
    shape = np.zeros((128, 112), np.uint8)
    reach = np.linspace(0, 1, 14)
    for angle in np.linspace(-0.4, np.pi + 0.4, 11) + random.normal(0, 0.12, 11):
        spine = np.column_stack([56 + 48 * reach * np.cos(angle), 40 - 52 * reach * np.sin(angle) + 26 * reach**2])
        leaflets = [np.array([point, point + random.normal((0, 7), 2.5)], np.int32) for point in spine]
        cv2.polylines(shape, [spine.astype(np.int32), *leaflets], False, 255, 2)
    tree = foliage(random, look, shape)
    trunk = np.column_stack([56 + random.uniform(-12, 12) * np.sin(3 * reach), 44 + 84 * reach])
    cv2.polylines(tree, [trunk.astype(np.int32)], False, TRUNK, 3)
    return tree


def outline(random: Random, rows: int, columns: int, squareness: float, jaggedness: float) -> Picture:
    """The alpha of a mound."""
    rise = np.sin(np.linspace(0, np.pi, columns)).clip(0) ** (1 / squareness)
    rise *= 1 + jaggedness * noise(random, 1, columns, columns / 5)[0]
    return np.asarray(255 * (np.linspace(1, 0, rows)[:, None] < rise / rise.max()), np.uint8)


def bush(random: Random, look: Look) -> Picture:
    shape = outline(random, 32, 96, 2.5, 0.25)
    shape[noise(random, 32, 96, 2, 4) > np.linspace(-0.5, 2.5, 32)[:, None]] = 0
    return foliage(random, look, shape)


def hill(random: Random, look: Look) -> Picture:
    rows, columns = 64, 256
    turf = np.array(look.grass) * random.uniform(0.7, 1.5)
    colours = mix(turf, look.rock, random.uniform(-0.4, 1.4) + 0.4 * noise(random, rows, columns, 40, 0.5))
    colours[noise(random, rows, columns, 4) > 2.1] = np.array(look.leaves) * 0.4
    shade = random.uniform(-1.2, 0.6) + np.linspace(-1, 1, columns) + 0.3 * noise(random, rows, columns, 20)
    colours = mix(colours, colours * (0.3, 0.4, 0.55), shade) * (1 + 0.1 * noise(random, rows, columns, 4))[..., None]
    colours = mix(colours, look.grass, np.linspace(-5, 1, rows)[:, None] + np.zeros(columns))
    return with_alpha(colours, outline(random, rows, columns, 1.1, 0.08))


def rock(random: Random, look: Look) -> Picture:
    rows, columns = 48, 128
    shade = np.linspace(-0.7, 0.8, rows)[:, None] + random.uniform(-0.4, 0.5) + 0.2 * noise(random, rows, columns, 20)
    colours = mix(look.rock, (24, 32, 38), shade) * (1 + 0.1 * noise(random, rows, columns, 6, 0.4))[..., None]
    return with_alpha(colours, outline(random, rows, columns, 2.5, 0.08))


def cliff(random: Random, look: Look) -> Picture:
    rows, columns = 192, 256
    colours = mix(look.rock, look.leaves, 0.3 + 0.4 * noise(random, rows, columns, 24))
    colours *= (1 + 0.2 * noise(random, rows, columns, 4, 6) + 0.14 * noise(random, rows, columns, 4))[..., None]
    shade = random.uniform(-2, 2) + 1.2 * noise(random, rows, columns, 90, 2, 0.6)
    colours = mix(colours, colours * look.shadow / 200, shade)
    scrub = np.linspace(-9, 1, rows)[:, None] + 0.5 * noise(random, rows, columns, 8)
    return with_alpha(mix(colours, np.array(look.grass) * 0.8, scrub), outline(random, rows, columns, 2, 0.12))


def pylon(_random: Random, _look: Look) -> Picture:
    tower = np.zeros((96, 32, 4), np.uint8)
    tower[..., :3] = 70, 90, 116
    lattice = [(16 + (-1) ** step * (2 + step), step * 8) for step in range(13)]
    struts = [lattice, [(32 - column, row) for column, row in lattice], [(2, 96), (16, 0), (30, 96)]]
    struts += [[(4, row), (28, row)] for row in (12, 24)]
    cv2.polylines(tower, [np.array(strut, np.int32) for strut in struts], False, (70, 90, 116, 255))
    return tower


def post(_random: Random, _look: Look) -> Picture:
    marker = np.zeros((64, 14, 4), np.uint8)
    marker[:, 6:8] = 186, 190, 194, 255
    marker[:8] = 220, 214, 214, 255
    marker[1:3] = marker[5:7] = 208, 112, 116, 255
    return marker


def building(random: Random, look: Look) -> Picture:
    rows, columns = np.indices((64, 8 * int(random.integers(5, 14))))
    facade = np.array(look.rock) * random.uniform(0.6, 1.5) + random.normal(0, 10, 3)
    return with_alpha(mix(facade, (50, 60, 74), (rows % 12 > 6) & ((columns + 2) % 8 > 3)))


def vehicle(random: Random, _look: Look) -> Picture:
    """A car from behind."""
    car = np.zeros((40, 48, 4), np.uint8)
    paint = np.clip(random.uniform(20, 230) + random.normal(0, 30, 3), 0, 255)
    body = np.array([(9, 0), (38, 0), (47, 17), (47, 33), (0, 33), (0, 17)], np.int32)
    cv2.fillPoly(car, [body], (*paint.tolist(), 255))
    car[3:14, 10:38] = 36, 44, 52, 255
    car[19:23, 1:9] = car[19:23, 39:47] = 170, 30, 28, 255
    car[33:, 2:46] = 18, 18, 20, 255
    return car


@functools.cache
def sign_on_post(label: int) -> Picture:
    picture = np.zeros((round(PLATE_PX * (1 + POST_M / PLATE_M)), PLATE_PX, 4), np.uint8)
    picture[PLATE_PX // 2 :, (PLATE_PX - POST_PX) // 2 : (PLATE_PX + POST_PX) // 2] = POST_RGBA
    plate = draw_sign(label, PLATE_PX)
    np.copyto(picture[:PLATE_PX], plate, where=plate[..., 3:] >= picture[:PLATE_PX, :, 3:])
    return picture


SPRITES: dict[str, Callable[[Random, Look], Picture]] = {
    draw.__name__: draw for draw in (pine, palm, bush, hill, rock, cliff, pylon, post, building, vehicle)
}
