"""What the dashboard shows. All of it is read from the server afresh for each request."""

from dataclasses import dataclass

from drive.observers import terminal
from drive.observers.live_view import LiveView
from drive.observers.speed_limits import SpeedLimits
from drive.server.server import Server
from drive.settings import LAYERS

STANDING_BELOW_MPH = 0.5


@dataclass
class Status:
    server: Server
    view: LiveView
    model_name: str
    limits: SpeedLimits | None = None
    result: str = ""  # of the built-in simulator's laps, once they are over

    def as_json(self) -> dict[str, object]:
        server, view, controls = self.server, self.view, self.server.controls
        state: str = "finished" if self.result else server.state
        step = server.last_step
        per_second, reply_ms = terminal.pace(server)
        live = None
        if state == "driving" and step:
            live = {
                "steering": step.command.steering,
                "speed_mph": step.speed_mph,
                "target_mph": step.set_speed_mph,
                "offset_m": view.offset_m,
                "reply_ms": reply_ms,
                "per_second": per_second,
                "limit_mph": controls.limit_mph,
                "signs_read": (self.limits or view).signs_read.names,
            }
            if controls.stopped:
                state = "stopped" if step.speed_mph < STANDING_BELOW_MPH else "stopping"
        return {
            "state": state,
            "help": "" if live else self.result or terminal.detail(server),
            "model": self.model_name,
            "live": live,
            "speed": controls.set_speed_mph,
            "stopped": controls.stopped,
            "recording": view.recorder.recording,
            "video": self._video_in_words(frames_are_coming=live is not None),
            "can_download": view.recorder.saved is not None,
            "notices": server.notices,
            **{layer: layer in view.layers for layer in LAYERS},
        }

    def _video_in_words(self, frames_are_coming: bool) -> str:
        recorder = self.view.recorder
        if recorder.refusal or not recorder.videos:
            return recorder.refusal
        video = recorder.videos[-1]
        if video.failure:
            return video.failure
        if video.drawing_failed:
            return f"{video.path.absolute()} is incomplete, because drawing failed."
        if recorder.recording:
            is_growing = frames_are_coming and video.is_whole
            return f"Recording to {video.path.absolute()}" if is_growing else "Waiting for frames to record."
        if not video.finished:
            return "Finishing the video."
        return f"Saved as {video.path.absolute()}" if video.is_whole else "No frames came, so nothing was saved."
