"""Closed tracks. A track is the middle of the car's lane; a map point is the complex number x + iy, in metres.

Distances along a track are measured up and down its slopes. The road is level from side to side, so a car tilts
only where it crosses a slope at an angle, as it does in a climbing bend.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import HALF_TRACK_M, WHEELBASE_M, Pose

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

STATION_M = 0.5  # the spacing of stations: the points that make up a track
COARSE = 8  # searches look at one station in this many first
NEARBY = np.arange(-24, 25)  # the stations that are searched, either side of a known one
SMOOTHING_M = 3.0
CROSSWAYS_M = 6.0  # at a bridge, a road that runs across the car's heading counts as this much further away
HEADROOM_M = 4.0
# Front left, front right, rear left and rear right, as ahead + i * left from the body's middle.
WHEELS = np.array([1, 1, -1, -1]) * WHEELBASE_M / 2 + np.array([1j, -1j, 1j, -1j]) * HALF_TRACK_M


class Place(NamedTuple):
    """Where a point lies on a track."""

    along_m: float
    right_m: float


class Footing(NamedTuple):
    """The plane that a car stands on. Slopes are rise over run."""

    height_m: float  # under the body's middle
    slope_ahead: float
    slope_right: float


class Track:
    """Evenly spaced points, called stations, round a smoothed copy of a closed outline."""

    def __init__(self, outline: Points, heights_m: Floats | None = None, smoothing_m: float = SMOOTHING_M) -> None:
        points, heights_m = evenly(outline, heights_m)
        radians_per_m = 2 * np.pi * np.fft.fftfreq(len(points), STATION_M)
        gaussian = np.exp(-0.5 * (smoothing_m * radians_per_m) ** 2)  # a Gaussian filter, applied by frequency
        points, smooth_m = np.fft.ifft(np.fft.fft([points, heights_m]) * gaussian)
        self.points, self.heights_m = evenly(points, smooth_m.real)
        self.length_m = float(_steps_m(self.points, self.heights_m).sum())
        self.step_m = self.length_m / len(self.points)
        chords = np.roll(self.points, -1) - np.roll(self.points, 1)
        self.run_m: Floats = np.maximum(np.abs(chords) / 2, 1e-9)  # from station to station, on the map
        self.forwards: Points = np.exp(1j * np.angle(chords))
        self.grade: Floats = (np.roll(self.heights_m, -1) - np.roll(self.heights_m, 1)) / (2 * self.run_m)
        turns_left_rad = np.angle(np.roll(self.forwards, -1) / np.roll(self.forwards, 1))
        self.curvature: Floats = -turns_left_rad / (2 * self.run_m)  # 1/m, positive to the right

    def __len__(self) -> int:
        return len(self.points)

    def reversed(self) -> "Track":
        return Track(np.roll(self.points[::-1], 1), np.roll(self.heights_m[::-1], 1), smoothing_m=0.0)

    def moved(self, right_m: float) -> "Track":
        """The track that runs beside this one."""
        return Track(self.beside(np.arange(len(self)), right_m), self.heights_m, smoothing_m=STATION_M)

    def pose_at(self, along_m: float, right_m: float = 0.0) -> Pose:
        """The pose at a distance along the track, facing along it. The distance may be more than a lap."""
        station = round(along_m / self.step_m)
        beyond = along_m / self.step_m - station
        station %= len(self)
        beyond_m = beyond * float(self.run_m[station])
        point, heading_rad = self.points[station], np.angle(self.forwards[station])
        pose = Pose(float(point.real), float(point.imag), float(heading_rad))
        return pose.moved(0.0, beyond_m, -float(self.curvature[station]) * beyond_m).moved(right_m, 0.0)

    def locate(self, pose: Pose, near_m: float | None = None) -> Place:
        """`near_m` is where the car last was, which settles its level where the road crosses over itself."""
        point = complex(pose.x_m, pose.y_m)
        if near_m is None:
            crossways = np.abs((self.forwards[::COARSE] * np.exp(-1j * pose.heading_rad)).imag)
            distances_m = np.abs(self.points[::COARSE] - point) + CROSSWAYS_M * crossways
            near_m = COARSE * int(distances_m.argmin()) * self.step_m
        (station,), (local,) = self._nearest(np.array([point]), near_m)
        along_m = float(station + local.real / self.run_m[station]) * self.step_m
        return Place(along_m % self.length_m, -float(local.imag))

    def footing(self, body: Pose, near_m: float) -> Footing:
        """From the road's height under each wheel."""
        stations, local = self._nearest(complex(body.x_m, body.y_m) + WHEELS * np.exp(1j * body.heading_rad), near_m)
        heights_m = self.heights_m[stations] + self.grade[stations] * local.real.clip(-STATION_M, STATION_M)
        front_left, front_right, rear_left, rear_right = heights_m.tolist()
        return Footing(
            (front_left + front_right + rear_left + rear_right) / 4,
            (front_left + front_right - rear_left - rear_right) / (2 * WHEELBASE_M),
            (front_right + rear_right - front_left - rear_left) / (4 * HALF_TRACK_M),
        )

    def _nearest(self, points: Points, near_m: float) -> tuple[Indices, Points]:
        """Each point's station, and its place from there as ahead + i * left, with ahead measured on the track."""
        near = (round(near_m / self.step_m) + NEARBY) % len(self)
        stations = near[np.abs(self.points[near] - points[:, None]).argmin(axis=1)]
        local = (points - self.points[stations]) / self.forwards[stations]
        stretch = np.maximum(1 + self.curvature[stations] * local.imag, 0.3)  # the outside of a bend is longer
        return stations, np.asarray(local.real / stretch + 1j * local.imag, np.complex128)

    def gap_m(self, from_m: float, to_m: float) -> float:
        """The shorter way round from one distance along the track to another; negative when that is backwards."""
        return (to_m - from_m + self.length_m / 2) % self.length_m - self.length_m / 2

    def beside(self, stations: Indices, right_m: Floats | float) -> Points:
        return np.asarray(self.points[stations] - 1j * right_m * self.forwards[stations], np.complex128)

    @property
    def tightest_bend_m(self) -> float:
        return float(1 / np.abs(self.curvature).max())

    def keeps_clear(self, clearance_m: float) -> bool:
        """Whether separate parts of the road stay this far apart on the map, or else pass with headroom."""
        points, heights_m = self.points[::COARSE], self.heights_m[::COARSE]
        for shift in range(round(2 * clearance_m / (COARSE * self.step_m)), len(points) // 2 + 1):
            close = np.abs(points - np.roll(points, shift)) < clearance_m
            if close.any() and np.abs(heights_m - np.roll(heights_m, shift))[close].min() < HEADROOM_M:
                return False
        return True


def _steps_m(outline: Points, heights_m: Floats) -> Floats:
    return np.asarray(np.hypot(np.abs(np.roll(outline, -1) - outline), np.roll(heights_m, -1) - heights_m))


def perimeter_m(outline: Points) -> float:
    return float(np.abs(outline - np.roll(outline, 1)).sum())


def evenly(outline: Points, heights_m: Floats | None = None, spacing_m: float = STATION_M) -> tuple[Points, Floats]:
    """The closed outline and its heights, resampled at even spacing."""
    heights_m = np.zeros(len(outline)) if heights_m is None else heights_m
    along_m = np.append(0, np.cumsum(_steps_m(outline, heights_m)))
    stations_m = np.linspace(0, along_m[-1], round(along_m[-1] / spacing_m), endpoint=False)
    points, heights_m = (np.interp(stations_m, along_m, np.append(each, each[0])) for each in (outline, heights_m))
    return np.asarray(points, np.complex128), heights_m
