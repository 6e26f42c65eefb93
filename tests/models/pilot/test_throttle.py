import math

import pytest

from models.pilot.pilot import Command
from models.pilot.throttle import Throttle
from sim.car import Car


def drive(car, throttle, seconds, rate=15, grade=0.0, start_s=0.0):
    """Each command arrives one frame late. Returns (speed, throttle) for every frame."""
    trace, command = [], 0.0
    for frame in range(round(seconds * rate)):
        late, command = command, throttle.update(abs(car.speed_mph), start_s + frame / rate)
        car.step(Command(0.0, late), 1 / rate, grade)
        trace.append((car.speed_mph, command))
    return trace


@pytest.mark.parametrize("grade", [-0.12, -0.05, 0.0, 0.05, 0.12])
@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("set_mph", [4, 9, 20, 28])
def test_speed_settles(set_mph, rate, grade):
    speeds = [speed for speed, _ in drive(Car(), Throttle(set_mph), 25, rate, grade)]
    assert max(abs(speed - set_mph) for speed in speeds[15 * rate :]) < 0.5
    assert min(speeds[rate:]) > 0


def test_a_small_excess_is_coasted_off():
    car, throttle = Car(), Throttle(9)
    drive(car, throttle, 15)
    car.speed_mph = 10.5
    assert min(command for _, command in drive(car, throttle, 10, start_s=15)) == 0
    assert car.speed_mph == pytest.approx(9, abs=0.2)


@pytest.mark.parametrize("rate", [10, 200])
@pytest.mark.parametrize("lower_mph", [0, 4, 12])
def test_slowing_down_neither_reverses_nor_sticks(lower_mph, rate):
    car, throttle = Car(), Throttle(28)
    drive(car, throttle, 15, rate)
    throttle.set_speed_mph = lower_mph
    speeds = [speed for speed, _ in drive(car, throttle, 15, rate, start_s=15)]
    assert min(speeds) > max(lower_mph - 2.5, -0.1)
    assert speeds[-1] == pytest.approx(lower_mph, abs=0.3)


@pytest.mark.parametrize("rate", [10, 200])
def test_a_stuck_brake_is_released(rate):
    car = Car(brake=1.0)
    speeds = [speed for speed, _ in drive(car, Throttle(9), 12, rate)]
    assert speeds[-1] == pytest.approx(9, abs=0.5)
    assert min(speeds) > -0.1


@pytest.mark.parametrize("set_mph", [2, 4, 9])
def test_a_car_handed_over_in_reverse_ends_up_going_forwards(set_mph):
    car = Car(speed_mph=-12.0)
    assert drive(car, Throttle(set_mph), 40)[-1][0] == pytest.approx(set_mph, abs=0.5)


def test_a_blocked_car_does_not_wind_up():
    throttle = Throttle(9)
    for frame in range(900):
        throttle.update(0.0, frame / 15)
    assert max(speed for speed, _ in drive(Car(), throttle, 15, start_s=60)) < 10.5


@pytest.mark.parametrize("set_mph", [9, 25])
def test_speed_holds_over_hills_as_steep_and_sudden_as_the_jungle_s(set_mph):
    car, throttle, along_m, errors_mph, command = Car(), Throttle(set_mph), 0.0, [], 0.0
    for frame in range(1500):
        late, command = command, throttle.update(car.speed_mph, frame / 15)
        car.step(Command(0.0, late), 1 / 15, 0.29 * math.sin(along_m / 13))
        along_m += car.speed_mph * 0.44704 / 15
        errors_mph.append(abs(car.speed_mph - set_mph))
    assert max(errors_mph[150:]) < 1.2
