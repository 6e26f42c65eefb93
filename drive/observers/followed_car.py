"""Looking at one car's frames, where several simulators may be connected and each may be very fast."""

import time

from data.images import Picture
from drive.server.observer import Observer
from drive.server.server import Server
from drive.server.session import Step

MOST_PICTURES_PER_S = 40
FOLLOW_ANOTHER_AFTER_S = 0.5


class CarObserver(Observer[Step]):
    """A subclass's `put` chooses steps with `is_followed` and `is_due`, and its `look` gets the newest one's frame."""

    def __init__(self, name: str, server: Server) -> None:
        super().__init__(name, self._decode, server.report)
        self._server = server
        self._followed = self._last_seen = 0  # connections
        self._followed_s = self._due_s = 0.0
        server.attach(self)

    def is_followed(self, step: Step) -> bool:
        """Whether the step is from the car being followed. Another takes over once that one falls silent."""
        now_s = time.monotonic()
        if step.connection != self._followed:
            if now_s - self._followed_s < FOLLOW_ANOTHER_AFTER_S:
                return False
            self._followed, self._due_s = step.connection, 0.0
        self._followed_s = now_s
        return True

    def is_due(self, step: Step) -> bool:
        """Whether it is time for another picture."""
        if step.time_s < self._due_s:
            return False
        self._due_s = max(self._due_s + 1 / MOST_PICTURES_PER_S, step.time_s)
        return True

    def look(self, step: Step, frame: Picture, same_car: bool) -> None:
        """Runs on the observer's own thread. `same_car` is False for the first frame of each car."""
        raise NotImplementedError

    def _decode(self, step: Step) -> None:
        if (frame := step.frame) is not None:
            self.look(step, frame, step.connection == self._last_seen)
            self._last_seen = step.connection
