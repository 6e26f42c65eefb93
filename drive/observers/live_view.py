"""Overlays on one car's frames after their replies, for the dashboard and the video."""

import base64
import functools
import math
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from data.images import Picture, encode_jpeg
from drive.observers.followed_car import CarObserver
from drive.observers.video_recorder import Video, VideoRecorder
from drive.server.server import Server
from drive.server.session import Step
from lapwise.common.errors import InputError, explain
from models.sign_tracking import RecentSigns

if TYPE_CHECKING:
    from drive.overlays.perception import Perception

LIVE_JPEG_QUALITY = 80
VIEWER_GONE_AFTER_S = 1.0


class LivePicture(NamedTuple):
    number: int = 0
    base64: bytes = b""  # of a JPEG


class LiveView(CarObserver):
    """It costs nothing, not even its imports, until there is a video or a viewer. `perception` is called then."""

    def __init__(self, server: Server, perception: Callable[[], "Perception"], layers: frozenset[str]) -> None:
        self.layers, self.picture = layers, LivePicture()
        self._asked_s = self._asked_for_picture_s = -math.inf
        self.offset_m: float | None = None
        self.signs_read, self.recorder = RecentSigns(), VideoRecorder(server.report)
        self._perception = functools.cache(perception)
        super().__init__("Drawing", server)

    def note_viewer(self, wants_pictures: bool) -> None:
        """A dashboard has asked how things stand. One in a hidden tab wants no pictures."""
        self._asked_s = time.monotonic()
        if wants_pictures:
            self._asked_for_picture_s = self._asked_s

    @property
    def has_viewer(self) -> bool:
        return time.monotonic() - self._asked_s < VIEWER_GONE_AFTER_S

    @property
    def is_watched(self) -> bool:
        return time.monotonic() - self._asked_for_picture_s < VIEWER_GONE_AFTER_S

    def switch(self, layer: str, shown: bool) -> None:
        self.layers = self.layers | {layer} if shown else self.layers - {layer}

    def record(self, path: Path | None = None, overlaid: bool = True) -> None:
        """Start a video. Once drawing has failed, it gets raw frames."""
        self.recorder.start(path, overlaid and not self.failed)

    def try_recording(self) -> None:
        """As `record`, for a viewer: if it cannot start, the recorder holds the reason."""
        try:
            self.record()
            self.recorder.refusal = ""
        except (InputError, OSError) as error:
            self.recorder.refusal = f"The recording cannot start: {explain(error)}"
            self._server.report(self.recorder.refusal)

    def put(self, step: Step) -> None:
        if not self.is_followed(step):
            return
        if (video := self.recorder.current) and not video.overlaid:
            video.put((lambda: step.frame, step.time_s))
        if (self.is_watched or self._overlaid_video) and self.is_due(step):
            super().put(step)

    def catch_up(self) -> None:
        super().catch_up()
        for video in self.recorder.videos[-1:]:
            video.catch_up()

    def close(self) -> None:
        super().close()
        for video in self.recorder.videos:
            video.close()

    @property
    def _overlaid_video(self) -> Video | None:
        video = self.recorder.current
        return video if video and video.overlaid else None

    def _mark_video_incomplete(self) -> None:
        if video := self._overlaid_video:
            video.drawing_failed = True
            self._server.report(f"The recording of {video.path.name} is incomplete, because drawing failed.")

    def _find(self, frame: Picture, same_car: bool) -> dict[str, Any]:
        """Each layer's findings. A layer that fails is switched off, and the others go on."""
        perception, found = self._perception(), {}
        for layer in self.layers:
            try:
                found[layer] = perception.find(layer, frame, same_car)
            except Exception as error:
                self.switch(layer, False)
                self._mark_video_incomplete()
                self._server.fail(f"The {layer} overlay has stopped ({explain(error)}). The car drives on.")
        return found

    def look(self, step: Step, frame: Picture, same_car: bool) -> None:
        try:
            self._draw(step, frame, same_car)
        except Exception:
            self._mark_video_incomplete()
            if self._overlaid_video:
                self.recorder.stop()
            raise

    def _draw(self, step: Step, frame: Picture, same_car: bool) -> None:
        from drive.overlays.draw import Instruments, draw_overlays
        from drive.overlays.perception import Seen

        seen = Seen(**self._find(frame, same_car))
        self.offset_m = seen.lanes.offset_m if seen.lanes and seen.lanes.found else None
        self.signs_read.update(seen.signs or [])
        video = self._overlaid_video
        if video or self.is_watched:
            steering, throttle = step.command
            picture = draw_overlays(frame, seen, Instruments(steering, step.speed_mph, throttle, step.set_speed_mph))
            if video:
                video.put((lambda: picture, step.time_s))
            if self.is_watched:
                jpeg = encode_jpeg(picture, LIVE_JPEG_QUALITY)
                self.picture = LivePicture(self.picture.number + 1, base64.b64encode(jpeg))
