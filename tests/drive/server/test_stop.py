"""Stop and speed limits bind every pilot."""

import sys

import pytest

from drive.server.server import Server
from models.pilot.pilot import Command, Pilot
from sim.car import Car


class TwoArguments(Pilot):
    def __call__(self, frame, speed_mph):
        return 0.1, 1.0


class ThreeArguments(Pilot):
    def __call__(self, frame, speed_mph, time_s):
        return Command(0.1, 1.0)


class TimeByKeyword(Pilot):
    def __call__(self, frame, speed_mph, *, time_s):
        return [0.1, 1.0]


class OwnInit(TwoArguments):
    def __init__(self, _steer):
        pass


class ThrottleIsANumber(Pilot):
    def __init__(self, _steer):
        self.throttle = 7

    def __call__(self, frame, speed_mph, time_s=None):
        return 0.1, self.throttle


class OwnSetSpeed(Pilot):
    def __call__(self, frame, speed_mph, time_s=None):
        self.throttle.set_speed_mph = 28
        return super().__call__(frame, speed_mph, time_s)


SUBCLASSES = [TwoArguments, ThreeArguments, TimeByKeyword, OwnInit, ThrottleIsANumber, OwnSetSpeed]


def drive(line, car, seconds, **fields):
    for _ in range(seconds * 15):
        line.frame(speed=str(abs(car.speed_mph)), **fields)
        car.step(Command(*line.replies()[-1]), 1 / 15)
        line.wait(1 / 15)
    return car.speed_mph


@pytest.mark.parametrize("subclass", SUBCLASSES)
def test_a_subclass_obeys_limits_and_stop(new_line, subclass):
    line, car = new_line(subclass(lambda _: 0.1), unity=False), Car()
    assert drive(line, car, 6) > 25
    line.controls.limit_mph = 15
    assert drive(line, car, 10) == pytest.approx(15, abs=0.7)
    line.controls.stopped = True
    assert drive(line, car, 6) == pytest.approx(0, abs=0.3)
    line.controls.stopped, line.controls.limit_mph = False, None
    assert drive(line, car, 6) > 25


@pytest.mark.parametrize("subclass", SUBCLASSES)
def test_a_subclass_is_served(dial, grey, subclass):
    with Server(subclass(lambda _: 0.1), port=0) as server:
        client = dial(server.port)
        client.send_frame(grey(100), 0, 0, 0)
        assert client.receive() == (0.1, 1.0)
        server.controls.stopped = True
        client.send_frame(grey(100), 0, 0, 20)
        assert client.receive().throttle < 0
    assert server.notices == []


@pytest.mark.parametrize(
    ("answer", "fields"),
    [
        (lambda: 1 / 0, {}),
        (sys.exit, {}),
        (lambda: None, {}),
        (lambda: (0.0, float("nan")), {}),
        (lambda: (0.0, 1.0), {"image": "?"}),
        (lambda: (0.0, 1.0), {"image": None}),
    ],
    ids=["raises", "exits", "returns nothing", "returns NaN", "bad picture", "no picture"],
)
def test_stop_brakes_when_the_pilot_or_the_frame_is_bad(new_line, answer, fields):
    class Unreliable(Pilot):
        def __call__(self, frame, speed_mph, time_s=None):
            return answer() if line.controls.stopped else (0.0, 1.0)

    line, car = new_line(Unreliable(None), unity=False), Car()
    drive(line, car, 5)
    line.controls.stopped = True
    assert drive(line, car, 7, **fields) == pytest.approx(0, abs=0.3)
    assert line.steps[-1].problem


def test_a_pilot_that_cannot_be_copied_leaves_the_car_still(dial, grey):
    class Uncopyable(ThreeArguments):
        def for_new_car(self):
            raise RuntimeError("one car only")

    with Server(Uncopyable(None), port=0) as server:
        client = dial(server.port, 3)
        client.send_frame(grey(100), 0, 0, 0)
        assert client.receive() == (0.0, 0.0)
    assert server.failed
    assert "one car only" in server.notices[0]
