"""Where a recorded car went, on a map of its own.

The map is the road's surface laid out flat, so it holds on hills too. A map point is the complex number x + iy.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import CAMERA_AHEAD_OF_PIVOT_M
from data.log.odometry import Rows, forward_runs, logged_steps
from data.log.recording import Recording

Points = NDArray[np.complex128]

STANDSTILL_MPH = 0.5
SHORTEST_DRIVE_M = 3.0


@dataclass(frozen=True)
class Drive:
    """An unbroken forward drive. Arrays have an entry for each of `rows`."""

    recording: Recording
    rows: Rows
    distance_m: Floats
    heading_rad: Floats  # anticlockwise

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, chosen: slice | Rows) -> "Drive":
        return Drive(self.recording, self.rows[chosen], self.distance_m[chosen], self.heading_rad[chosen])

    def place_in_log(self, index: int) -> str:
        return f"line {self.recording.lines[self.rows[index]]} of {self.recording.source}"

    def cameras(self) -> Points:
        """Where the centre camera was at each row."""
        forwards = np.exp(1j * self.heading_rad)
        steps = np.diff(self.distance_m) * np.exp(0.5j * (self.heading_rad[1:] + self.heading_rad[:-1]))
        return np.asarray(np.cumsum([0, *steps]) + CAMERA_AHEAD_OF_PIVOT_M * forwards, np.complex128)


def find_drives(recording: Recording) -> list[Drive]:
    """By the logged speed and steering. Standstill is left out."""
    drives = []
    for rows in forward_runs(recording):
        step_m, turn_rad = logged_steps(recording, rows)
        whole = Drive(recording, rows, np.cumsum([0.0, *step_m]), np.cumsum([0.0, *turn_rad]))
        moving = whole.part(np.flatnonzero(recording.speed_mph[rows] > STANDSTILL_MPH))
        if len(moving) > 2 and np.ptp(moving.distance_m) >= SHORTEST_DRIVE_M:
            drives.append(moving)
    return drives


def spaced(distance_m: Floats, spacing_m: float) -> Rows:
    """The indices of rising distances that are, on average, at least `spacing_m` apart."""
    return np.unique(distance_m // spacing_m, return_index=True)[1]


def runs_of(flags: Sequence[bool] | NDArray[np.bool_]) -> list[slice]:
    """Each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [slice(start, stop) for start, stop in edges.tolist()]
