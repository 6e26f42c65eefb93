"""Augmentation: random changes to a picture and its mask, which imitate other positions, cameras and light."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from data.camera import BONNET_ROW, HEIGHT, PITCH_RAD, WIDTH, Camera
from data.images import Picture, decode_jpeg, encode_jpeg
from data.lane_masks import Pair
from sim.replay.reproject import add_bonnet, redraw
from train.common.lighting import Lighting, relight

NARROW_LANE_M = 5.5  # a narrower lane has a neighbour, so the camera must not be moved across its line
LIGHTING = Lighting(exposure=0.15, tint=0.043, offset=9, saturation=0.3)
LIGHTING_STRENGTHS = (0.3, 1.0, 1.0, 1.8)


def mirrored_masks(masks: Picture) -> Picture:
    """In a mirror, the road's left half becomes its right."""
    return masks[:, ::-1, [0, 2, 1] if masks.shape[2] == 3 else [0]]


def _warped(pair: Pair, warp: Callable[[Any], Any]) -> Pair:
    """OpenCV's quick warps take at most four channels."""
    parts = [pair] if pair.shape[2] <= 4 else [cv2.merge(cv2.split(pair)[start : start + 3]) for start in (0, 3)]
    return np.asarray(cv2.merge([channel for part in parts for channel in cv2.split(warp(part))]), np.uint8)


def moved(pair: Pair, random: Generator) -> Pair:
    """A simulator frame's pair as a shifted, turned and pitched camera would have seen it."""
    lane = np.flatnonzero(pair[BONNET_ROW - 25, :, 3])
    if not len(lane):
        return pair
    left_m, right_m = Camera().ground([(lane[0], BONNET_ROW - 25), (lane[-1], BONNET_ROW - 25)])[:, 0]
    shift_m = random.normal(0, 1.3)
    has_neighbour = right_m - left_m < NARROW_LANE_M
    has_halves = pair.shape[2] > 4
    if has_neighbour and has_halves:  # the camera may cross the middle of the road
        shift_m += random.uniform(0, 2) * (-1 if pair[BONNET_ROW - 5, WIDTH // 2, 5] else 1)
    elif has_neighbour:
        shift_m = np.clip(shift_m / 2, min(0, left_m + 0.8), max(0, right_m - 0.8))
    viewer = Camera(shift_m, pitch_rad=PITCH_RAD + random.normal(0.01, 0.025)).turned(random.normal(0, 0.12))

    def warp(part: Picture) -> Picture:
        drawn = redraw(part, 0, viewer)
        add_bonnet(drawn, part)
        return drawn

    seen = _warped(pair, warp)
    if has_neighbour and has_halves:
        left_half, right_half = seen[BONNET_ROW - 8 : BONNET_ROW, :, 4:].sum(axis=(0, 1))
        seen[..., 3] = seen[..., 4 if left_half > right_half else 5]
    seen[BONNET_ROW:, :, 3:] = 0
    return seen


def framed(pair: Pair, size: tuple[int, int], random: Generator) -> Pair:
    """Mirrored half the time, at `size` (columns, rows): whole, a little rolled, or cropped as by a longer lens."""
    kind = random.random()
    if kind < 0.35:
        small = _warped(pair, partial(cv2.resize, dsize=size, interpolation=cv2.INTER_AREA))
    else:
        across, down = random.uniform(0.85, 1, 2) if kind < 0.7 else random.uniform(0.45, 1) * np.ones(2)
        across *= 1 if kind < 0.7 else random.uniform(0.7, 1)
        spare = np.array([WIDTH * (1 - across), HEIGHT * (1 - down)])
        middle = np.array([WIDTH - 1, HEIGHT - 1]) / 2 + spare * (random.beta(4, 4) - 0.5, random.beta(1.2, 2) - 0.5)
        roll_rad = random.normal(0, 0.035)
        turn = np.array([[math.cos(roll_rad), -math.sin(roll_rad)], [math.sin(roll_rad), math.cos(roll_rad)]])
        linear = turn * (across * WIDTH / size[0], down * HEIGHT / size[1])
        to_pair = np.column_stack([linear, middle - linear @ (np.array(size) - 1) / 2])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        small = _warped(
            pair, partial(cv2.warpAffine, M=to_pair, dsize=size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        )
    return np.dstack([small[:, ::-1, :3], mirrored_masks(small[..., 3:])]) if random.random() < 0.5 else small


def blotches(picture: Picture, most: tuple[int, int], random: Generator) -> Any:
    """Smooth noise of the picture's size, with fewer than `most` blotches down and across."""
    cells = random.standard_normal([random.integers(2, count) for count in most], np.float32)
    return cv2.resize(cells, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def varied_appearance(picture: Picture, random: Generator, shadowed_share: float = 0.3) -> Picture:
    """Other shadows, colours, exposure and sharpness."""
    if random.random() < shadowed_share:
        field = blotches(picture, (24, 14), random) - random.uniform(-0.3, 1)
        shade = np.clip(field * random.uniform(2, 12), 0, 1)
        dark = cv2.transform(picture, np.diag(random.uniform(0.25, 0.75) * np.array([0.9, 1, random.uniform(1, 1.25)])))
        picture = np.asarray(cv2.blendLinear(dark, picture, shade, 1 - shade), np.uint8)
    varied: Any = relight(picture, random, LIGHTING, strength=random.choice(LIGHTING_STRENGTHS))
    flaw = random.random()
    if flaw < 0.15:
        varied = cv2.GaussianBlur(varied, (3, 3), random.uniform(0.4, 1))
    elif flaw < 0.25:
        varied = decode_jpeg(encode_jpeg(np.asarray(varied, np.uint8), int(random.integers(40, 95))))
    elif flaw < 0.35:
        spread = int(random.integers(2, 14))
        varied = cv2.add(varied, random.integers(-spread, spread + 1, varied.shape, np.int16), dtype=cv2.CV_8U)
    return np.asarray(varied, np.uint8)


def laneless(pair: Pair, random: Generator) -> Pair:
    """A picture with no lane, made from one that may have one: a crop of it, a rotation of it, shapes or noise."""
    kind = random.integers(5)
    if kind == 0:
        rows = random.integers(16, 70)
        corners = random.integers((BONNET_ROW - rows, WIDTH - 2 * rows), size=(12, 2))
        pieces = [pair[top : top + rows, left : left + 2 * rows] for top, left in corners]
        made = next((piece for piece in pieces if not piece[..., 3:].any()), pair[:8])
    elif kind == 1:
        made = np.rot90(pair, int(random.integers(1, 4)))
    elif kind == 2:
        shape = (*(HEIGHT ** random.random(2)).astype(int) * (1, 2), random.choice((1, 3)))
        noise = random.uniform(0, 255) + random.normal(0, 20, 3) + random.normal(0, 100 ** random.random(), shape)
        made = noise.clip(0, 255).astype(np.uint8)
    else:
        made = np.full((HEIGHT, WIDTH, 3), random.integers(256), np.uint8)
        for _ in range(int(60 ** random.random())):
            colour = (random.uniform(0, 255) + random.normal(0, random.choice((5, 40)), 3)).tolist()
            points = random.normal(random.uniform(0, (WIDTH, HEIGHT)), random.uniform(8, 100), (4, 2)).astype(np.int32)
            if random.random() < 0.6:
                cv2.rectangle(made, points[0].tolist(), points[1].tolist(), colour, cv2.FILLED)
            else:
                cv2.fillPoly(made, [points], colour)
    empty = np.zeros_like(pair)
    empty[..., :3] = cv2.resize(np.ascontiguousarray(made[..., :3]), (WIDTH, HEIGHT))
    return empty
