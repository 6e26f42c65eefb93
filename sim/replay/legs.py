"""Replaying several legs with one driver, side by side where that is safe."""

from collections.abc import Callable, Sequence
from typing import Any

from data.camera import PITCH_RAD
from data.car import DEFAULT_SPEED_MPH
from data.images import Picture
from lapwise.common.cores import Advance, side_by_side
from models.pilot.pilot import as_pilot
from models.steering.model import may_share
from sim.lane_position import Keep
from sim.replay.closed_loop import ALL_ROWS, Trace, replay
from sim.replay.reliability import watched
from sim.replay.survey import Leg
from sim.score import Watch


def replay_legs(
    legs: Sequence[Leg],
    driver: Callable[..., Any],
    keep: Keep,
    delay_s: float = 0.0,
    pitch_rad: float = PITCH_RAD,
    advance: Advance = lambda _: None,
    film: Watch | None = None,
    drawn: range = ALL_ROWS,
) -> tuple[list[Trace], list[float]]:
    """Each leg's trace, and the driver's outputs along them all. `advance` is told of each row."""
    outputs: list[list[float]] = [[] for _ in legs]

    def replay_leg(index: int, advance: Advance) -> Trace:
        def watch(frame: Picture, time_s: float, speed_mph: float, steering: float) -> None:
            advance(1)
            if film:
                film(frame, time_s, speed_mph, steering)

        pilot = watched(as_pilot(driver, DEFAULT_SPEED_MPH), outputs[index])
        return replay(legs[index], pilot, keep, delay_s, pitch_rad, watch, drawn)

    threaded = may_share(driver) and not film
    order = list(range(len(legs)))
    if threaded:
        order.sort(key=lambda index: -len(legs[index]))  # the longest starts first
    traces = dict(zip(order, side_by_side(replay_leg, order, advance, threaded=threaded), strict=True))
    return [traces[index] for index in range(len(legs))], [output for own in outputs for output in own]
