"""What is made of one car's frames after their replies: the video, and pictures for whoever is watching."""

import base64
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from data.images import encode_jpeg
from drive.film import Film
from drive.observer import Observer
from drive.recorder import stamp
from drive.server import Server
from drive.session import Step

if TYPE_CHECKING:
    from drive.lookout import Lookout

MOST_PICTURES_PER_S = 40
FOLLOW_ANOTHER_AFTER_S = 0.5
RAW_BACKLOG, PAINTED_BACKLOG = 2000, 30  # about 40 MB each
LIVE_JPEG_QUALITY = 80


class Studio:
    """It costs nothing, not even its imports, until there is a video, a viewer or a sign to obey."""

    def __init__(
        self, server: Server, lookout: Callable[[], "Lookout"], layers: frozenset[str], obey_signs: bool = False
    ) -> None:
        self.layers, self.viewers = layers, 0
        self.picture_base64 = b""
        self.offset_m: float | None = None
        self.signs_read: list[str] = []
        self._server, self._lookout, self._obey_signs = server, lookout, obey_signs
        self._films: list[Film] = []
        self._raw_film: Film | None = None
        self._painted_film: Film | None = None
        self._painter = Observer("Drawing", self._paint, server.report)
        self._followed = 0
        self._followed_s = self._due_s = 0.0
        server.attach(self)

    @property
    def recording(self) -> bool:
        film = self._raw_film or self._painted_film
        return film is not None and not film.failed

    @property
    def film_name(self) -> str:
        return self._films[-1].path.name if self._films and not self._films[-1].failed else ""

    @property
    def finished_films(self) -> list[Path]:
        return [film.path for film in self._films if not film.failed and film.path.exists()]

    @property
    def failed(self) -> bool:
        return any(film.failed for film in self._films)

    def switch(self, layer: str, shown: bool) -> None:
        self.layers = self.layers | {layer} if shown else self.layers - {layer}

    def record(self, path: Path | None = None, painted: bool = True) -> None:
        """Start a video, named after the time unless `path` is given."""
        if self.recording:
            return
        path = path or Path(f"lapwise_{stamp(round(time.time() * 1e3))}.mp4")
        film = Film(path, self._server.report, PAINTED_BACKLOG if painted else RAW_BACKLOG)
        self._films.append(film)
        self._raw_film, self._painted_film = (None, film) if painted else (film, None)

    def stop_recording(self) -> None:
        self._raw_film = self._painted_film = None
        for film in self._films[-1:]:
            film.close(wait=False)

    @contextmanager
    def watched(self) -> Iterator[None]:
        self.viewers += 1
        try:
            yield
        finally:
            self.viewers -= 1

    def put(self, step: Step) -> None:
        now_s = time.monotonic()
        if step.connection != self._followed:
            if now_s - self._followed_s < FOLLOW_ANOTHER_AFTER_S:
                return
            self._followed, self._due_s = step.connection, 0.0
        self._followed_s = now_s
        if self._raw_film:
            self._raw_film.put((lambda: step.frame, step.time_s))
        if (self.viewers or self._painted_film or self._obey_signs) and step.time_s >= self._due_s:
            self._due_s = max(self._due_s + 1 / MOST_PICTURES_PER_S, step.time_s)
            self._painter.put(step)

    def catch_up(self) -> None:
        self._painter.catch_up()
        for film in self._films[-1:]:
            film.catch_up()

    def close(self) -> None:
        self._painter.close()
        for film in self._films:
            film.close()

    def _paint(self, step: Step) -> None:
        from drive.painter import Instruments, paint

        if (frame := step.frame) is None:
            return
        lookout = self._lookout()
        seen = lookout.see(step.connection, frame, self.layers, lambda layer: self.switch(layer, False))
        self.offset_m = seen.lanes.offset_m if seen.lanes and seen.lanes.found else None
        self.signs_read = lookout.signs_read
        film = self._painted_film
        if film or self.viewers:
            steering, throttle = step.command
            picture = paint(frame, seen, Instruments(steering, step.speed_mph, throttle, step.set_speed_mph))
            if film:
                film.put((lambda: picture, step.time_s))
            if self.viewers:
                self.picture_base64 = base64.b64encode(encode_jpeg(picture, LIVE_JPEG_QUALITY))
