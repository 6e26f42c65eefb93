"""Unity's car: a bicycle with its engine, its very strong brake, and a brake pedal that turns into reverse."""

import math
from dataclasses import dataclass, field

from data.car import BRAKE_ABOVE_MPH, METRES_PER_SECOND_PER_MPH, TOP_SPEED_MPH, Pose
from models.pilot.pilot import Command

PHYSICS_STEP_S = 0.02
GRAVITY_M_S2 = 9.81
# Measured on real recordings.
ENGINE_M_S2 = 5.5
HARDEST_BRAKING_M_S2 = 6.0  # however hard the pedal
DRAG_PER_S = 0.11
ROLLING_M_S2 = 0.12
# From the torques in Unity's source.
REVERSE_M_S2 = ENGINE_M_S2 * 150 / 500
BRAKE_M_S2 = ENGINE_M_S2 * 40


@dataclass
class Car:
    pose: Pose = field(default_factory=Pose)
    speed_mph: float = 0.0  # negative in reverse
    brake: float = 0.0  # as last set, which is not always as last asked

    def step(self, command: Command, seconds: float, grade: float = 0.0) -> None:
        """Hold `command` for `seconds`. `grade` is the road's rise over its run, positive uphill."""
        steps = max(1, round(seconds / PHYSICS_STEP_S))
        throttle = max(-1.0, min(1.0, command.throttle))
        for _ in range(steps):
            self._accelerate(throttle, seconds / steps, grade)
            distance_m = self.speed_mph * METRES_PER_SECOND_PER_MPH * seconds / steps / math.hypot(1, grade)
            self.pose = self.pose.driven(distance_m, command.steering)

    def _accelerate(self, throttle: float, seconds: float, grade: float) -> None:
        push_m_s2 = ENGINE_M_S2 * max(throttle, 0.0)
        if self.speed_mph > BRAKE_ABOVE_MPH:
            self.brake = max(-throttle, 0.0)
        elif throttle < 0:  # at low speed nothing else takes the brake off, so it can stick
            self.brake, push_m_s2 = 0.0, REVERSE_M_S2 * throttle
        speed_m_s = self.speed_mph * METRES_PER_SECOND_PER_MPH
        speed_m_s += (push_m_s2 - GRAVITY_M_S2 * math.sin(math.atan(grade)) - DRAG_PER_S * speed_m_s) * seconds
        resistance_m_s2 = ROLLING_M_S2 + min(BRAKE_M_S2 * self.brake, HARDEST_BRAKING_M_S2)
        braked_m_s = max(abs(speed_m_s) - resistance_m_s2 * seconds, 0.0)
        self.speed_mph = math.copysign(min(braked_m_s / METRES_PER_SECOND_PER_MPH, TOP_SPEED_MPH), speed_m_s)
