import numpy as np
import pytest

from models.pilot.pilot import Command, Pilot, always_straight
from models.pilot.throttle import Throttle
from sim.expert import expert_steering
from sim.options import open_world
from sim.score import Tally, total
from sim.simulation import FRAME_S, Simulation, drive_offline
from sim.world.catalogue import TRACKS


@pytest.fixture(scope="module")
def lake():
    return open_world("lake")


def expert_lap(simulation, speed_mph):
    throttle = Throttle(speed_mph)
    while not simulation.finished:
        push = throttle.update(simulation.car.speed_mph, simulation.time_s)
        simulation.step(Command(expert_steering(simulation), push))
    return simulation.score()


@pytest.mark.parametrize("track", TRACKS)
def test_the_expert_laps_every_named_track_at_top_speed(track):
    world = open_world(track)
    score = expert_lap(Simulation(world), 30)
    assert score.km == pytest.approx(world.track.length_m / 1000, abs=0.002)
    assert (score.departures, score.autonomy_percent) == (0, 100)
    assert score.max_offset_m < 0.3


@pytest.mark.parametrize(
    ("track", "right_m", "departures", "off_road"),
    [
        ("lake", 2.4, 0, 0),
        ("lake", 2.6, 1, 0),
        ("lake", -3.4, 1, 0),
        ("lake", -3.6, 1, 1),
        ("jungle", 1.25, 0, 0),
        ("jungle", 1.35, 1, 0),
        ("jungle", 1.75, 1, 1),
        ("jungle", -6.25, 1, 0),
        ("jungle", -6.35, 1, 1),
    ],
)
def test_a_car_that_leaves_its_lane_drives_on_and_one_that_leaves_the_road_is_put_back(
    track, right_m, departures, off_road
):
    simulation = Simulation(open_world(track))
    simulation.step(Command())
    simulation.put_back(right_m)
    for _ in range(3):
        simulation.step(Command())
    assert (simulation.score().departures, simulation.score().off_road) == (departures, off_road)
    assert simulation.place.right_m == pytest.approx(0 if off_road else right_m, abs=0.02)


def test_gravity_rolls_the_car_down_a_hill():
    world = open_world("unity-jungle")
    simulation = Simulation(world, start_m=world.track.grade.argmin() * world.track.step_m - 2)
    top = simulation.ground_truth()
    for _ in range(15):
        simulation.step(Command())
    assert simulation.car.speed_mph == pytest.approx(5.5, abs=1)
    assert top.pos_z - simulation.ground_truth().pos_z == pytest.approx(0.28 * simulation.progress_m, rel=0.2)


def test_always_straight_leaves_the_road_at_every_bend(lake):
    score = drive_offline(Simulation(lake), Pilot(always_straight, 20))
    assert score.departures >= score.off_road > 10
    assert 3.5 <= score.max_offset_m < 4


def test_delay_holds_a_command_back_and_can_unsettle_a_good_driver(lake):
    simulation = Simulation(lake, delay_s=1.5 * FRAME_S)
    simulation.step(Command(0.5, 1))
    assert simulation.telemetry() == (0, 0, 0)
    simulation.step(None)
    assert simulation.telemetry() == pytest.approx((12.5, 1, 0.4), abs=0.01)
    assert expert_lap(Simulation(lake, delay_s=0.6), 30).departures > 0


@pytest.mark.parametrize("throttle", [0, -1])
def test_a_car_that_gains_no_ground_ends_the_drive(lake, throttle):
    simulation = Simulation(lake)
    while not simulation.finished:
        simulation.step(Command(0, throttle))
    assert simulation.stalled
    assert simulation.time_s == pytest.approx(30, abs=0.1)
    assert min(simulation.telemetry()) >= 0


def tally_of(offsets_m, room_m=2.5):
    tally = Tally()
    for frame, offset_m in enumerate(offsets_m):
        tally.add(float(offset_m), room_m, 10, 1, 0.1 * (frame % 2))
    return tally


def test_the_score_follows_its_definitions():
    tally = tally_of([0.5] * 56 + [1.5, 1.5, -0.5, -2.5])
    tally.leave_road()
    tally.skip(100)
    assert tally.score().as_json() == {
        "km": 0.7,
        "judged_km": 0.6,
        "off_road": 1,
        "departures": 1,
        "mean_offset_m": 0.567,
        "max_offset_m": 2.5,
        "steering_change": 0.1,
        "autonomy_percent": 80.0,
    }


def test_a_departure_within_a_metre_still_costs_autonomy():
    tally = tally_of([0.0] + [0.7, 0.55] * 29 + [0.7], room_m=0.6)
    assert tally.score().departures == 1
    assert tally.score().autonomy_percent == pytest.approx(90)


def test_a_total_is_the_score_of_the_drives_end_to_end():
    offsets_m = np.sin(np.arange(200) / 12) * 1.2
    parts = [tally_of(offsets_m[:40]).score(), tally_of(offsets_m[40:]).score()]
    assert total(parts).as_json() == tally_of(offsets_m).score().as_json()
