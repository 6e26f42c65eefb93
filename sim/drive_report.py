"""The parts of a report that show any drive: its map, and the frames before each miss."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.images import Picture

if TYPE_CHECKING:  # matplotlib is slow to import
    from lapwise.common.html_report import Report

MISHAPS_SHOWN = 20
LEAD_UP_M = (16.0, 8.0, 0.0)
MAP_GAP_M = 25.0
WORST_COLOUR_M = 2.0


class Driven(Protocol):
    """A replayed leg or a built-in lap. Arrays have an entry for each frame, and lists hold frames' indices."""

    @property
    def points(self) -> NDArray[np.complex128]: ...
    @property
    def distance_m(self) -> Floats: ...
    @property
    def offset_m(self) -> Floats: ...
    @property
    def steering(self) -> Floats: ...
    @property
    def judged(self) -> NDArray[np.bool_]: ...
    @property
    def put_back(self) -> list[int]: ...
    @property
    def departures(self) -> list[int]: ...
    def view(self, index: int) -> Picture: ...
    def place(self, index: int) -> str: ...


def _off_road(drive: Driven) -> list[int]:
    return [index for index in drive.put_back if drive.judged[index]]


def add_map(report: "Report", drives: Sequence[Driven], line: str) -> None:
    """`line` is what the offsets are measured from. Drives have no common map, so they are laid out on a grid."""
    grey = "" if all(drive.judged.all() for drive in drives) else ", and grey is not judged"
    with report.chart(f"The drive. A cross is where it left the road{grey}", (9.6, 5.0)) as axes:
        paths = [np.column_stack([drive.points.real, drive.points.imag]) for drive in drives]
        cell_m = max(float(np.ptp(own, axis=0).max()) for own in paths) + MAP_GAP_M
        columns = int(np.ceil(np.sqrt(2 * len(drives))))
        points, crosses = [], [np.zeros((0, 2))]
        for number, own in enumerate(paths):
            points.append(own - own.min(axis=0) + cell_m * np.array([number % columns, -(number // columns)]))
            crosses.append(points[-1][_off_road(drives[number])])
        offset_m = np.concatenate([np.where(drive.judged, np.abs(drive.offset_m), np.nan) for drive in drives])
        x_m, y_m = np.concatenate(points).T
        axes.scatter(x_m, y_m, color="#c8ced6", s=9)
        dots = axes.scatter(x_m, y_m, c=offset_m, s=9, cmap="viridis", vmin=0, vmax=WORST_COLOUR_M)
        axes.plot(*np.concatenate(crosses).T, "x", color="crimson", markersize=10, markeredgewidth=2)
        axes.figure.colorbar(dots, ax=axes, label=f"metres from {line}")
        axes.set_aspect("equal", "datalim")
        axes.set_xlabel("metres")


def add_mishaps(report: "Report", drives: Sequence[Driven]) -> None:
    """The frames before each time that it left the road, and then before each departure."""
    mishaps = [("road", drive, index) for drive in drives for index in _off_road(drive)]
    mishaps += [("lane", drive, index) for drive in drives for index in drive.departures]
    if len(mishaps) > MISHAPS_SHOWN:
        report.text(f"The first {MISHAPS_SHOWN} of {len(mishaps)} times that it left the road or its lane:")
    for left, drive, last in mishaps[:MISHAPS_SHOWN]:
        since = max((index + 1 for index in drive.put_back if index < last), default=0)
        indices = np.searchsorted(drive.distance_m, drive.distance_m[last] - np.array(LEAD_UP_M)).clip(since, last)
        side = "right" if drive.offset_m[last] > 0 else "left"
        report.text(f"Left the {left} to the {side} at {drive.place(last)}:")
        report.pictures(
            (drive.view(index), f"offset {drive.offset_m[index]:+.1f} m, steering {drive.steering[index]:+.2f}")
            for index in dict.fromkeys(indices.tolist())
        )
