"""The part of a report that shows replays: scores, maps, departures, steering and the side cameras' test."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from models.pilot.pilot import Steer, always_straight
from sim.lane_position import DESCRIPTIONS
from sim.replay.closed_loop import Trace
from sim.replay.reliability import side_response, steers_back
from sim.score import total

if TYPE_CHECKING:  # matplotlib is slow to import
    from lapwise.common.html_report import Report

DEPARTURES_SHOWN = 20
LEAD_UP_M = (16.0, 8.0, 0.0)
STEERING_SHOWN_M = 1500.0
MAP_GAP_M = 25.0
WORST_COLOUR_M = 2.0


class Driver(NamedTuple):
    name: str
    steer: Steer
    traces: list[Trace]


def _map(report: "Report", driver: Driver) -> None:
    with report.chart("The drive. It left the road at the crosses, and grey is not judged", (9.6, 5.0)) as axes:
        traces = driver.traces
        paths = [np.column_stack([trace.leg.cameras.real, trace.leg.cameras.imag]) for trace in traces]
        cell_m = max(float(np.ptp(own, axis=0).max()) for own in paths) + MAP_GAP_M
        columns = int(np.ceil(np.sqrt(2 * len(traces))))
        points, departures = [], [np.zeros((0, 2))]
        for number, own in enumerate(paths):  # legs have no common map, so they are laid out on a grid
            points.append(own - own.min(axis=0) + cell_m * np.array([number % columns, -(number // columns)]))
            departures.append(points[-1][traces[number].off_road])
        offset_m = np.concatenate([np.where(trace.judged, np.abs(trace.offset_m), np.nan) for trace in traces])
        x_m, y_m = np.concatenate(points).T
        axes.scatter(x_m, y_m, color="#c8ced6", s=9)
        dots = axes.scatter(x_m, y_m, c=offset_m, s=9, cmap="viridis", vmin=0, vmax=WORST_COLOUR_M)
        axes.plot(*np.concatenate(departures).T, "x", color="crimson", markersize=10, markeredgewidth=2)
        axes.figure.colorbar(dots, ax=axes, label=f"metres from {DESCRIPTIONS[traces[0].keep]}")
        axes.set_aspect("equal", "datalim")
        axes.set_xlabel("metres")


def _steering(report: "Report", driver: Driver) -> None:
    with report.chart("Steering: the model from its own place, the driver from theirs") as axes:
        legs = [trace.leg.drive for trace in driver.traces]
        along_m = np.cumsum(np.concatenate([np.diff(leg.distance_m, prepend=leg.distance_m[0]) for leg in legs]))
        shown = along_m <= STEERING_SHOWN_M
        logged = np.concatenate([leg.recording.steering[leg.rows] for leg in legs])
        axes.plot(along_m[shown], logged[shown], color="#aab3bf", linewidth=0.8, label="driver")
        axes.plot(along_m[shown], np.concatenate([trace.steering for trace in driver.traces])[shown], label="model")
        axes.set_xlabel("metres")
        axes.set_ylabel("right is positive")
        axes.legend(loc="upper right")


def _mishaps(report: "Report", driver: Driver) -> None:
    """The frames before each time that it left the road, and then before each departure."""
    mishaps = [("road", trace, index) for trace in driver.traces for index in trace.off_road]
    mishaps += [("lane", trace, index) for trace in driver.traces for index in trace.departures]
    if len(mishaps) > DEPARTURES_SHOWN:
        report.text(f"The first {DEPARTURES_SHOWN} of {len(mishaps)} times that it left the road or its lane:")
    for left, trace, last in mishaps[:DEPARTURES_SHOWN]:
        drive = trace.leg.drive
        since = max((index + 1 for index in trace.put_back if index < last), default=0)
        indices = np.searchsorted(drive.distance_m, drive.distance_m[last] - np.array(LEAD_UP_M)).clip(since).tolist()
        side = "right" if trace.offset_m[last] > 0 else "left"
        report.text(f"Left the {left} to the {side} at {drive.place_in_log(last)}:")
        report.pictures(
            (trace.view(index), f"offset {trace.offset_m[index]:+.1f} m, steering {trace.steering[index]:+.2f}")
            for index in dict.fromkeys(indices)
        )


def add_replays(report: "Report", drivers: Sequence[Driver]) -> None:
    rows = []
    for driver in drivers:
        response = side_response(driver.steer, [trace.leg for trace in driver.traces])
        sides = "no side frames"
        if len(response):
            sides = "{:+.2f} / {:+.2f}".format(*response.mean(axis=0)) + f" ({steers_back(response):.0%} back)"
        rows.append([driver.name, *total(trace.score for trace in driver.traces).as_json().values(), sides])
    header = (
        "km",
        "Judged km",
        "Off the road",
        "Departures",
        "Mean offset, m",
        "Worst offset, m",
        "Steering change",
        "Autonomy, %",
    )
    report.table(("Model", *header, "Left / right camera"), rows)
    report.text(
        "The last column is the change of steering on untouched side-camera frames. A model that finds its way "
        "back steers right (+) on the left camera and left (-) on the right one."
    )
    for driver in drivers:
        if driver.steer is not always_straight:
            report.heading(driver.name)
            _map(report, driver)
            _steering(report, driver)
            _mishaps(report, driver)
