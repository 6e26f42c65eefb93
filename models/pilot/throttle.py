"""Holding a speed in a car whose brake is 40 times stronger than its engine and turns into reverse."""

from data.car import BRAKE_ABOVE_MPH, DEFAULT_SPEED_MPH

# Full throttle gains about 12 mph a second, so the loop crosses over near 5.5 rad/s, which the jungle's slopes need.
GAIN_PER_MPH = 0.45
FULL_GAIN_STEP_S = 0.07  # with frames further apart than this the gain falls, or the loop would oscillate
INTEGRAL_TIME_S = 0.9
INTEGRATED_ERROR_MPH = 2.0
LONGEST_STEP_S = 0.25  # a pause in the frames is not time spent under control

# Effort is measured in the engine's full torque.
BRAKE_EFFORT = 40.0
REVERSE_EFFORT = 0.3
REVERSE_PER_MPH = 0.2  # it eases off near a standstill, so that a late command does not send the car backwards
HARDEST_BRAKING = 1.1  # 6 m/s², which is as hard as the real car brakes

COAST_MPH = 2.0  # an excess up to this is left to drag...
COAST_S = 0.1  # ...unless it has not shrunk for this long, as on a hill
STANDSTILL_MPH = 0.3
STUCK_AFTER_S = 1.0
RELEASE_PULSE = -0.01
PULSE_S = 0.03  # physics runs at 50 Hz and must see the pulse, however fast frames come


class Throttle:
    """A PI controller in seconds, with anti-windup.

    1. It drives when too slow and coasts off a small excess.
    2. A large or lasting excess is braked away.
    3. At or below 5 mph there is no brake, only reverse. Speed has no sign, so reverse torque holds the car
       back only once it has been seen to gather speed forwards, and never near a standstill.
    4. A brake left on while crossing 5 mph stays on until one negative pulse releases it.
    """

    def __init__(self, set_speed_mph: float = DEFAULT_SPEED_MPH) -> None:
        self.set_speed_mph = set_speed_mph
        self.reset()

    def reset(self) -> None:
        self._integral = 0.0
        self._last: tuple[float, float, float] | None = None  # time_s, speed_mph, throttle
        self.forwards = False  # whether the car is known to be moving forwards
        self._slowing = False
        self._coasting_s = self._stuck_s = 0.0
        self._release_until_s = -float("inf")

    def update(self, speed_mph: float, time_s: float) -> float:
        last_s, last_mph, last_throttle = self._last or (time_s, speed_mph, 0.0)
        step_s = min(max(time_s - last_s, 0.0), LONGEST_STEP_S)
        moving = speed_mph > STANDSTILL_MPH
        self.forwards = moving and (self.forwards or (last_throttle > 0 and speed_mph > last_mph))

        effort = self._effort(speed_mph, step_s, shrinking=speed_mph < last_mph)
        if effort < 0:
            throttle = effort / (BRAKE_EFFORT if speed_mph > BRAKE_ABOVE_MPH else REVERSE_EFFORT)
        else:
            self._stuck_s = self._stuck_s + step_s if effort > 0 and not moving else 0.0
            left_on = last_throttle < 0 and speed_mph <= BRAKE_ABOVE_MPH < last_mph
            if self.set_speed_mph > 0 and (left_on or self._stuck_s > STUCK_AFTER_S):
                self._stuck_s, self._release_until_s = 0.0, time_s + PULSE_S
            throttle = RELEASE_PULSE if time_s < self._release_until_s else effort
        self._last = time_s, speed_mph, throttle
        return throttle

    def overrule(self, throttle: float) -> None:
        """The car was sent `throttle`, and not what `update` has just returned."""
        if self._last:
            self._last = *self._last[:2], throttle
        self._integral = min(self._integral, max(throttle, 0.0))

    def _effort(self, speed_mph: float, step_s: float, shrinking: bool) -> float:
        error_mph = self.set_speed_mph - speed_mph
        if self.set_speed_mph == 0:
            self._integral = min(self._integral, 0.0)
        gain = GAIN_PER_MPH * FULL_GAIN_STEP_S / max(step_s, FULL_GAIN_STEP_S)
        wanted = gain * error_mph + self._integral
        self._coasting_s = self._coasting_s + step_s if wanted < 0 and not shrinking else 0.0
        self._slowing = wanted < 0 and (self._slowing or -error_mph > COAST_MPH or self._coasting_s > COAST_S)
        lowest = 0.0
        if self._slowing:
            reverse = min(REVERSE_EFFORT, REVERSE_PER_MPH * speed_mph) * self.forwards
            lowest = -HARDEST_BRAKING if speed_mph > BRAKE_ABOVE_MPH else -reverse
        # Integrating through a large error, or against a limit, would only have to be undone by overshooting.
        if abs(error_mph) < INTEGRATED_ERROR_MPH and (wanted < 1 if error_mph > 0 else wanted > lowest):
            self._integral += gain * error_mph * step_s / INTEGRAL_TIME_S
        return min(max(wanted, lowest), 1.0)
