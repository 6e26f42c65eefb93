"""The pilot: a frame and a speed in, steering and throttle out. The server, the score and scripts share it."""

import copy
import inspect
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple, Self

from data.car import DEFAULT_SPEED_MPH
from data.images import Picture
from lapwise.common.errors import InputError
from models.pilot.throttle import Throttle

Steer = Callable[[Picture], float]  # a raw 160x320 RGB frame to steering


class Command(NamedTuple):
    """Both run from -1 to 1. Steering is positive to the right."""

    steering: float = 0.0
    throttle: float = 0.0


class Pilot:
    """Drives one car: `steer` chooses the steering and a PI throttle holds the speed.

    A subclass may replace `__init__`, and `__call__` with or without `time_s`.
    """

    def __init__(self, steer: Steer, speed_mph: float = DEFAULT_SPEED_MPH) -> None:
        self.steer = steer
        self.throttle = Throttle(speed_mph)

    def __call__(self, frame: Picture, speed_mph: float, time_s: float | None = None) -> Command:
        """`time_s` is a simulation's own clock; without it the real one is read."""
        steering = float(self.steer(frame))
        if not math.isfinite(steering):
            raise ValueError(f"the model's steering is {steering}")
        throttle = self.throttle.update(speed_mph, time.perf_counter() if time_s is None else time_s)
        return Command(max(-1.0, min(1.0, steering)), throttle)

    def for_new_car(self) -> Self:
        """The same steering with a throttle of its own. Override this if a subclass keeps other state."""
        pilot = copy.copy(self)
        if throttle := throttle_of(self):
            pilot.throttle = copy.copy(throttle)
            pilot.throttle.reset()
        return pilot


def throttle_of(pilot: Pilot) -> Throttle | None:
    """None for a subclass that does without one."""
    throttle = getattr(pilot, "throttle", None)
    return throttle if isinstance(throttle, Throttle) else None


def with_clock(pilot: Callable[..., Command]) -> Callable[[Picture, float, float], Command]:
    """Any pilot as a function of frame, speed and time. The time is passed on only if the pilot takes it."""
    signature = inspect.signature(pilot)
    with suppress(TypeError):
        signature.bind("frame", "speed_mph", "time_s")
        return pilot
    if "time_s" in signature.parameters:
        return lambda frame, speed_mph, time_s: pilot(frame, speed_mph, time_s=time_s)
    return lambda frame, speed_mph, _time_s: pilot(frame, speed_mph)


def always_straight(_frame: Picture) -> float:
    """The do-nothing baseline."""
    return 0.0


def as_pilot(driver: Callable[..., Any], speed_mph: float, *, insist: bool = False) -> Pilot:
    """A pilot for a new car. A steering function holds `speed_mph`; a `Pilot` keeps its own speed unless `insist`."""
    if not isinstance(driver, Pilot):
        return Pilot(driver, speed_mph)
    pilot = driver.for_new_car()
    if insist:
        if (throttle := throttle_of(pilot)) is None:
            raise InputError(f"--speed would do nothing, since {type(pilot).__name__} chooses its own throttle.")
        throttle.set_speed_mph = speed_mph
    return pilot


def within_limits(command: Iterable[float]) -> Command:
    """What any pilot returned, as a command that the car can follow."""
    steering, throttle = map(float, command)
    if not (math.isfinite(steering) and math.isfinite(throttle)):
        raise ValueError(f"the pilot's steering is {steering} and its throttle {throttle}")
    return Command(max(-1.0, min(1.0, steering)), max(-1.0, min(1.0, throttle)))


def steering_function(driver: Callable[..., Any]) -> Steer | None:
    """The function that steers for a driver. None for a `Pilot` subclass that decides in its own `__call__`."""
    if not isinstance(driver, Pilot):
        return driver
    return driver.steer if type(driver).__call__ is Pilot.__call__ else None
