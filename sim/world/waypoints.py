"""Tracks from a CSV file of waypoints."""

from pathlib import Path

import numpy as np

from data.arrays import Floats
from data.table import read_table
from lapwise.common.errors import InputError
from sim.world.track import HEADROOM_M, Points, Track, perimeter_m

WAYPOINT_LENGTH_M = (100.0, 20_000.0)
WAYPOINT_CLEARANCE_M = 9.5  # Unity's jungle runs beside itself at 10 m
WAYPOINT_BEND_M = 6.0  # about the car's turning circle
STEEPEST_GRADE = 0.4
MAX_WAYPOINT_BYTES = 5_000_000
_AXIS = "(pos|position|ref|world|waypoint)?{}(pos|position|coord|coordinate)?(in)?(m|metres|meters)?"
WAYPOINT_COLUMNS = {"x": [_AXIS.format("x")], "y": [_AXIS.format("y"), _AXIS.format("z")]}  # Unity's ground is x, z
HEIGHT_COLUMNS = {"height": [_AXIS.format("(height|elevation|ele|altitude|alt|h)")], "z": [_AXIS.format("z")]}


def read_track(path: Path) -> Track:
    """The smooth loop through a CSV file's waypoints."""
    points, heights_m = read_waypoints(path)
    shortest_m, longest_m = WAYPOINT_LENGTH_M
    if len(points) < 3 or not shortest_m <= perimeter_m(points) <= longest_m:
        raise InputError(
            f"{path} must hold a loop of at least 3 waypoints, {shortest_m:.0f} m to {longest_m / 1000:.0f} km round. "
            "Give one x,y pair a line, in metres."
        )
    climb_m = np.abs(heights_m - np.roll(heights_m, 1)).sum()
    track = Track(*spline(points, heights_m)) if climb_m < longest_m else None
    if track is None or np.abs(track.grade).max() > STEEPEST_GRADE:
        raise InputError(f"{path} has a hill too steep for the car. Keep every slope under {STEEPEST_GRADE:.0%}.")
    if track.tightest_bend_m < WAYPOINT_BEND_M:
        raise InputError(f"{path} has a bend too tight for the car. Give each a radius over {WAYPOINT_BEND_M:.0f} m.")
    if not track.keeps_clear(WAYPOINT_CLEARANCE_M):
        raise InputError(
            f"{path} crosses or touches itself with no headroom. Keep its parts 10 m apart, "
            f"or use a `height` column to put one {HEADROOM_M:.0f} m above the other."
        )
    return track


def read_waypoints(path: Path) -> tuple[Points, Floats]:
    """Map points and their heights, without repeats. With no header, x and y are the first two columns."""
    table = read_table(path, WAYPOINT_COLUMNS, MAX_WAYPOINT_BYTES, in_order=True, optional=HEIGHT_COLUMNS)
    x_m, y_m = (np.array(table.numbers(name, "m")) for name in WAYPOINT_COLUMNS)
    heights_m = np.zeros(len(x_m))
    if "height" in table.columns:
        heights_m = np.array(table.numbers("height", "m"))
    elif len(x_m) and table.columns.get("z") not in (None, table.columns["y"]):
        # In Unity y is up, and elsewhere z is. A road is wider than it is high.
        heights_m, y_m = sorted((y_m, np.array(table.numbers("z", "m"))), key=np.ptp)
    loop = np.asarray(x_m + 1j * y_m, np.complex128)
    kept = np.abs(loop - np.roll(loop, -1)) > 1e-6
    return loop[kept], heights_m[kept]


def spline(points: Points, heights_m: Floats) -> tuple[Points, Floats]:
    """Points and heights about a metre apart, on a closed cubic Hermite spline through unevenly spaced ones."""
    after_m = np.abs(np.roll(points, -1) - points)
    before_m = np.roll(after_m, 1)
    samples_per_chord = int(np.clip(after_m.max(), 1, 1 + 100_000 // len(points)))
    share = np.linspace(0, 1, samples_per_chord, endpoint=False)[:, None]  # of the way along each chord

    def through(values: np.ndarray) -> np.ndarray:
        chords = np.roll(values, -1) - values
        slopes = chords / after_m
        tangents = (np.roll(slopes, 1) * after_m + slopes * before_m) / (before_m + after_m)
        leaving, arriving = tangents * after_m, np.roll(tangents, -1) * after_m
        bulge = share * (1 - share) * ((1 - share) * (leaving - chords) - share * (arriving - chords))
        return np.asarray((values + share * chords + bulge).T.ravel())

    return through(points), through(heights_m)
