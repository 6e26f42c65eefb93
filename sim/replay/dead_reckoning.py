"""Where a recorded car went, by dead reckoning, and where the lane's middle lay beside it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import HALF_TRACK_M, Pose
from data.log.odometry import forward_runs, logged_steps
from data.log.recording import Recording

STANDSTILL_MPH = 0.5
SHORTEST_LEG_M = 3.0
USUAL_LANE_WIDTH_M = 7.0  # the lake's; it stands in where no lane is seen
LINE_WIDTH_M = 0.15  # the lane finder measures between the painted lines, and a lane includes them
LEAST_ROOM_M = 0.6  # however narrow the lane looks, a smaller offset is within the lane finder's doubt
GRID_M = 0.5
RUN_ON_M = 20.0
MIDDLE_SMOOTHING_M = 2.0
BEND_RAD, BEND_M = math.radians(28), 20.0  # a sharp bend turns the road this far within this distance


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

    def part(self, span: slice | NDArray[np.intp]) -> "Leg":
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


def find_legs(recording: Recording) -> list[Leg]:
    """The recording's forward drives, with the lane's middle not yet known."""
    legs = []
    for rows in forward_runs(recording):
        step_m, turn_rad = logged_steps(recording, rows)
        heading_rad = np.cumsum([0.0, *turn_rad])
        points = np.cumsum([0.0, *step_m * np.exp(1j * (heading_rad[1:] - turn_rad / 2))])
        poses, distance_m = np.column_stack([points.real, points.imag, heading_rad]), np.cumsum([0.0, *step_m])
        moving = recording.speed_mph[rows] > STANDSTILL_MPH
        count = int(moving.sum())
        if count > 2 and np.ptp(distance_m[moving]) >= SHORTEST_LEG_M:
            lane = np.zeros(count), np.full(count, USUAL_LANE_WIDTH_M), np.zeros(count, bool)
            legs.append(Leg(recording, rows[moving], poses[moving], distance_m[moving], *lane))
    return legs


def sharp_bends_m(leg: Leg) -> list[float]:
    """How far along the leg each sharp bend of the road is at its sharpest. The driver's own weaving is not a bend."""
    along_m = np.arange(leg.distance_m[0] + BEND_M / 2, leg.distance_m[-1] - BEND_M / 2)
    line = MiddleLine(leg)
    turn_rad = np.abs(line.heading_rad(along_m + BEND_M / 2) - line.heading_rad(along_m - BEND_M / 2))
    bends = runs_of(turn_rad > 0.7 * BEND_RAD)
    return [float(along_m[bend][turn_rad[bend].argmax()]) for bend in bends if turn_rad[bend].max() > BEND_RAD]


def count_bends(legs: Sequence[Leg]) -> int:
    return sum(len(sharp_bends_m(leg)) for leg in legs)


def runs_of(flags: NDArray[np.bool_]) -> list[slice]:
    """Each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist()]


def rows_with_sides(legs: Sequence[Leg], about: int) -> list[tuple[Recording, int]]:
    """An even sample of the rows that have all three pictures."""
    rows = [(leg.recording, row) for leg in legs for row in leg.rows.tolist() if all(leg.recording.images[row])]
    return rows[:: max(1, len(rows) // about)]
