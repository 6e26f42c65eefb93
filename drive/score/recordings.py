"""Scoring a driver on replays of real recordings, and the video of those replays."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from data.camera import PITCH_RAD
from data.images import Picture
from data.log.recording import Recording
from drive.score.figures import figures_of
from drive.score.result import Result, TrackResult, log_caveats
from drive.score.settings import ScoreSettings
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import atomic
from models.pilot.pilot import Steer, always_straight, as_pilot, steering_function, with_clock
from models.steering.model import network_of
from sim.replay.closed_loop import Trace, Watch, replay
from sim.replay.dead_reckoning import Leg
from sim.replay.lane_centre import survey
from sim.replay.reliability import WatchedSteering, check_log, judge, notes, output_fault, overall, unknown_share
from sim.replay.report import Driver


class ReplayVideo:
    """One video of several drivers in turn. The file is made with the first picture."""

    def __init__(self, settings: ScoreSettings, output: atomic) -> None:
        self._settings, self._output = settings, output
        self._open_file = ExitStack()
        self._write: Callable[[Picture, float], None] | None = None

    def watcher(self, name: str, driver: Callable[..., Any]) -> Watch:
        """A function that adds each frame of this driver's replay."""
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
        say(f"Wrote {self._output.path}" if self._write else "No model was replayed, so there is no video.")


class ReplayScorer:
    """Each log is judged by itself, and one whose figures could not be trusted is not replayed."""

    def __init__(self, settings: ScoreSettings, recordings: Sequence[Recording], video: ReplayVideo | None) -> None:
        self._settings, self._video = settings, video
        self._logs = {str(recording.source): check_log(recording, survey([recording])) for recording in recordings}
        self._all_legs = [leg for log in self._logs.values() for leg in log.legs]
        if not self._all_legs:
            raise InputError(next(iter(self._logs.values())).faults[0])

    def __call__(self, name: str, driver: Callable[..., Any]) -> Result:
        legs = [leg for log in self._logs.values() if not log.faults for leg in log.legs]
        replays = self._replay(name, driver, legs)
        steer = _steering_along(self._all_legs[0], driver)  # for the side cameras' frames, which are on no path
        tracks, judgements = {}, {}
        for source, log in self._logs.items():
            own = [(trace, outputs) for trace, outputs in replays if trace.leg.recording is log.recording]
            traces = [trace for trace, _ in own]
            judgements[source] = judge(log, steer, traces, [output for _, outputs in own for output in outputs])
            tracks[source] = TrackResult(
                verdict=judgements[source].verdict,
                caveats=[*log.faults, *log.doubts, *notes(log)],
                **figures_of([trace.score for trace in traces]),
            )

        traces, judgement = [trace for trace, _ in replays], overall(judgements)
        fault = output_fault([output for _, outputs in replays for output in outputs])
        faults = [fault] if fault else []
        return Result(
            model=name,
            tracks=tracks,
            faults=faults,
            caveats=[*faults, *log_caveats(tracks)],
            verdict=judgement.verdict,
            reasons=judgement.reasons,
            recorded_path_share=round(unknown_share(self._all_legs), 3),
            replays=Driver(name, steer, traces) if traces else None,
            **figures_of([trace.score for trace in traces]),
        )

    def _replay(self, name: str, driver: Callable[..., Any], legs: Sequence[Leg]) -> list[tuple[Trace, list[float]]]:
        """Each leg's trace, and the driver's outputs along it."""
        delay_s, pitch_rad = self._settings.delay / 1000, PITCH_RAD + math.radians(self._settings.pitch)
        if driver is always_straight:  # it needs no pictures, so it is quick, and it is left out of the video
            return [(replay(leg, always_straight, delay_s, pitch_rad), []) for leg in legs]
        add_frame = self._video.watcher(name, driver) if self._video else None
        with progress(name, sum(map(len, legs))) as advance:

            def watch(frame: Picture, time_s: float, speed_mph: float, steering: float) -> None:
                advance(1)
                if add_frame:
                    add_frame(frame, time_s, speed_mph, steering)

            watched = [WatchedSteering(_steering_along(leg, driver)) for leg in legs]
            return [
                (replay(leg, steer, delay_s, pitch_rad, watch), steer.outputs)
                for leg, steer in zip(legs, watched, strict=True)
            ]


def _steering_along(leg: Leg, driver: Callable[..., Any]) -> Steer:
    """A replay passes only frames, a row at a time. A `Pilot` subclass is also told each row's speed and time."""
    if steer := steering_function(driver):
        return steer
    ask = with_clock(as_pilot(driver, 0.0))
    speeds_mph, times_s = leg.recording.speed_mph[leg.rows].tolist(), leg.recording.time_s[leg.rows].tolist()
    rows = itertools.cycle(zip(speeds_mph, times_s, strict=True))
    return lambda frame: ask(frame, *next(rows))[0]
