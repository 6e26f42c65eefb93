"""What is made of one car's frames after their replies: the video, and pictures for whoever is watching."""

import base64
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from data.images import Picture, encode_jpeg
from drive.observers.followed_car import OneCar
from drive.observers.frame_recorder import stamp
from drive.observers.video_recorder import Film
from drive.server.observer import Observer
from drive.server.server import Server
from drive.server.session import Step

if TYPE_CHECKING:
    from drive.observers.live_overlays import Lookout

RAW_BACKLOG, PAINTED_BACKLOG = 2000, 30  # about 40 MB each
LIVE_JPEG_QUALITY = 80


class Studio:
    """It costs nothing, not even its imports, until there is a video or a viewer."""

    def __init__(self, server: Server, lookout: Callable[[], "Lookout"], layers: frozenset[str]) -> None:
        self.layers, self.viewers = layers, 0
        self.picture_base64 = b""
        self.offset_m: float | None = None
        self.signs_read: list[str] = []
        self._server, self._lookout = server, lookout
        self._films: list[Film] = []
        self._with_pictures: set[Film] = set()  # the path of any other may hold an earlier video
        self._spoilt: set[Film] = set()  # those that drawing failed for
        self._raw_film: Film | None = None
        self._painted_film: Film | None = None
        self._overlay_failed = False
        self._painter = Observer("Drawing", self._paint, server.report)
        self._car = OneCar()
        server.attach(self)

    @property
    def recording(self) -> bool:
        film = self._raw_film or self._painted_film
        return film is not None and not film.failed

    @property
    def film_name(self) -> str:
        """The latest video's, unless it has failed."""
        return next((film.path.name for film in self._films[-1:] if self.recording or self._is_whole(film)), "")

    @property
    def finished_films(self) -> list[Path]:
        return [film.path for film in self._films if self._is_whole(film)]

    @property
    def failed(self) -> bool:
        return self._painter.failed or self._overlay_failed or any(film.failed for film in self._films)

    def _is_whole(self, film: Film) -> bool:
        return film in self._with_pictures and film not in self._spoilt and not film.failed

    def switch(self, layer: str, shown: bool) -> None:
        self.layers = self.layers | {layer} if shown else self.layers - {layer}

    def record(self, path: Path | None = None, painted: bool = True) -> None:
        """Start a video, named after the time unless `path` is given. Once drawing has failed, frames are raw."""
        if self.recording:
            return
        painted = painted and not self._painter.failed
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
        if not self._car.follows(step):
            return
        if film := self._raw_film:
            film.put((lambda: self._shot(film, step.frame), step.time_s))
        if (self.viewers or self._painted_film) and self._car.is_due(step):
            self._painter.put(step)

    def catch_up(self) -> None:
        self._painter.catch_up()
        for film in self._films[-1:]:
            film.catch_up()

    def close(self) -> None:
        self._painter.close()
        for film in self._films:
            film.close()

    def _shot(self, film: Film, picture: Picture | None) -> Picture | None:
        if picture is not None:
            self._with_pictures.add(film)
        return picture

    def _spoil_film(self) -> None:
        if film := self._painted_film:
            self._spoilt.add(film)
            self._server.report(f"The recording of {film.path.name} is incomplete, because drawing failed.")

    def _drop_overlay(self, layer: str) -> None:
        self._overlay_failed = True
        self.switch(layer, False)
        self._spoil_film()

    def _paint(self, step: Step) -> None:
        try:
            self._draw(step)
        except Exception:
            self._spoil_film()
            if self._painted_film:
                self.stop_recording()
            raise

    def _draw(self, step: Step) -> None:
        from drive.overlays.draw import Instruments, paint

        if (frame := step.frame) is None:
            return
        lookout = self._lookout()
        seen = lookout.see(step.connection, frame, self.layers, self._drop_overlay)
        self.offset_m = seen.lanes.offset_m if seen.lanes and seen.lanes.found else None
        self.signs_read = lookout.signs_read.names
        film = self._painted_film
        if film or self.viewers:
            steering, throttle = step.command
            picture = paint(frame, seen, Instruments(steering, step.speed_mph, throttle, step.set_speed_mph))
            if film:
                film.put((lambda: self._shot(film, picture), step.time_s))
            if self.viewers:
                self.picture_base64 = base64.b64encode(encode_jpeg(picture, LIVE_JPEG_QUALITY))
