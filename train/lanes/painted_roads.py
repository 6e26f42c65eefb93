"""Pairs for other cameras: roads of many kinds, painted in perspective in front of real scenery.

The simulator has one lens and little clutter. Here the lens, the horizon, the markings and the traffic all vary. The
mask runs between the middles of the lane's lines, and carries on behind whatever hides the road.
"""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from data.arrays import Floats
from data.camera import HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import Pair, pair_of
from train.common.lighting import log_uniform, under_another_sky

FINER = 2  # it is painted on a finer grid, and then shrunk
SIZE = (WIDTH * FINER, HEIGHT * FINER)
SUBPIXEL_BITS = 3
NEAREST_M, LANE_SEEN_M, FURTHEST_M = 0.8, 70.0, 250.0
SCENE_VANISHING_POINT = (0.5, 0.64)  # in GTSDB's scenes, as shares of the width and height
YELLOW = np.array([1.0, 0.8, 0.35])
VERGES = ((90, 110, 50), (160, 135, 90), (130, 125, 120), (60, 65, 45), (170, 165, 155), (225, 228, 235))


class Perspective:
    """A random camera over a flat road. Places are metres right of the lane's middle, ahead, and up."""

    def __init__(self, lane_m: float, random: Generator) -> None:
        height_m = log_uniform(random, 1.1, 1.8) if random.random() < 0.85 else log_uniform(random, 0.9, 3.5)
        horizon = random.uniform(0.3, 0.68) if random.random() < 0.9 else random.uniform(0.1, 0.3)
        self.height_m, self.focal_px = height_m, SIZE[0] * log_uniform(random, 0.42, 1.25)
        self.vanishing_point = np.array([random.normal(0.5, 0.04), horizon]) * SIZE
        self._stretch = random.uniform(0.68, 1.12)  # of the rows, as the picture is resized to the network's shape
        self._right_m = lane_m * (random.normal(0, 0.09) if random.random() < 0.75 else random.uniform(-0.47, 0.47))
        self._curvature = random.normal(0, random.choice((0.0003, 0.0003, 0.002, 0.002, 0.009)))

    def pixels(self, right_m: ArrayLike, ahead_m: ArrayLike, up_m: ArrayLike = 0.0) -> Floats:
        right_m, ahead_m, up_m = np.broadcast_arrays(right_m, np.maximum(ahead_m, NEAREST_M), up_m)
        across_m = right_m - self._right_m + self._curvature * np.minimum(ahead_m, 90) ** 2 / 2
        direction = np.stack([across_m, (self.height_m - up_m) * self._stretch], axis=-1) / ahead_m[..., None]
        return np.asarray(self.vanishing_point + self.focal_px * direction)

    def texture(self, random: Generator, across_m: float, along_m: float) -> Any:
        """Noise on the ground with blotches of about that size, at the pair's size. It fades with distance."""
        cells = cv2.resize(random.standard_normal((24, 24), np.float32), (96, 96), interpolation=cv2.INTER_CUBIC)
        cells = cells + 0.35 * random.standard_normal((96, 96), np.float32)
        column, row = self.vanishing_point / FINER
        down_px = np.maximum(np.arange(HEIGHT, dtype=np.float32)[:, None] - np.float32(row), 0.5)
        ahead_m = np.float32(self.focal_px / FINER * self.height_m * self._stretch) / down_px
        right_m = (np.arange(WIDTH, dtype=np.float32) - np.float32(column)) * ahead_m * (FINER / self.focal_px)
        across, along = (
            np.asarray(4 * place, np.float32) for place in (right_m / across_m, ahead_m / along_m + 0 * right_m)
        )
        noise = cv2.remap(cells, across, along, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return noise * np.clip(down_px / 12, 0, 1)


def _fill(canvas: Picture, outline: Floats, colour: ArrayLike) -> None:
    points = (outline.clip(-20_000, 20_000) * 2**SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(canvas, [points], np.broadcast_to(colour, 3).tolist(), cv2.LINE_8, SUBPIXEL_BITS)


class _Painter:
    def __init__(self, scenes: Sequence[Picture], random: Generator) -> None:
        self.random, self.scenes = random, scenes
        self.lane_m = random.uniform(2.9, 4.0) if random.random() < 0.9 else random.uniform(4.0, 6.0)
        self.view = Perspective(self.lane_m, random)
        self.tone = (
            log_uniform(random, 55, 190)
            * random.normal(1, 0.035, 3)
            * random.choice([(1, 1, 1)] * 3 + [(1.08, 1, 0.88)])
        )
        self.canvas, self.paint = self._backdrop(), np.zeros((SIZE[1], SIZE[0], 3), np.uint8)
        self.ground = np.zeros(SIZE[::-1], np.uint8)

    def chance(self, probability: float) -> bool:
        return bool(self.random.random() < probability)

    def strip(
        self,
        left_m: float,
        right_m: float,
        near_m: float = NEAREST_M,
        far_m: float = FURTHEST_M,
        up_m: tuple[float, float] = (0, 0),
    ) -> Floats:
        near_m = max(near_m, NEAREST_M)
        ahead_m = near_m * (max(far_m, near_m) / near_m) ** np.linspace(0, 1, 24 if far_m - near_m > 12 else 2)
        return np.vstack(
            [self.view.pixels(left_m, ahead_m, up_m[0]), self.view.pixels(right_m, ahead_m[::-1], up_m[1])]
        )

    def surface(self, outline: Floats, colour: ArrayLike) -> None:
        _fill(self.canvas, outline, colour)
        _fill(self.ground, outline, 1)

    def _backdrop(self) -> Picture:
        random, scene = self.random, self.scenes[int(self.random.integers(len(self.scenes)))]
        scale = SIZE[0] / scene.shape[1] * log_uniform(random, 0.5, 1.3) * np.array([random.choice((-1, 1)), 1])
        anchor = np.multiply(SCENE_VANISHING_POINT, scene.shape[1::-1]) - (0, random.uniform(0, 40))
        matrix = np.column_stack([np.diag(scale), self.view.vanishing_point - scale * anchor])
        backdrop = cv2.warpAffine(scene, matrix, SIZE, borderMode=cv2.BORDER_REFLECT)
        return under_another_sky(np.asarray(backdrop, np.uint8), random)

    def line(self, at_m: float, is_edge: bool) -> None:
        random = self.random
        width_m, is_yellow = random.uniform(0.09, 0.2) * (1.6 if self.chance(0.1) else 1), self.chance(0.22)
        level = self.tone.mean() + (255 - self.tone.mean()) * random.uniform(0.3, 1)
        colour = level * (YELLOW if is_yellow else np.ones(3))
        dash_m, gap_m = (
            (random.uniform(1.5, 6), random.uniform(3, 10)) if self.chance(0.85) else random.uniform(0.6, 2, 2)
        )
        is_dashed = self.chance(0.1 if is_edge else 0.75)
        if not is_edge and self.chance(0.08):  # raised dots
            dash_m, gap_m, is_dashed = 0.2, random.uniform(0.8, 1.6), True
        for shift_m in (-0.8 * width_m, 0.8 * width_m) if self.chance(0.12) else (0.0,):
            starts_m = np.arange(random.uniform(-dash_m - gap_m, 0), min(90, 25 * (dash_m + gap_m)), dash_m + gap_m)
            spans = [(start_m, start_m + dash_m) for start_m in starts_m] if is_dashed else [(0, FURTHEST_M)]
            for near_m, far_m in spans:
                _fill(
                    self.paint,
                    self.strip(at_m + shift_m - width_m / 2, at_m + shift_m + width_m / 2, near_m, far_m),
                    colour,
                )
            is_dashed = is_dashed and self.chance(0.5)

    def side(self, side: int, lanes: int) -> float:
        """The other lanes, the lines, the shoulder and the verge on one side. Returns where the asphalt ends."""
        random, edge_m = self.random, side * self.lane_m * (lanes + 0.5)
        is_marked = self.chance(0.72)
        end_m = edge_m + side * (random.choice((0.2, 0.6, 3.0)) * random.uniform(0.4, 1.2) if is_marked else 0.1)
        if self.chance(0.75):
            verge = np.multiply(
                VERGES[random.integers(len(VERGES))], random.uniform(0.5, 1.15) * random.normal(1, 0.06, 3)
            )
            self.surface(self.strip(end_m, end_m + side * log_uniform(random, 1, 30)), verge)
        self.surface(self.strip(0, end_m), self.tone)
        for start_m, stop_m in [
            (edge_m, end_m),
            *((side * self.lane_m * (n + 0.5), side * self.lane_m * (n + 1.5)) for n in range(lanes)),
        ]:
            if self.chance(0.35):
                _fill(self.canvas, self.strip(start_m, stop_m), self.tone * random.uniform(0.6, 1.35))
        for number in range(lanes + is_marked):
            self.line(side * self.lane_m * (number + 0.5), is_edge=number == lanes)
        if self.chance(0.25 if is_marked else 0.75):  # a kerb
            level = random.uniform(90, 215)
            self.surface(self.strip(end_m, end_m + side * 0.02, up_m=(0, 0.12)), level * random.uniform(0.3, 1))
            self.surface(
                self.strip(end_m + side * 0.02, end_m + side * random.uniform(0.15, 0.4), up_m=(0.12, 0.12)), level
            )
        return float(end_m)

    def distractions(self) -> None:
        """What lies in a lane without being its edge: repairs, joints, tyre marks, arrows, words and crossings."""
        random = self.random
        for _ in range(random.poisson(1.0)):
            left_m, near_m = random.uniform(-8, 4), log_uniform(random, 1, 30)
            outline = self.strip(
                left_m, left_m + log_uniform(random, 0.5, 14), near_m, near_m + log_uniform(random, 1, 60)
            )
            _fill(repaired := self.canvas.copy(), outline, self.tone * log_uniform(random, 0.5, 1.7))
            cv2.copyTo(repaired, self.ground, self.canvas)
        for _ in range(random.poisson(1.3)):
            left_m = random.uniform(-0.6, 0.6) * self.lane_m
            outline = self.strip(left_m, left_m + log_uniform(random, 0.02, 0.12), *np.sort(random.uniform(-20, 70, 2)))
            _fill(self.canvas, outline, self.tone * random.uniform(0.45, 0.9))
        near_m, level = log_uniform(random, 3, 25), random.uniform(self.tone.mean() + 20, 255)
        if self.chance(0.18):
            for left_m in random.uniform(-0.7, 0.6, random.choice((1, 1, 5))):
                _fill(self.paint, self.strip(left_m, left_m + 0.16, near_m, near_m + 3), level)
            _fill(self.paint, self.view.pixels([-0.45, 0.45, 0], near_m + np.array([3, 3, 5])), level)
        elif self.chance(0.08):
            for left_m in np.arange(-7 + random.random(), 7):
                _fill(self.paint, self.strip(left_m, left_m + 0.5, near_m, near_m + 3.5), level)
        elif self.chance(0.06):
            _fill(self.paint, self.strip(-self.lane_m / 2, 6, near_m, near_m + 0.4), level)

    def barrier(self, at_m: float) -> None:
        random = self.random
        top_m, level = random.uniform(0.6, 1.1), log_uniform(random, 40, 220) * random.normal(1, 0.05, 3)
        if self.chance(0.5):  # its shadow
            _fill(self.canvas, self.strip(at_m, at_m - np.sign(at_m) * random.uniform(0.1, 0.9)), self.tone * 0.4)
        foot_m = 0.0 if self.chance(0.55) else top_m - 0.3
        _fill(self.canvas, self.strip(at_m, at_m, up_m=(foot_m, top_m)), level)
        _fill(self.canvas, self.strip(at_m, at_m, up_m=(top_m - 0.12, top_m)), level * random.uniform(0.6, 1.4))
        for ahead_m in np.arange(random.uniform(2, 5), 40, 3) if self.chance(0.5) else ():
            _fill(self.canvas, self.strip(at_m, at_m, ahead_m, ahead_m + 0.2, (0, top_m)), level * 0.5)

    def vehicle(self, middle_m: float, ahead_m: float) -> None:
        random, pixels = self.random, self.view.pixels
        half_m, top_m, length_m = (
            (1.2, random.uniform(2.4, 3.6), 9) if self.chance(0.18) else (0.9, random.uniform(1.4, 1.9), 4.2)
        )
        colour = random.choice((25, 60, 140, 225)) * random.normal(1, random.choice((0.03, 0.03, 0.35)), 3)
        near_side_m = middle_m - half_m * np.sign(middle_m)

        def rear(across: Sequence[float], up_m: Sequence[float], shade: ArrayLike) -> None:
            _fill(self.canvas, pixels(middle_m + half_m * np.array(across), ahead_m, up_m), shade)

        def panel(left: float, right: float, low_m: float, high_m: float, shade: ArrayLike) -> None:
            rear((left, right, right, left), (low_m, low_m, high_m, high_m), shade)

        def flank(start_m: float, stop_m: float, up_m: tuple[float, float], shade: ArrayLike) -> None:
            _fill(self.canvas, self.strip(near_side_m, near_side_m, ahead_m + start_m, ahead_m + stop_m, up_m), shade)

        cast_m = random.normal(0, 0.5)
        shadow = self.strip(
            middle_m - half_m + min(cast_m, 0), middle_m + half_m + max(cast_m, 0), ahead_m - 0.4, ahead_m + length_m
        )
        _fill(self.canvas, shadow, self.tone * random.uniform(0.1, 0.4))
        flank(0, length_m, (0.25, 0.65 * top_m), colour * random.uniform(0.6, 1.2))
        flank(0.2, 0.7 * length_m, (0.65 * top_m, top_m), colour * 0.3 + 20)
        for wheel_m in (0.5, length_m - 1.2):
            flank(wheel_m, wheel_m + 0.7, (0, 0.65), 18)
        panel(-0.95, 0.95, 0, 0.4, 14)
        rear((-1, 1, 1, 0.75, -0.75, -1), (0.3, 0.3, 0.62 * top_m, top_m, top_m, 0.62 * top_m), colour)
        panel(-0.72, 0.72, 0.66 * top_m, 0.93 * top_m, random.uniform(15, 110))
        panel(-0.28, 0.28, 0.5, 0.64, 205)
        for left in (-0.98, 0.6):
            panel(left, left + 0.38, 0.78, 0.94, (190, 35, 30))

    def weathered(self) -> Picture:
        """The ground with its paint, grain, wear and shadows, at the pair's size."""
        random, texture = self.random, self.view.texture
        picture, paint, ground = (
            cv2.resize(layer, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32)
            for layer in (self.canvas, self.paint, self.ground)
        )
        cover = cv2.resize(
            cv2.inRange(self.paint, np.ones(3), np.full(3, 255.0)), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA
        )
        left = np.clip(random.uniform(0.6, 1.6) + random.uniform(0, 0.45) * texture(random, 0.5, 1.5), 0.1, 1) * ground
        picture += left[..., None] * (paint - picture * (cover * np.float32(1 / 255))[..., None])
        wear = random.uniform(0, 0.09) * texture(random, log_uniform(random, 0.2, 0.9), 80)
        wear += random.uniform(0, 0.08) * texture(random, *log_uniform(random, 0.1, 3) * np.array([1, 2]))
        picture *= (1 + wear * ground)[..., None]
        if self.chance(0.45):
            blotches = texture(random, log_uniform(random, 0.6, 10), log_uniform(random, 0.8, 8)) - random.uniform(
                -0.5, 1
            )
            shade = np.clip(blotches * random.uniform(1.5, 8), 0, 1) * ground
            picture *= 1 - shade[..., None] * (random.uniform(0.35, 0.85) * np.array([1, 0.97, 0.88], np.float32))
        return np.asarray(cv2.resize(cv2.convertScaleAbs(np.maximum(picture, 0)), SIZE), np.uint8)


def painted_pair(scenes: Sequence[Picture], random: Generator) -> Pair:
    painter = _Painter(scenes, random)
    lanes = {side: int(random.choice((0, 1, 2, 3), p=(0.38, 0.37, 0.17, 0.08))) for side in (-1, 1)}
    ends_m = {side: painter.side(side, count) for side, count in lanes.items()}
    painter.distractions()
    painter.canvas = painter.weathered()
    traffic: list[tuple[Any, Any]] = [  # each vehicle's place, right and ahead
        (
            painter.lane_m * random.integers(-lanes[-1], lanes[1] + 1) + random.normal(0, 0.25),
            log_uniform(random, 3, 70),
        )
        for _ in range(random.poisson(random.choice((0.5, 2, 6))))
    ]
    for side, end_m in ends_m.items():
        if painter.chance(0.4):
            painter.barrier(end_m + side * random.uniform(0, 1.5))
        elif painter.chance(0.25):  # parked cars
            traffic += [(end_m + side * 1.1, ahead_m) for ahead_m in np.arange(random.uniform(2, 9), 45, 5.5)]
    for middle_m, ahead_m in sorted(traffic, key=lambda place: -place[1]):
        painter.vehicle(middle_m, ahead_m + 5 * (abs(middle_m) < 1.5))
    mask = np.zeros(SIZE[::-1], np.uint8)
    _fill(mask, painter.strip(-painter.lane_m / 2, painter.lane_m / 2, far_m=LANE_SEEN_M), 1)
    return pair_of(painter.canvas, mask)
