"""A video of a live drive, encoded on its own thread."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from data.images import Picture
from drive.server.observer import Observer
from lapwise.common.safe_write import keep_existing, prepare_output

if TYPE_CHECKING:
    from drive.media.mp4 import VideoWriter

Shot = tuple[Callable[[], Picture | None], float]  # how to get the picture, and its time in seconds


class Film(Observer[Shot]):
    """The file is made with the first picture, so a run that never starts leaves an earlier video in place.

    From then on `path` is the name that the video really got.
    """

    def __init__(self, path: Path, report: Callable[[str], None], backlog: int) -> None:
        prepare_output(path)
        self.path = path
        self._writer: VideoWriter | None = None
        super().__init__(f"The recording of {path.name}", self._write, report, backlog, self._end)

    def _write(self, shot: Shot) -> None:
        if (picture := shot[0]()) is not None:
            if self._writer is None:
                from drive.media.mp4 import VideoWriter  # on this thread, where a slow import holds nobody up

                self.path = keep_existing(self.path)
                self._writer = VideoWriter(self.path)
            self._writer.write(picture, shot[1])

    def _end(self) -> None:
        if self._writer:
            self._writer.close()
