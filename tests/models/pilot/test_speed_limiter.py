import math
from collections import deque

import pytest

from models.pilot.pilot import Command
from models.pilot.speed_limiter import SpeedLimiter
from sim.car import Car

ASKED = {
    "full throttle": lambda _time_s, _speed_mph: 1.0,
    "crawling": lambda _time_s, _speed_mph: 0.03,
    "reversing": lambda _time_s, _speed_mph: -1.0,
    "forwards, then back": lambda time_s, _speed_mph: 1.0 if time_s < 4 else -1.0,
    "back, then forwards": lambda time_s, _speed_mph: -1.0 if time_s < 4 else 1.0,
    "all or nothing": lambda _time_s, speed_mph: 1.0 if speed_mph < 20 else -1.0,
}


def drive(asked, limits, rate, grade=0.0):
    """Each limit holds for 20 s, and each command arrives one frame late. Returns the speeds under each."""
    car, limiter, on_the_way, speeds = Car(), SpeedLimiter(), deque([0.0]), []
    for frame in range(20 * rate * len(limits)):
        time_s, speed_mph = frame / rate, abs(car.speed_mph)
        on_the_way.append(limiter.update(asked(time_s, speed_mph), speed_mph, time_s, limits[int(time_s / 20)]))
        car.step(Command(0.0, on_the_way.popleft()), 1 / rate, grade)
        speeds.append(abs(car.speed_mph))
    return [speeds[start : start + 20 * rate] for start in range(0, len(speeds), 20 * rate)]


@pytest.mark.parametrize(("grade", "creep_mph"), [(-0.12, 2.0), (0.0, 0.4), (0.12, 2.0)])
@pytest.mark.parametrize("rate", [10, 100])
@pytest.mark.parametrize("name", ASKED)
def test_a_limit_and_a_stop_bind_whatever_is_asked(name, rate, grade, creep_mph):
    _, limited, stopped = drive(ASKED[name], [math.inf, 12, 0], rate, grade)
    assert max(limited[10 * rate :]) < 13.5
    assert max(stopped[10 * rate :]) < creep_mph


@pytest.mark.parametrize("rate", [10, 15, 30, 100])
def test_the_car_drives_on_after_a_stop(rate):
    assert drive(ASKED["full throttle"], [math.inf, 0, math.inf], rate)[2][5 * rate] > 25


@pytest.mark.parametrize("name", ASKED)
def test_without_a_limit_the_pilot_is_left_alone(name):
    car, limiter = Car(), SpeedLimiter()
    for frame in range(300):
        asked = ASKED[name](frame / 15, abs(car.speed_mph))
        assert limiter.update(asked, abs(car.speed_mph), frame / 15) == asked
        car.step(Command(0.0, asked), 1 / 15)
