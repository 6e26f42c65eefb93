"""Making training pictures: backgrounds, signs pasted on them, and changes of light and compression."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from data.arrays import Floats
from data.images import Picture, decode_jpeg, encode_jpeg, shrink
from data.signs.boxes import overlaps
from data.signs.draw import Drawing
from data.signs.gtsdb import Scene
from train.common.lighting import Lighting, log_uniform, relight

Random = np.random.Generator

LIGHTING = Lighting(exposure=0.28, tint=0.06, saturation=0.31, gamma=0.24)
GREY_SHARE = 0.03


def pick(random: Random, items: Sequence[Any]) -> Any:
    return items[int(random.integers(len(items)))]


def plain_background(size_px: int, random: Random) -> Picture:
    """White, black or one colour, as behind a drawing; or blurred colours with shapes on them."""
    kind = random.random()
    if kind < 0.6:
        colour = 255 if kind < 0.35 else 0 if kind < 0.42 else random.integers(256, size=3)
        return np.full((size_px, size_px, 3), colour, np.uint8)
    side = int(log_uniform(random, 2, 24))
    wash = np.clip(random.uniform(0, 255, 3) + random.normal(0, random.uniform(5, 70), (side, side, 3)), 0, 255)
    picture = np.asarray(cv2.resize(wash.astype(np.uint8), (size_px, size_px)), np.uint8)
    for _ in range(random.integers(4)):
        corners = random.integers(-size_px // 2, size_px * 3 // 2, (random.integers(3, 6), 2))
        cv2.fillPoly(picture, [corners.astype(np.int32)], random.integers(256, size=3).tolist(), cv2.LINE_AA)
    return picture


def background(scenes: Sequence[Scene], size_px: int, random: Random) -> Picture:
    """A square of a scene that holds no marked sign; a plain one if there is none."""
    if scenes:
        picture, boxes, _ = pick(random, scenes)
        side = min(int(log_uniform(random, 20, 300)), *picture.shape[:2])
        left, top = (int(random.random() * (extent - side)) for extent in picture.shape[1::-1])
        if not overlaps(np.array([[left, top, left + side, top + side]], float), boxes).any():
            return shrink(picture[top : top + side, left : left + side], size_px, size_px)
    return plain_background(size_px, random)


def paste(picture: Picture, drawing: Drawing, centre: Floats, size_px: float, random: Random) -> Floats:
    """Paste a drawing into the picture, slightly rotated and often on a post, and return its box."""
    extent = size_px * np.array([1 - 0.4 * random.random() ** 3, 1 - 0.15 * random.random() ** 2])
    side = min(len(drawing), max(4, round(size_px * 1.2)))
    small = cv2.resize(drawing, (side, side), interpolation=cv2.INTER_AREA) if side < len(drawing) else drawing
    turn, shear = random.normal(0, pick(random, (0, 0.04, 0.06, 0.14)), 2)
    linear = np.array([[1, -turn], [turn + shear, 1]]) * extent / side
    offset = centre - 0.5 - linear @ np.full(2, (side - 1) / 2)
    if random.random() < 0.4:
        top, foot = centre - (0, size_px * random.choice([0, 0.7])), centre + np.array([0, 3 * size_px])
        grey = (int(random.integers(30, 220)),) * 3
        cv2.line(picture, top.astype(int).tolist(), foot.astype(int).tolist(), grey, max(1, round(size_px / 11)))
    layer = cv2.warpAffine(small, np.column_stack([linear, offset]), picture.shape[1::-1])
    cover = layer[..., 3] * np.float32(1 / 255)
    light = 1.0 if random.random() < 0.4 else random.uniform(0.3, 1.1)
    colours = cv2.convertScaleAbs(cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB), alpha=light, beta=random.random() ** 3 * 50)
    picture[:] = cv2.blendLinear(colours, picture, cover, 1 - cover)
    return np.concatenate([centre - extent / 2, centre + extent / 2])


def vary_light(picture: Picture, random: Random) -> Picture:
    if random.random() < GREY_SHARE:
        picture = np.asarray(cv2.transform(picture, np.full((3, 3), 1 / 3)), np.uint8)
    return relight(picture, random, LIGHTING)


def compress(picture: Picture, random: Random) -> Picture:
    return decode_jpeg(encode_jpeg(picture, int(random.integers(50, 95))))
