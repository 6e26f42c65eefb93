"""Holding a speed in a car whose brake is 40 times stronger than its engine and turns into reverse."""

from data.car import BRAKE_ABOVE_MPH

DEFAULT_SPEED_MPH = 9.0

# Full throttle gains about 12 mph a second, so the loop crosses over near 2.4 rad/s: calm at 10 frames a second.
GAIN_PER_MPH = 0.2
INTEGRAL_TIME_S = 2.0
BRAKE_STRENGTH = 40.0
MAX_BRAKE = 0.02  # about 4 m/s2
COAST_MPH = 0.3  # an excess this small is left to drag
BRAKE_MARGIN_MPH = 0.7  # stop braking this far above the speed where the brake would stick
LONGEST_STEP_S = 0.25  # a pause in the frames is not time spent under control
STUCK_AFTER_S = 0.5
RELEASE_PULSE = -0.01
PULSE_S = 0.05  # physics runs at 50 Hz and must see the pulse, however fast frames come


class Throttle:
    """A PI controller in seconds, with anti-windup. Positive output drives; negative brakes."""

    def __init__(self, set_speed_mph: float = DEFAULT_SPEED_MPH) -> None:
        self.set_speed_mph = set_speed_mph
        self.reset()

    def reset(self) -> None:
        self._integral = 0.0
        self._last_s: float | None = None
        self._brake_on = False
        self._stuck_s = 0.0
        self._release_until_s = -float("inf")

    def update(self, speed_mph: float, time_s: float) -> float:
        step_s = 0.0 if self._last_s is None else min(max(time_s - self._last_s, 0.0), LONGEST_STEP_S)
        self._last_s = time_s
        error_mph = self.set_speed_mph - speed_mph
        may_brake = speed_mph > BRAKE_ABOVE_MPH + BRAKE_MARGIN_MPH and -error_mph > COAST_MPH
        lowest = -MAX_BRAKE * BRAKE_STRENGTH if may_brake else 0.0
        wanted = GAIN_PER_MPH * error_mph + self._integral
        if (error_mph > 0 and wanted < 1) or (error_mph < 0 and wanted > lowest):
            self._integral += GAIN_PER_MPH * error_mph * step_s / INTEGRAL_TIME_S
        effort = min(max(wanted, lowest), 1.0)
        if self.set_speed_mph > 0 and self._releasing(speed_mph, effort, step_s, time_s):
            return RELEASE_PULSE
        self._brake_on = effort < 0
        return effort / BRAKE_STRENGTH if effort < 0 else effort

    def _releasing(self, speed_mph: float, effort: float, step_s: float, time_s: float) -> bool:
        """Below 5 mph only a negative throttle takes the brake off."""
        self._stuck_s = self._stuck_s + step_s if speed_mph < 0.1 and effort > 0 else 0.0
        if (self._brake_on and speed_mph <= BRAKE_ABOVE_MPH) or self._stuck_s > STUCK_AFTER_S:
            self._brake_on, self._stuck_s, self._release_until_s = False, 0.0, time_s + PULSE_S
        return time_s < self._release_until_s
