"""Closed tracks. A track is the middle of the car's lane; a map point is the complex number x + iy, in metres."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import Pose
from data.table import read_table
from lapwise.common.errors import InputError

Points = NDArray[np.complex128]
Indices = NDArray[np.intp]

STATION_M = 0.5
COARSE = 8  # searches look at one station in this many first
SMOOTHING_M = 3.0
DEFAULT_LENGTH_M = 800.0
TIGHTEST_BEND_M = (17.0, 24.0)  # the least radius in a generated track: that of Unity's lake is 20 m
TESTING_BEND_M = 28.0  # each has a bend this tight to either side
GENERATED_LENGTH_M = (400.0, 3000.0)
GENERATED_CLEARANCE_M = 30.0
WAYPOINT_LENGTH_M = (100.0, 20_000.0)
WAYPOINT_CLEARANCE_M = 10.0
WAYPOINT_BEND_M = 6.0  # about the car's turning circle
MAX_WAYPOINT_BYTES = 5_000_000
_AXIS = "(pos|position|ref|world|waypoint)?{}(pos|position|coord|coordinate)?(in)?(m|metres|meters)?"
WAYPOINT_COLUMNS = {"x": [_AXIS.format("x")], "y": [_AXIS.format("y"), _AXIS.format("z")]}  # Unity's ground is x, z


class Place(NamedTuple):
    """Where a point lies on a track."""

    along_m: float
    right_m: float


class Track:
    """Evenly spaced stations round a smoothed copy of a closed outline."""

    def __init__(self, outline: Points) -> None:
        points = evenly(outline)
        radians_per_m = 2 * np.pi * np.fft.fftfreq(len(points), STATION_M)
        self.points = evenly(np.fft.ifft(np.fft.fft(points) * np.exp(-0.5 * (SMOOTHING_M * radians_per_m) ** 2)))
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
        """Facing along the track, on any lap."""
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
    closed = np.append(outline, outline[0])
    along_m = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    stations_m = np.linspace(0, along_m[-1], round(along_m[-1] / spacing_m), endpoint=False)
    return np.asarray(np.interp(stations_m, along_m, closed), np.complex128)


def generated_track(seed: int, length_m: float = DEFAULT_LENGTH_M) -> Track:
    """An anticlockwise loop of straights, sweeps and tight bends both ways."""
    shortest_m, longest_m = GENERATED_LENGTH_M
    if not shortest_m <= length_m <= longest_m:
        raise ValueError(f"a generated track is {shortest_m:.0f} to {longest_m:.0f} m long, not {length_m}")
    random = np.random.default_rng(seed)
    count = round(5 + length_m / 160)
    blend = np.linspace(0, 1, 40)
    while True:
        angles = (np.arange(count) + random.uniform(-0.35, 0.35, count)) * 2 * np.pi / count
        corners = (random.uniform(0.3, 1, count) * np.exp(1j * angles))[:, None]
        entries = corners + (np.roll(corners, 1) - corners) * random.uniform(0.3, 0.5, (count, 1))
        exits = corners + (np.roll(corners, -1) - corners) * random.uniform(0.3, 0.5, (count, 1))
        outline = ((1 - blend) ** 2 * entries + 2 * blend * (1 - blend) * corners + blend**2 * exits).ravel()
        outline = np.roll(outline, 1 - len(blend)) * np.exp(2j * np.pi * random.random())  # start out of a bend
        track = Track(eased(outline, length_m, random.uniform(*TIGHTEST_BEND_M)))
        testing = track.curvature.max() > 1 / TESTING_BEND_M and track.curvature.min() < -1 / TESTING_BEND_M
        if testing and track.tightest_bend_m >= TIGHTEST_BEND_M[0] and track.keeps_clear(GENERATED_CLEARANCE_M):
            return track


def eased(outline: Points, length_m: float, radius_m: float) -> Points:
    """The outline at a length, with bends tighter than a radius pulled open."""
    spacing_m = 5.0
    for _ in range(12):
        outline = evenly(outline * length_m / perimeter_m(outline), spacing_m)
        before, after = np.roll(np.arange(len(outline)), 1), np.roll(np.arange(len(outline)), -1)
        for _ in range(8):
            bow = outline[before] + outline[after] - 2 * outline
            outline = outline + 0.45 * bow * np.maximum(1 - spacing_m**2 / radius_m / (np.abs(bow) + 1e-9), 0)
    return outline * length_m / perimeter_m(outline)


def read_track(path: Path) -> Track:
    """The smooth loop through a CSV file's x,y waypoints."""
    points = read_waypoints(path)
    shortest_m, longest_m = WAYPOINT_LENGTH_M
    if len(points) < 3 or not shortest_m <= perimeter_m(points) <= longest_m:
        raise InputError(
            f"{path} must hold a loop of at least 3 waypoints, {shortest_m:.0f} m to {longest_m / 1000:.0f} km round. "
            "Give one x,y pair a line, in metres."
        )
    track = Track(spline(points))
    if track.tightest_bend_m < WAYPOINT_BEND_M:
        raise InputError(f"{path} has a bend too tight for the car. Give each a radius over {WAYPOINT_BEND_M:.0f} m.")
    if not track.keeps_clear(WAYPOINT_CLEARANCE_M):
        raise InputError(f"{path} crosses or touches itself. Keep its parts {WAYPOINT_CLEARANCE_M:.0f} m apart.")
    return track


def read_waypoints(path: Path) -> Points:
    """The columns named x and y, or else the first two, without repeated points."""
    table = read_table(path, WAYPOINT_COLUMNS, MAX_WAYPOINT_BYTES, in_order=True)
    loop = np.array(table.numbers("x", "m")) + 1j * np.array(table.numbers("y", "m"))
    return np.asarray(loop[np.abs(loop - np.roll(loop, -1)) > 1e-6], np.complex128)


def spline(points: Points) -> Points:
    """A closed cubic curve through unevenly spaced points."""
    chords = np.roll(points, -1) - points
    after_m = np.abs(chords)
    before_m = np.roll(after_m, 1)
    tangents = (np.roll(chords / after_m, 1) * after_m + chords / after_m * before_m) / (before_m + after_m)
    leaving, arriving = tangents * after_m, np.roll(tangents, -1) * after_m
    blend = np.linspace(0, 1, int(np.clip(after_m.max(), 1, 1 + 100_000 // len(points))), endpoint=False)[:, None]
    bulge = blend * (1 - blend) * ((1 - blend) * (leaving - chords) - blend * (arriving - chords))
    return np.asarray((points + blend * chords + bulge).T.ravel(), np.complex128)
