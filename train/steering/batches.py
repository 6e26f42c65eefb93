"""Batches for the steering network, made from the files as they are needed, so memory does not grow."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from data.camera import CAMERA_RIGHT_M, PITCH_RAD, Camera
from data.images import Picture
from sim.replay.reproject import Window, redraw
from train.common.lighting import Lighting, relight
from train.common.loop import Batch, BatchJob
from train.steering.labels import Example
from train.steering.settings import Recipe

View = tuple[Picture, float]  # and its steering label

SHIFT_SD_M = 0.65
YAW_SD_RAD = math.radians(4.5)
PITCH_RANGE_RAD = math.radians(-2.3), math.radians(3.0)  # Unity's autonomous camera points lower than its recorder
UNTOUCHED_SHARE = 0.12  # real views keep the network from relying on the redrawing's artefacts
LIGHTING = Lighting(exposure=0.22, tint=0.04, offset=8)  # as Unity's graphics settings change it
SHADOW_SHARE = 0.2
LONGEST_STEP_M = 1.5
FEWEST_VIEWS, MOST_VIEWS = 20_000, 64_000
VIEWS_PER_ROW = 2.0
EASY_STEERING_SD = 0.2  # the lake's labels have a smaller standard deviation; the jungle's is twice this


def _side(camera: int) -> float:
    """The sign of the steering that brings a side camera back to the middle."""
    return -float(np.sign(CAMERA_RIGHT_M[camera]))


def _add_shadow(picture: Picture, random: Generator) -> None:
    """Darken a random quadrilateral in place, like the hard shadows of Unity's higher graphics settings."""
    shadow = np.zeros(picture.shape[:2], np.uint8)
    corners = random.uniform(-0.4, 1.4, (4, 2)) * picture.shape[1::-1]
    cv2.fillPoly(shadow, [corners.astype(np.int32)], (1,))
    cv2.copyTo(cv2.convertScaleAbs(picture, alpha=random.uniform(0.4, 0.85)), shadow, picture)


def _flipped(view: View, flip: bool) -> View:
    return (np.asarray(cv2.flip(view[0], 1), np.uint8), -view[1]) if flip else view


def redrawn_view(example: Example, window: Window, correction: float | None, random: Generator) -> View:
    """A view from somewhere near the recorded car or the lane's middle, and the steering back to the middle."""
    cameras = [camera for camera, image in enumerate(example.recording.images[example.row]) if image]
    camera = cameras[random.integers(len(cameras))]
    viewer = Camera(CAMERA_RIGHT_M[camera])
    if random.random() >= UNTOUCHED_SHARE:
        towards_middle = random.random()
        spread = 1.0 if len(cameras) > 1 else 1.6
        viewer = Camera(
            viewer.right_m
            + towards_middle * (example.middle_m - viewer.right_m)
            + random.normal(0, SHIFT_SD_M * spread),
            yaw_rad=towards_middle * example.heading_rad + random.normal(0, YAW_SD_RAD),
            pitch_rad=PITCH_RAD + random.uniform(*PITCH_RANGE_RAD),
        )
    steering = example.steering_from(viewer.right_m, viewer.yaw_rad)
    if correction is not None:
        # Replace the steering that the geometry gives for the sideways shift by the correction, scaled to that shift.
        geometric = example.steering_from(viewer.right_m, 0.0) - example.steering_from(0.0, 0.0)
        steering += correction * viewer.right_m / CAMERA_RIGHT_M[1] - geometric
    picture = redraw(example.recording.frame(example.row, camera), camera, viewer, window)
    picture = relight(picture, random, LIGHTING)
    if random.random() < SHADOW_SHARE:
        _add_shadow(picture, random)
    return _flipped((picture, steering), random.random() < 0.5)


def logged_view(example: Example, window: Window, correction: float, camera: int, flip: bool) -> View:
    """An untouched frame with the driver's own steering."""
    picture = redraw(example.recording.frame(example.row, camera), camera, Camera(CAMERA_RIGHT_M[camera]), window)
    return _flipped((picture, example.recording.steering[example.row] + _side(camera) * correction), flip)


def views_needed(examples: Sequence[Example]) -> int:
    """How many views to train on: more for a long recording, and more for a twisting road."""
    spread = np.std([example.steering_from(example.middle_m, example.heading_rad) for example in examples])
    views = max(FEWEST_VIEWS, VIEWS_PER_ROW * len(examples)) * max(1.0, float(spread) / EASY_STEERING_SD) ** 2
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
            # Sample evenly by distance, not by time, since a slow driver's rows are nearly identical.
            road_m = np.cumsum([min(example.step_m, LONGEST_STEP_M) for example in self._examples])
            order = np.searchsorted(road_m, (order + random.random()) * road_m[-1] / self.count)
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
