"""Tracks from a CSV file of waypoints."""

from pathlib import Path

import numpy as np

from data.table import read_table
from lapwise.common.errors import InputError
from sim.world.track import Points, Track, perimeter_m

WAYPOINT_LENGTH_M = (100.0, 20_000.0)
WAYPOINT_CLEARANCE_M = 10.0
WAYPOINT_BEND_M = 6.0  # about the car's turning circle
MAX_WAYPOINT_BYTES = 5_000_000
_AXIS = "(pos|position|ref|world|waypoint)?{}(pos|position|coord|coordinate)?(in)?(m|metres|meters)?"
WAYPOINT_COLUMNS = {"x": [_AXIS.format("x")], "y": [_AXIS.format("y"), _AXIS.format("z")]}  # Unity's ground is x, z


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
    """Points about a metre apart, on a closed cubic Hermite spline through unevenly spaced points."""
    chords = np.roll(points, -1) - points
    after_m = np.abs(chords)
    before_m = np.roll(after_m, 1)
    directions = chords / after_m
    tangents = (np.roll(directions, 1) * after_m + directions * before_m) / (before_m + after_m)
    leaving, arriving = tangents * after_m, np.roll(tangents, -1) * after_m
    samples_per_chord = int(np.clip(after_m.max(), 1, 1 + 100_000 // len(points)))
    share = np.linspace(0, 1, samples_per_chord, endpoint=False)[:, None]  # of the way along each chord
    bulge = share * (1 - share) * ((1 - share) * (leaving - chords) - share * (arriving - chords))
    return np.asarray((points + share * chords + bulge).T.ravel(), np.complex128)
