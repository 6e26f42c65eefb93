"""The part of a report that shows replays: scores, maps, departures, steering and the side cameras' test."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from models.pilot.pilot import Steer, always_straight
from sim.drive_report import add_map, add_mishaps
from sim.lane_position import DESCRIPTIONS
from sim.replay.closed_loop import Trace
from sim.replay.reliability import side_response, steers_back
from sim.score import total

if TYPE_CHECKING:  # matplotlib is slow to import
    from lapwise.common.html_report import Report

STEERING_SHOWN_M = 1500.0


class Driver(NamedTuple):
    name: str
    steer: Steer
    traces: list[Trace]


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
            add_map(report, driver.traces, DESCRIPTIONS[driver.traces[0].keep])
            _steering(report, driver)
            add_mishaps(report, driver.traces)
