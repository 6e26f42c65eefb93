"""Where a car went on a built-in track, frame by frame, for the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from data.car import Pose
from data.images import Picture
from sim.render.renderer import Renderer
from sim.simulation import AUTONOMOUS_CAMERA, Simulation
from sim.world.track import Footing


class Moment(NamedTuple):
    """The car as a frame was taken, and what came of the step after it."""

    pose: Pose
    footing: Footing
    progress_m: float
    offset_m: float
    steering: float
    departed: bool
    left_road: bool


class Tracer:
    """Call it after each step of a simulation."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation, self._before = simulation, (simulation.car.pose, simulation.footing)
        self.moments: list[Moment] = []

    def __call__(self) -> None:
        now = self._simulation
        outcome = now.progress_m, now.offset_m, now.command.steering, now.departed, now.left_road
        pose, footing = self._before
        self.moments.append(Moment(pose, footing, *outcome))
        self._before = now.car.pose, now.footing


class LapTrace:
    """A `sim.evidence.Driven`. Its frames are drawn again when they are asked for."""

    def __init__(self, world: Renderer, moments: Sequence[Moment]) -> None:
        self._world, self._moments = world, moments
        self.points = np.array([complex(moment.pose.x_m, moment.pose.y_m) for moment in moments])
        self.distance_m = np.maximum.accumulate([moment.progress_m for moment in moments])
        self.offset_m = np.array([moment.offset_m for moment in moments])
        self.steering = np.array([moment.steering for moment in moments])
        self.logged_steering = None
        self.judged = np.ones(len(moments), bool)
        self.put_back = [index for index, moment in enumerate(moments) if moment.left_road]
        self.departures = [index for index, moment in enumerate(moments) if moment.departed]

    def view(self, index: int) -> Picture:
        return self._world.render(self._moments[index].pose, AUTONOMOUS_CAMERA, self._moments[index].footing)

    def place(self, index: int) -> str:
        return f"{self.distance_m[index]:.0f} m"
