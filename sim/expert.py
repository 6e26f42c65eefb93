"""A driver that knows the track: it steers for a point ahead on the middle of the lane."""

from data.car import METRES_PER_SECOND_PER_MPH, pursue
from sim.simulation import Simulation

LOOK_AHEAD_M, LOOK_AHEAD_S = 1.5, 0.1  # a fixed distance, and more with speed


def expert_steering(simulation: Simulation) -> float:
    reach_m = LOOK_AHEAD_M + LOOK_AHEAD_S * simulation.car.speed_mph * METRES_PER_SECOND_PER_MPH
    target = simulation.world.track.pose_at(simulation.place.along_m + reach_m)
    return pursue(*simulation.car.pose.sees(target.x_m, target.y_m))
