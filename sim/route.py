"""Where a recorded car went, by dead reckoning, and where the lane's middle lay beside it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.camera import Floats
from data.car import HALF_TRACK_M, METRES_PER_SECOND_PER_MPH, Pose, curvature_of
from data.recording import Recording

STANDSTILL_MPH = 0.5
REVERSE_STARTS_BELOW_MPH = 1.5
SHORTEST_LEG_M = 3.0
USUAL_LANE_WIDTH_M = 7.0  # the lake's; it stands in where no lane is seen
LINE_WIDTH_M = 0.15  # the lane finder measures between the painted lines, and a lane includes them
LEAST_ROOM_M = 0.6  # however narrow the lane looks, a smaller offset is within the lane finder's doubt
GRID_M = 0.5
RUN_ON_M = 20.0
MIDDLE_SMOOTHING_M = 2.0


@dataclass(frozen=True)
class Leg:
    """An unbroken forward drive. Arrays have an entry for each of `rows`; standstill is left out."""

    recording: Recording
    rows: NDArray[np.intp]
    poses: Floats  # (n, 3): x_m, y_m, heading_rad
    distance_m: Floats
    middle_m: Floats  # from the car to the lane's middle, positive right; 0 where the lane is not known
    width_m: Floats
    known: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def length_m(self) -> float:
        return float(self.distance_m[-1] - self.distance_m[0])

    @property
    def room_m(self) -> Floats:
        """The offset that puts a wheel on the lane's edge. The lake's bridge is wider, but its ends are not."""
        half_width_m = self.width_m / 2 + LINE_WIDTH_M
        return np.clip(half_width_m - HALF_TRACK_M, LEAST_ROOM_M, USUAL_LANE_WIDTH_M / 2 - HALF_TRACK_M)

    def part(self, span: slice) -> "Leg":
        arrays = (self.rows, self.poses, self.distance_m, self.middle_m, self.width_m, self.known)
        return Leg(self.recording, *(array[span] for array in arrays))  # type: ignore[arg-type]

    def with_middle(self, middle_m: Floats) -> "Leg":
        """With the lane's middle given for every row of the recording."""
        return replace(self, middle_m=middle_m[self.rows], known=np.ones(len(self), bool))


class MiddleLine:
    """The lane's middle as a smooth line on a leg's map, run on past both ends."""

    def __init__(self, leg: Leg) -> None:
        x_m, y_m, heading_rad = leg.poses.T
        points = x_m + 1j * y_m - 1j * leg.middle_m * np.exp(1j * heading_rad)
        along_m = leg.distance_m
        run_on_m = np.arange(1.0, RUN_ON_M + 1)

        def run_on(end: int, sign: int) -> NDArray[np.complex128]:
            near = np.abs(along_m - along_m[end]) < 5.0
            steering = float(leg.recording.steering[leg.rows[near]].mean())
            start = Pose(points[end].real, points[end].imag, heading_rad[end])
            return np.array([complex(*start.driven(sign * metres, steering)[:2]) for metres in run_on_m])[::sign]

        points = np.concatenate([run_on(0, -1), points, run_on(-1, 1)])
        along_m = np.concatenate([along_m[0] - run_on_m[::-1], along_m, along_m[-1] + run_on_m])
        self._grid_m = np.arange(along_m[0], along_m[-1], GRID_M)
        points = np.interp(self._grid_m, along_m, points)
        # Smoothing pulls a bend inwards; doing it to the remainder as well puts the bend back.
        once = smooth(points, MIDDLE_SMOOTHING_M / GRID_M)
        self._points = once + smooth(points - once, MIDDLE_SMOOTHING_M / GRID_M)
        self._heading_rad = np.unwrap(np.angle(np.gradient(self._points)))

    def point(self, along_m: Floats) -> NDArray[np.complex128]:
        """Map points as x + iy, beside the given distances along the recorded path."""
        return np.asarray(np.interp(along_m, self._grid_m, self._points), np.complex128)

    def heading_rad(self, along_m: Floats) -> Floats:
        return np.asarray(np.interp(along_m, self._grid_m, self._heading_rad))


def smooth(values: NDArray[Any], sigma: float) -> NDArray[Any]:
    """A Gaussian blur, with `sigma` in samples."""
    reach = math.ceil(3 * sigma)
    kernel = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    return np.convolve(np.pad(values, reach, mode="edge"), kernel / kernel.sum(), "valid")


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


def _forward_runs(recording: Recording) -> Iterator[NDArray[np.intp]]:
    backwards = reversing(recording)
    for stretch in recording.stretches:
        if len(stretch) > 2:
            rows = np.arange(stretch.start, stretch.stop)
            runs = np.split(rows, np.flatnonzero(np.diff(backwards[rows])) + 1)
            yield from (run for run in runs if len(run) > 2 and not backwards[run[0]])


def find_legs(recording: Recording) -> list[Leg]:
    """The recording's forward drives, with the lane's middle not yet known."""
    legs = []
    for rows in _forward_runs(recording):
        speed_mph = recording.speed_mph[rows]
        step_m = np.diff(recording.time_s[rows]) * (speed_mph[1:] + speed_mph[:-1]) / 2 * METRES_PER_SECOND_PER_MPH
        # The steering logged with one row turns the car on its way to the next.
        turn_rad = -step_m * [curvature_of(steering) for steering in recording.steering[rows[:-1]]]
        heading_rad = np.cumsum([0.0, *turn_rad])
        points = np.cumsum([0.0, *step_m * np.exp(1j * (heading_rad[1:] - turn_rad / 2))])
        poses, distance_m = np.column_stack([points.real, points.imag, heading_rad]), np.cumsum([0.0, *step_m])
        moving = speed_mph > STANDSTILL_MPH
        count = int(moving.sum())
        if count > 2 and np.ptp(distance_m[moving]) >= SHORTEST_LEG_M:
            lane = np.zeros(count), np.full(count, USUAL_LANE_WIDTH_M), np.zeros(count, bool)
            legs.append(Leg(recording, rows[moving], poses[moving], distance_m[moving], *lane))
    return legs


def rows_with_sides(legs: Sequence[Leg], about: int) -> list[tuple[Recording, int]]:
    """An even sample of the rows that have all three pictures."""
    rows = [(leg.recording, row) for leg in legs for row in leg.rows.tolist() if all(leg.recording.images[row])]
    return rows[:: max(1, len(rows) // about)]
