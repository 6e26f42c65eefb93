import numpy as np
import pytest

from data.images import decode_jpeg
from data.signs.classes import END_OF_ALL_LIMITS, LIMITS_KMH
from data.signs.draw import draw_sign
from models.pilot.pilot import Pilot
from models.sign_tracking import MPH_PER_KMH, SignTracker, SpeedLimit
from models.signs.finder import SignFinder
from sim.expert import expert_steering
from sim.options import open_world
from sim.render.sprites import PLATE_PX, sign_on_post
from sim.simulation import Simulation


def test_the_post_is_behind_the_plate():
    plate = draw_sign(18, PLATE_PX)
    solid = plate[..., 3] == 255
    assert (sign_on_post(18)[:PLATE_PX][solid] == plate[solid]).all()


@pytest.mark.parametrize("track", ["lake", "gorge"])
def test_the_car_reads_every_sign_slows_for_the_limit_and_resumes(track):
    world = open_world(track)
    _, start, warning, end, *_ = world.signs
    assert end.label == END_OF_ALL_LIMITS
    simulation = Simulation(world)
    pilot = Pilot(lambda _: expert_steering(simulation))
    find, tracker, limit, read, log = SignFinder(), SignTracker(), SpeedLimit(), set(), []
    while simulation.progress_m < end.along_m + 60:
        frame, speed_mph = decode_jpeg(simulation.frame()), simulation.telemetry().speed_mph
        confirmed = tracker.update(find(frame))
        read |= {sign.label for sign in confirmed}
        limit.update(confirmed)
        pilot.throttle.set_speed_mph = min(28, limit.limit_mph or 28)
        log.append((simulation.progress_m, speed_mph))
        simulation.step(pilot(frame, speed_mph, simulation.time_s))
    assert read >= {sign.label for sign in world.signs[:4]}
    speeds_mph = np.interp([start.along_m - 25, warning.along_m, end.along_m + 60], *np.transpose(log))
    assert speeds_mph == pytest.approx([28, LIMITS_KMH[start.label] * MPH_PER_KMH, 28], abs=1.5)
