"""Augmentation for a model that must suit any camera: its framing, its car's bonnet, its windscreen and the night."""

import cv2
import numpy as np
from numpy.random import Generator

from data.camera import BONNET_ROW, HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import Pair, pair_of
from train.common.lighting import log_uniform
from train.lanes.augment import blotches

BLOTCHES = (16, 10)


def above_bonnet(pair: Pair) -> Pair:
    """The simulator's masks stop at its bonnet, but these carry on to the bottom of the picture."""
    return pair_of(pair[:BONNET_ROW, :, :3], pair[:BONNET_ROW, :, 3])


def reframed(pair: Pair, size: tuple[int, int], random: Generator) -> Pair:
    """Mirrored half the time, zoomed and rolled, at `size` (columns, rows).

    A shear about the horizon shows flat ground as a camera to one side would see it.
    """
    lane_rows = np.flatnonzero(pair[:, ::4, 3].any(axis=1))
    horizon = lane_rows[0] - 2 if len(lane_rows) else HEIGHT / 2
    across = random.uniform(0.7, 1.05)
    down = np.clip(across * log_uniform(random, 0.65, 1.35), 0.5, 1.2)
    lowest_top = HEIGHT * (1 - down)
    top = min(lowest_top, max(lowest_top - random.exponential(8), horizon - 0.68 * down * HEIGHT))
    shear, roll = random.normal(0, 0.2), random.normal(0, 0.02)
    linear = np.array([[random.choice((-1, 1)), shear], [roll, 1]]) * (
        across * WIDTH / size[0],
        down * HEIGHT / size[1],
    )
    middle_row = top + down * HEIGHT / 2
    middle = WIDTH / 2 + shear * (middle_row - horizon) + random.normal(0, 3 + 50 * abs(1 - across)), middle_row
    to_pair = np.column_stack([linear, middle - linear @ np.array(size) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return np.asarray(cv2.warpAffine(pair, to_pair, size, flags=flags, borderMode=cv2.BORDER_REPLICATE), np.uint8)


def _add_bonnet(picture: Picture, horizon: int, random: Generator) -> None:
    """Any arch of any colour, which may mirror the scene, with perhaps a dashboard and wipers in front of it."""
    rows, columns = picture.shape[:2]
    across = np.linspace(-1, 1, 12)
    top = rows - (rows - horizon) * random.uniform(0.08, 0.58)
    for _ in range(random.choice((1, 1, 2, 3))):
        edge = top + random.uniform(-0.02, 0.16) * rows * (across - random.normal(0, 0.15)) ** 2
        outline = np.vstack([np.column_stack([(across + 1) * columns / 2, edge]), [(columns, rows), (0, rows)]])
        colour = log_uniform(random, 12, 220) * random.normal(1, random.choice((0.04, 0.3)), 3)
        shine, sheen = random.uniform(0, 0.7) ** 2, blotches(picture, BLOTCHES, random) * random.uniform(0, 14)
        mirrored = cv2.blur(np.roll(picture[::-1], int(random.integers(rows)), axis=0), (3, 3))
        paint = cv2.convertScaleAbs(
            shine * mirrored.astype(np.float32) + cv2.merge([sheen + (1 - shine) * float(level) for level in colour])
        )
        cv2.copyTo(paint, cv2.fillPoly(np.zeros((rows, columns), np.uint8), [outline.astype(np.int32)], 1), picture)
        for _ in range(random.poisson(0.8)):
            start, end = random.uniform((0, top), (columns, rows), (2, 2)).astype(int).tolist()
            cv2.line(picture, start, end, [random.choice((10.0, 10.0, 170.0))] * 3, int(random.integers(1, 3)))
        top += (rows - top) * random.uniform(0.1, 0.6)


def _at_night(picture: Picture, horizon: int, random: Generator) -> Picture:
    rows, columns = picture.shape[:2]
    down, across = np.ogrid[:rows, :columns]
    beam = np.clip((down - horizon) / (0.3 * (rows - horizon)), 0, 1) * np.exp(-(((across / columns - 0.5) / 0.3) ** 2))
    light = (log_uniform(random, 0.04, 0.4) + random.uniform(0.1, 0.8) * beam).astype(np.float32)
    lamps = np.zeros_like(picture)
    for place in random.uniform((0, 0), (columns, horizon + 4), (random.integers(12), 2)).astype(int).tolist():
        cv2.circle(
            lamps, place, int(random.integers(1, 5)), (255, random.uniform(60, 255), random.uniform(40, 220)), -1
        )
    lit = cv2.convertScaleAbs(
        picture * cv2.merge([light, light * random.uniform(0.8, 1), light * random.uniform(0.5, 1.1)])
    )
    return np.asarray(cv2.add(lit, cv2.blur(lamps, (5, 5))), np.uint8)


def from_another_car(view: Pair, random: Generator) -> Picture:
    """A reframed pair's picture. Its mask stays true."""
    picture, (rows, columns) = np.ascontiguousarray(view[..., :3]), view.shape[:2]
    lane_rows = np.flatnonzero(view[:, ::4, 3].any(axis=1))
    horizon = int(lane_rows[0]) if len(lane_rows) else rows // 2
    if random.random() < 0.16:
        picture = _at_night(picture, horizon, random)
    if random.random() < 0.55 and horizon < 0.7 * rows:
        _add_bonnet(picture, horizon, random)
    if random.random() < 0.3:  # glare, mist, and the dashboard's reflection in the windscreen
        veil = np.clip(random.uniform(0, 0.4) + 0.1 * blotches(picture, BLOTCHES, random), 0, 0.7)
        glow = np.full_like(picture, random.integers(90, 230))
        picture = np.asarray(cv2.blendLinear(glow, picture, veil, 1 - veil), np.uint8)
    if random.random() < 0.12:  # a time stamp, or a game's display
        place = random.uniform((0, 0), (columns * 0.7, rows)).astype(int).tolist()
        cv2.putText(picture, str(random.integers(10**9)), place, cv2.FONT_HERSHEY_PLAIN, 0.7, (240, 240, 240))
    if random.random() < 0.2:  # as the finder pads a very wide picture
        picture[: int(random.uniform(0, 0.75) * horizon)] = 0
    return picture
