"""Choosing the frames to look at, where several simulators may be connected and each may be very fast."""

import time

from drive.server.session import Step

MOST_PICTURES_PER_S = 40
FOLLOW_ANOTHER_AFTER_S = 0.5


class FollowedCar:
    def __init__(self) -> None:
        self._connection = 0
        self._followed_s = self._due_s = 0.0

    def follows(self, step: Step) -> bool:
        """Whether the step is from the car being followed. Another takes over once that one falls silent."""
        now_s = time.monotonic()
        if step.connection != self._connection:
            if now_s - self._followed_s < FOLLOW_ANOTHER_AFTER_S:
                return False
            self._connection, self._due_s = step.connection, 0.0
        self._followed_s = now_s
        return True

    def is_due(self, step: Step) -> bool:
        """Whether it is time for another picture."""
        if step.time_s < self._due_s:
            return False
        self._due_s = max(self._due_s + 1 / MOST_PICTURES_PER_S, step.time_s)
        return True
