"""Keeping a car below a limit, or stopping it, whatever throttle its pilot asks for."""

import math

from data.car import BRAKE_ABOVE_MPH
from models.pilot.throttle import PULSE_S, RELEASE_PULSE, STANDSTILL_MPH, Throttle

FORWARDS, UNKNOWN, BACKWARDS = 1, 0, -1
EVIDENCE_S = 0.5  # longer than a command takes to show in the telemetry
FIRM_DRIVE, FIRM_REVERSE, FIRM_BRAKE = 0.25, -0.8, -0.019  # throttles that outweigh a slope of 13% or more
REVERSE_MPH_PER_S = 4.0  # the most that reverse changes the speed by, on the flat
AGAINST_REVERSING_PER_MPH = 0.2
MOST_AGAINST_REVERSING = 0.5  # the throttle that slows a car which is going backwards


class Direction:
    """Which way the car is moving. Its speed has no sign, so this is read from how it answers the throttle."""

    def __init__(self) -> None:
        self.sign = UNKNOWN
        self._last_known = FORWARDS
        self._last: tuple[float, float] | None = None  # time_s, speed_mph
        self._push, self._gaining_s = 0, 0.0

    def update(self, speed_mph: float, time_s: float, throttle: float) -> None:
        """`throttle` is what was sent in answer to the frame before."""
        last_s, last_mph = self._last or (time_s, speed_mph)
        self._last, step_s = (time_s, speed_mph), time_s - last_s
        has_brake = last_mph > BRAKE_ABOVE_MPH
        firm_negative = FIRM_BRAKE if has_brake else FIRM_REVERSE
        push = FORWARDS if throttle >= FIRM_DRIVE else BACKWARDS if throttle <= firm_negative else 0
        gaining = speed_mph > last_mph
        self._gaining_s = self._gaining_s + step_s if gaining and push == self._push else 0.0
        self._push = push

        may_have_turned = throttle * self.sign < 0 and last_mph + speed_mph < REVERSE_MPH_PER_S * step_s
        if speed_mph <= STANDSTILL_MPH or may_have_turned:
            self.sign = UNKNOWN
        elif self._gaining_s > EVIDENCE_S:
            # With no push it is rolling down a hill. A wrong guess is put right by the push that it leads to.
            self.sign = push or self.sign or self._last_known
        elif gaining and self.sign == UNKNOWN and not has_brake and abs(throttle) > abs(RELEASE_PULSE):
            self.sign = FORWARDS if throttle > 0 else BACKWARDS
        self._last_known = self.sign or self._last_known


class SpeedLimiter:
    """Give it every frame, with a limit or without, since it must see which way the car sets off."""

    def __init__(self) -> None:
        self._throttle, self._direction = Throttle(), Direction()
        self._sent = 0.0
        self._brake_left_on = False  # by this limiter, in which case the pilot cannot know to release it
        self._release_until_s = -math.inf

    def update(self, asked: float, speed_mph: float, time_s: float, limit_mph: float = math.inf) -> float:
        """The throttle to send in place of `asked`. With a limit of 0 the pilot has no say."""
        self._direction.update(speed_mph, time_s, self._sent)
        self._throttle.set_speed_mph, self._throttle.forwards = limit_mph, self._direction.sign == FORWARDS
        holding = self._throttle.update(speed_mph, time_s)
        backwards = self._direction.sign == BACKWARDS
        if backwards:
            holding = min(AGAINST_REVERSING_PER_MPH * (speed_mph - limit_mph), MOST_AGAINST_REVERSING)

        if limit_mph == 0:
            throttle = holding
        elif backwards:
            throttle = max(asked, holding)
        elif self._brake_left_on and speed_mph <= BRAKE_ABOVE_MPH and asked > 0:
            self._release_until_s, throttle = time_s + PULSE_S, RELEASE_PULSE
        elif time_s < self._release_until_s:
            throttle = RELEASE_PULSE
        else:
            throttle = min(asked, holding) if speed_mph > STANDSTILL_MPH else asked

        if speed_mph > BRAKE_ABOVE_MPH:
            self._brake_left_on = throttle < 0 and throttle == holding
        elif throttle < 0:
            self._brake_left_on = False
        if throttle != holding:
            self._throttle.overrule(throttle)
        self._sent = throttle
        return throttle
