"""Batches for the steering network, made from the files as they are needed, so memory does not grow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from data.arrays import Floats
from data.camera import CAMERA_RIGHT_M, PITCH_RAD, ROLL_RAD, YAW_RAD, Camera
from data.images import Picture
from sim.replay.parallax import FLAT_GROUND
from sim.replay.reproject import Window, crop, nearest_camera, view_from
from train.common.batches import Batch, BatchJob
from train.common.lighting import Lighting, relight
from train.steering.labels import Example
from train.steering.settings import Recipe

View = tuple[Picture, float]  # and its steering label

SHIFT_SD_M, ONE_CAMERA_SHIFT_SD_M = 0.65, 1.0
FURTHEST_SHIFT_M = 2.0  # from a recorded camera
OTHER_LANE_SHARE = 0.2
YAW_SD_RAD, WIDE_YAW_SD_RAD = math.radians(4.5), math.radians(11)
WIDE_YAW_SHARE = 0.25  # so that a car which runs wide in a hairpin knows the way back
PITCH_RANGE_RAD = math.radians(-2.3), math.radians(3.7)  # Unity's autonomous camera points lower than its recorder
UNTOUCHED_SHARE = 0.12  # real views keep the network from relying on the redrawing's artefacts
LIGHTING = Lighting(exposure=0.22, tint=0.04, offset=8)  # as Unity's graphics settings change it
SHADOW_SHARE = 0.5
PATCH_SHARE = 0.3  # of the shadows; the rest have one edge, which runs up the picture as a line on the road does
SHADOW_LIGHT = (0.2, 0.6)  # the share of the light that is left
SHADOW_BLUENESS = np.array([0.0, 0.35, 1.0])
SUNLIT_ABOVE = 75  # the level of the road ahead
LONGEST_STEP_M = 1.5
FEWEST_VIEWS, MOST_VIEWS = 20_000, 64_000
VALIDATION_VIEWS = 384
BEND_WEIGHT = 2.5  # hairpins are short and hard, so a row's weight grows by this times its steering squared
TWISTING_VIEWS = 1.6  # times as many, at most
VIEWS_PER_ROW = 2.0
EASY_STEERING_SD = 0.16  # of the steering along the line: the lake's is smaller, and the jungle's twice this


def _side(camera: int) -> float:
    """The sign of the steering that brings a side camera back to the middle."""
    return -float(np.sign(CAMERA_RIGHT_M[camera]))


def _shadow_shape(rows: int, columns: int, random: Generator) -> Picture:
    if random.random() < PATCH_SHARE:
        corners = random.uniform(-0.6, 1.6, (5, 2))
    else:
        across = np.linspace(random.uniform(-0.1, 1.1), random.uniform(-0.8, 1.8), 7)
        edge = np.column_stack([across + random.normal(0, 0.08 * random.random(), 7), np.linspace(0, 1, 7)])
        corners = np.vstack([edge, [(9, 1), (9, 0)]])
    shape = np.zeros((rows, columns), np.uint8)
    cv2.fillPoly(shape, [(corners * (columns, rows)).astype(np.int32)], (1,))
    return shape ^ np.uint8(random.random() < 0.5)


def _add_shadow(picture: Picture, random: Generator) -> None:
    """Shade part of a sunlit picture, or light part of a shaded one, in place.

    Unity's shadows are hard, deep and a little blue. Without these, a network takes their edge for the road's.
    """
    rows, columns = picture.shape[:2]
    is_sunlit = cv2.mean(picture[rows // 2 :, columns // 3 : 2 * columns // 3])[1] > SUNLIT_ABOVE
    light = math.exp(random.uniform(*np.log(SHADOW_LIGHT))) if is_sunlit else random.uniform(0.3, 0.7)
    gains = light * (1 + (1 - light) * random.random() * SHADOW_BLUENESS)
    changed = cv2.transform(picture, np.diag(gains if is_sunlit else 1 / gains))
    cv2.copyTo(changed, _shadow_shape(rows, columns, random), picture)


def _flipped(view: View, flip: bool) -> View:
    return (np.asarray(cv2.flip(view[0], 1), np.uint8), -view[1]) if flip else view


def _viewer(example: Example, line_m: float, cameras: list[int], random: Generator) -> Camera:
    """A camera somewhere between a recorded one and the kept line, or as near that line as can be drawn."""
    places_m = [CAMERA_RIGHT_M[camera] for camera in cameras]
    start_m = places_m[random.integers(len(places_m))]
    line_m = min(max(line_m, min(places_m) - FURTHEST_SHIFT_M), max(places_m) + FURTHEST_SHIFT_M)
    towards_line = random.random() ** 0.5
    spread_m = SHIFT_SD_M if len(cameras) > 1 else ONE_CAMERA_SHIFT_SD_M
    right_m = start_m + towards_line * (line_m - start_m) + random.normal(0, spread_m)
    turned_rad = towards_line * example.heading_rad + random.normal(
        0, WIDE_YAW_SD_RAD if random.random() < WIDE_YAW_SHARE else YAW_SD_RAD
    )
    return Camera(right_m, pitch_rad=PITCH_RAD + random.uniform(*PITCH_RANGE_RAD)).turned(turned_rad)


def redrawn_view(example: Example, window: Window, correction: float | None, random: Generator) -> View:
    """A view from somewhere near the recorded car, perhaps mirrored, and the steering back to the kept line.

    In a mirror the car is in the other lane, so its label leads back across. Such views are made less often.
    """
    images = example.recording.images[example.row]
    cameras = [camera for camera, image in enumerate(images) if image]
    far = abs(example.mirrored_target.line_m) > abs(example.target.line_m) + FURTHEST_SHIFT_M
    mirrored = random.random() < (OTHER_LANE_SHARE if far else 0.5)
    target = example.mirrored_target if mirrored else example.target
    camera = cameras[random.integers(len(cameras))]
    viewer = Camera(CAMERA_RIGHT_M[camera])
    if random.random() >= UNTOUCHED_SHARE:
        viewer = _viewer(example, target.line_m, cameras, random)
        if abs(viewer.right_m - CAMERA_RIGHT_M[camera]) > 1.0:
            camera = nearest_camera(viewer.right_m, images)
    steering = target.steering_from(viewer.right_m, viewer.yaw_rad - YAW_RAD)
    if correction is not None:
        # Replace the steering that the geometry gives for the sideways shift by the correction, scaled to that shift.
        geometric = target.steering_from(viewer.right_m, 0.0) - target.steering_from(0.0, 0.0)
        spacing_m = abs(CAMERA_RIGHT_M[1 if viewer.right_m < 0 else 2])
        steering -= geometric + correction * viewer.right_m / spacing_m
    if mirrored:  # so that the camera is askew the right way once the picture is flipped
        viewer = replace(viewer.turned(-2 * YAW_RAD), roll_rad=-ROLL_RAD)
    parallax = FLAT_GROUND if example.parallax is None else example.parallax.astype(np.float32)
    picture = view_from(viewer, example.recording, example.row, camera, parallax, window)
    picture = relight(picture, random, LIGHTING)
    if random.random() < SHADOW_SHARE:
        _add_shadow(picture, random)
    return _flipped((picture, steering), mirrored)


def logged_view(example: Example, window: Window, correction: float, camera: int, flip: bool) -> View:
    """An untouched frame with the driver's own steering."""
    picture = crop(example.recording.frame(example.row, camera), window)
    return _flipped((picture, example.recording.steering[example.row] + _side(camera) * correction), flip)


def _steering_on_the_line(examples: Sequence[Example]) -> Floats:
    return np.array([example.target.steering_from(example.target.line_m, example.heading_rad) for example in examples])


def views_needed(examples: Sequence[Example]) -> int:
    """How many views to train on: more for a long recording, and more for a twisting road."""
    spread = _steering_on_the_line(examples).std()
    views = max(FEWEST_VIEWS, VIEWS_PER_ROW * len(examples)) * float(
        np.clip(spread / EASY_STEERING_SD, 1, TWISTING_VIEWS)
    )
    return min(round(views), MOST_VIEWS)


class Views:
    """A recipe's views of some examples. The same seed gives the same batches, whichever thread makes them."""

    def __init__(self, examples: Sequence[Example], recipe: Recipe, window: Window, redrawn_count: int) -> None:
        self._examples, self._recipe, self._window = examples, recipe, window
        self._frames = [
            (example, camera if example.recording.images[example.row][camera] else 0, flip)
            for example in examples
            for camera, flip in recipe.frames or ()
        ]
        self.count = len(self._frames) or redrawn_count

    def epoch(self, random: Generator, batch_size: int) -> Iterator[BatchJob]:
        order = random.permutation(self.count)
        if not self._frames:
            # Sample by distance, not by time, since a slow driver's rows are nearly identical.
            steps_m = np.minimum([example.step_m for example in self._examples], LONGEST_STEP_M)
            weights = np.cumsum(steps_m * (1 + BEND_WEIGHT * _steering_on_the_line(self._examples) ** 2))
            order = np.searchsorted(weights, (order + random.random()) * weights[-1] / self.count)
        for start in range(0, self.count, batch_size):
            yield partial(self._batch, order[start : start + batch_size].tolist(), random.spawn(1)[0])

    def _batch(self, indices: list[int], random: Generator) -> Batch:
        window, correction = self._window, self._recipe.correction
        if self._frames:
            chosen = (self._frames[index] for index in indices)
            views = [logged_view(example, window, correction or 0.0, camera, flip) for example, camera, flip in chosen]
        else:
            views = [redrawn_view(self._examples[index], window, correction, random) for index in indices]
        return np.stack([picture for picture, _ in views]), np.array([steering for _, steering in views])
