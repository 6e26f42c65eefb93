"""The video of a score."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from data.images import Picture
from drive.score.settings import ScoreSettings
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic
from models.steering.model import network_of
from sim.score import Watch


class ScoreVideo:
    """One video of several drivers in turn. The file is made with the first picture."""

    def __init__(self, settings: ScoreSettings, output: atomic) -> None:
        self._settings, self._output = settings, output
        self._open_file = ExitStack()
        self._write: Callable[[Picture, float], None] | None = None

    def watcher(self, name: str, driver: Callable[..., Any]) -> Watch:
        """A function that adds each frame of one drive."""
        from drive.media.mp4 import finished_video
        from drive.overlays.draw import Instruments, draw_overlays
        from drive.overlays.perception import Perception

        layers = self._settings.layers
        perception = Perception(lambda: network_of(driver), self._settings, layers)

        def add_frame(frame: Picture, time_s: float, speed_mph: float, steering: float) -> None:
            self._write = self._write or self._open_file.enter_context(finished_video(self._output))
            seen = perception.see(frame, layers, follows=True)
            self._write(draw_overlays(frame, seen, Instruments(steering, speed_mph, title=name)), time_s)

        return add_frame

    def close(self) -> None:
        self._open_file.close()
        say(f"Wrote {self._output.path}" if self._write else "No model drove, so there is no video.")
