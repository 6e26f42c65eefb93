"""How a recorded car moved from row to row, by its log's speed and steering."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import METRES_PER_SECOND_PER_MPH, curvature_of
from data.log.recording import Recording

REVERSE_STARTS_BELOW_MPH = 1.5
# How much the steering logged a row earlier, in a row and a row later turns the car on its way to that later row.
# Fitted to the turns that the pictures of seven recordings show.
STEERING_RESPONSE = (0.25, 0.5, 0.25)

Rows = NDArray[np.intp]


def reversing(recording: Recording) -> NDArray[np.bool_]:
    """Speed has no sign. A car is reversing from when it gathers speed on the brake until it does on the throttle."""
    backwards = np.zeros(len(recording), bool)
    speed_mph, throttle, brake = recording.speed_mph, recording.throttle, recording.brake
    for stretch in recording.stretches:
        state = False
        for row in stretch[1:]:
            if speed_mph[row] > speed_mph[row - 1] + 0.01:
                if throttle[row - 1] > 0 and throttle[row] > 0:
                    state = False
                elif brake[row - 1] > 0 and brake[row] > 0 and speed_mph[row - 1] < REVERSE_STARTS_BELOW_MPH:
                    state = True
            backwards[row] = state
    return backwards


def forward_runs(recording: Recording) -> Iterator[Rows]:
    """The rows of each unbroken forward drive."""
    backwards = reversing(recording)
    for stretch in recording.stretches:
        if len(stretch) > 2:
            rows = np.arange(stretch.start, stretch.stop)
            runs = np.split(rows, np.flatnonzero(np.diff(backwards[rows])) + 1)
            yield from (run for run in runs if len(run) > 2 and not backwards[run[0]])


def logged_steps(recording: Recording, rows: Rows) -> tuple[Floats, Floats]:
    """From each row of a forward run to the next: the metres driven, and the radians turned to the left."""
    speed_mph = recording.speed_mph[rows]
    step_m = np.diff(recording.time_s[rows]) * (speed_mph[1:] + speed_mph[:-1]) / 2 * METRES_PER_SECOND_PER_MPH
    curvature = np.pad([curvature_of(steering) for steering in recording.steering[rows]], (1, 0), mode="edge")
    return step_m, -step_m * np.convolve(curvature, STEERING_RESPONSE, "valid")
