"""Closed tracks. A track is the middle of the car's lane; a map point is the complex number x + iy, in metres."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import Pose

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

STATION_M = 0.5  # the spacing of stations: the points that make up a track
COARSE = 8  # searches look at one station in this many first
SMOOTHING_M = 3.0


class Place(NamedTuple):
    """Where a point lies on a track."""

    along_m: float
    right_m: float


class Track:
    """Evenly spaced points, called stations, round a smoothed copy of a closed outline."""

    def __init__(self, outline: Points) -> None:
        points = evenly(outline)
        radians_per_m = 2 * np.pi * np.fft.fftfreq(len(points), STATION_M)
        gaussian = np.exp(-0.5 * (SMOOTHING_M * radians_per_m) ** 2)  # a Gaussian filter, applied by frequency
        self.points = evenly(np.fft.ifft(np.fft.fft(points) * gaussian))
        self.length_m = perimeter_m(self.points)
        self.step_m = self.length_m / len(self.points)
        chords = np.roll(self.points, -1) - np.roll(self.points, 1)
        self.forwards: Points = chords / np.abs(chords)
        turns_left_rad = np.angle(np.roll(self.forwards, -1) / np.roll(self.forwards, 1))
        self.curvature: Floats = -turns_left_rad / (2 * self.step_m)  # 1/m, positive to the right

    def __len__(self) -> int:
        return len(self.points)

    def reversed(self) -> "Track":
        return Track(np.roll(self.points[::-1], 1))

    def pose_at(self, along_m: float, right_m: float = 0.0) -> Pose:
        """The pose at a distance along the track, facing along it. The distance may be more than a lap."""
        station = round(along_m / self.step_m)
        beyond_m = along_m - station * self.step_m
        station %= len(self)
        point, heading_rad = self.points[station], np.angle(self.forwards[station])
        pose = Pose(float(point.real), float(point.imag), float(heading_rad))
        return pose.moved(0.0, beyond_m, -float(self.curvature[station]) * beyond_m).moved(right_m, 0.0)

    def locate(self, pose: Pose) -> Place:
        point = complex(pose.x_m, pose.y_m)
        rough = COARSE * int(np.abs(self.points[::COARSE] - point).argmin())
        near = np.arange(rough - COARSE, rough + COARSE + 1) % len(self)
        station = int(near[np.abs(self.points[near] - point).argmin()])
        local = complex((point - self.points[station]) / self.forwards[station])
        return Place((station * self.step_m + local.real) % self.length_m, -local.imag)

    def gap_m(self, from_m: float, to_m: float) -> float:
        """The shorter way round from one distance along the track to another; negative when that is backwards."""
        return (to_m - from_m + self.length_m / 2) % self.length_m - self.length_m / 2

    def beside(self, stations: Indices, right_m: Floats | float) -> Points:
        return np.asarray(self.points[stations] - 1j * right_m * self.forwards[stations], np.complex128)

    @property
    def tightest_bend_m(self) -> float:
        return float(1 / np.abs(self.curvature).max())

    def keeps_clear(self, clearance_m: float) -> bool:
        """Whether separate parts of the road stay this far apart."""
        points = self.points[::COARSE]
        same_part = round(2 * clearance_m / (COARSE * self.step_m))
        shifts = range(same_part, len(points) // 2 + 1)
        return all(np.abs(points - np.roll(points, shift)).min() >= clearance_m for shift in shifts)


def perimeter_m(outline: Points) -> float:
    return float(np.abs(outline - np.roll(outline, 1)).sum())


def evenly(outline: Points, spacing_m: float = STATION_M) -> Points:
    """The closed outline, resampled at even spacing."""
    closed = np.append(outline, outline[0])
    along_m = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    stations_m = np.linspace(0, along_m[-1], round(along_m[-1] / spacing_m), endpoint=False)
    return np.asarray(np.interp(stations_m, along_m, closed), np.complex128)
