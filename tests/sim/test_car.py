import math

import pytest

from data.car import LOCK_DEG, METRES_PER_SECOND_PER_MPH, WHEELBASE_M
from models.pilot.pilot import Command
from sim.car import Car


@pytest.mark.parametrize(
    ("start_mph", "throttle", "seconds", "grade", "low_mph", "high_mph"),
    [
        (0, 1.0, 1, 0, 11, 12),
        (0, 1.0, 10, 0, 30, 30),
        (20, 0.0, 1, 0, 17.6, 17.8),
        (25, -0.1, 0.5, 0, 16.7, 17.1),
        (25, -1.0, 0.5, 0, 16.7, 17.1),
        (4, -1.0, 3, 0, -7, -6),
        (0, 0.0, 1, 0.1, -1.9, -1.7),
        (0, 0.0, 1, -0.1, 1.7, 1.9),
    ],
    ids=[
        "pulls away",
        "top speed",
        "drag",
        "a touch of the brake",
        "no harder at full brake",
        "reverse",
        "rolls back",
        "rolls on",
    ],
)
def test_speed(start_mph, throttle, seconds, grade, low_mph, high_mph):
    car = Car(speed_mph=start_mph)
    car.step(Command(0, throttle), seconds, grade)
    assert low_mph <= car.speed_mph <= high_mph


def test_a_brake_left_on_at_5_mph_sticks_until_a_negative_throttle():
    car = Car(speed_mph=5.2)
    car.step(Command(0, -0.1), 0.02)
    car.step(Command(0, 1), 4)
    assert car.speed_mph == 0
    car.step(Command(0, -0.01), 0.02)
    car.step(Command(0, 1), 1)
    assert car.speed_mph > 10


def test_full_lock_circles_to_the_right():
    radius_m = WHEELBASE_M / math.tan(math.radians(LOCK_DEG))
    car = Car(speed_mph=10)
    driven_m = 0.0
    for _ in range(150):
        car.step(Command(1, 0.1), 0.02)
        driven_m += car.speed_mph * METRES_PER_SECOND_PER_MPH * 0.02
    pivot = car.pose.moved(0, -2.2)
    assert math.hypot(pivot.x_m + 2.2, pivot.y_m + radius_m) == pytest.approx(radius_m, abs=0.01)
    assert car.pose.heading_rad == pytest.approx(-driven_m / radius_m)
