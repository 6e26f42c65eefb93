"""The videos of a live drive, each encoded on its own thread."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from data.images import Picture
from data.unity_text import time_stamp
from drive.server.observer import Observer
from lapwise.common.safe_write import keep_existing, prepare_output

if TYPE_CHECKING:
    from drive.media.mp4 import VideoWriter

RAW_BACKLOG, OVERLAID_BACKLOG = 2000, 30  # frames: about 40 MB each
TimedPicture = tuple[Callable[[], Picture | None], float]  # a function that gives the picture, and its time in seconds


class Video(Observer[TimedPicture]):
    """The file is made with the first picture, so a run that never starts leaves an earlier video in place.

    From then on `path` is the name that the video really got.
    """

    def __init__(self, path: Path, report: Callable[[str], None], overlaid: bool) -> None:
        prepare_output(path)
        self.path, self.overlaid, self.drawing_failed = path, overlaid, False
        self._writer: VideoWriter | None = None
        backlog = OVERLAID_BACKLOG if overlaid else RAW_BACKLOG
        super().__init__(f"The recording of {path.name}", self._write, report, backlog, self._end)

    @property
    def is_whole(self) -> bool:
        return self._writer is not None and not (self.failed or self.drawing_failed)

    def _write(self, item: TimedPicture) -> None:
        get_picture, time_s = item
        if (picture := get_picture()) is not None:
            if self._writer is None:
                from drive.media.mp4 import VideoWriter  # on this thread, where a slow import delays no reply

                self.path = keep_existing(self.path)
                self._writer = VideoWriter(self.path)
            self._writer.write(picture, time_s)

    def _end(self) -> None:
        if self._writer:
            self._writer.close()


class VideoRecorder:
    """Records one video at a time, and remembers the earlier ones."""

    def __init__(self, report: Callable[[str], None]) -> None:
        self.videos: list[Video] = []
        self.current: Video | None = None
        self.refusal = ""  # why the latest video could not start
        self._report = report

    @property
    def recording(self) -> bool:
        video = self.current
        return video is not None and not video.failed

    @property
    def saved(self) -> Path | None:
        """The latest video's file, once it is complete."""
        latest = self.videos[-1] if self.videos else None
        return latest.path if latest and latest.finished and latest.is_whole and latest.path.is_file() else None

    def start(self, path: Path | None, overlaid: bool) -> None:
        """With no `path`, the video is named after the time."""
        if not self.recording:
            path = path or Path(f"lapwise_{time_stamp(round(time.time() * 1e3))}.mp4")
            self.videos.append(Video(path, self._report, overlaid))
            self.current = self.videos[-1]

    def stop(self) -> None:
        video, self.current = self.current, None
        if video:
            video.stop()
