"""Scoring models on real recordings, with the report and the video of their replays."""

import argparse
import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from data.camera import PITCH_RAD
from data.images import Picture
from data.log.read import log_files, read_recordings
from drive.options import chosen_layers
from drive.score.result import Result
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import atomic, prepare_output
from models.pilot.pilot import Steer, always_straight
from models.steering.model import SteeringModel
from sim.replay.closed_loop import Watch, replay
from sim.replay.lane_centre import survey
from sim.replay.reliability import WatchedSteering, check_log, judge, notes, output_fault, overall, unknown_share
from sim.replay.report import Driver, add_replays
from sim.score import total


class ReplayTrial:
    """Call it with each driver inside a `with` block; the report and the video are finished when that ends."""

    def __init__(self, args: argparse.Namespace) -> None:
        recordings = read_recordings(args.log)
        for path in filter(None, (args.report, args.record)):
            prepare_output(path, [*args.models, *log_files(recordings)])
        self._args, self._logs = args, [check_log(recording, survey([recording])) for recording in recordings]
        if not any(log.legs for log in self._logs):
            raise InputError(self._logs[0].faults[0])
        self._legs = [leg for log in self._logs if not log.faults for leg in log.legs]
        self._caveats = {str(log.recording.source): [*log.faults, *log.doubts, *notes(log)] for log in self._logs}
        self._drivers: list[Driver] = []
        self._verdicts: list[str] = []
        self._video = atomic(args.record) if args.record else None
        self._outputs = ExitStack()
        self._write: Callable[[Picture, float], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._outputs.close()
        if self._write and self._video:
            say(f"Wrote {self._video.path}")
        elif self._video and kind is None:
            say("No model was replayed, so there is no video.")
        if self._args.report and kind is None:
            from lapwise.common.html_report import Report

            report = Report("Closed-loop replay")
            report.bullets(" ".join([f"{log}.", *caveats]) for log, caveats in self._caveats.items())
            report.bullets(self._verdicts)
            if self._legs:
                add_replays(report, self._drivers)
            say(f"Wrote {report.save(self._args.report)}")

    def _camera_crew(self, name: str, steering: SteeringModel, video: atomic) -> Watch:
        """Films the models one after another."""
        from drive.media.mp4 import finished_video
        from drive.overlays.draw import Instruments, paint
        from drive.overlays.perception import Perception

        layers = chosen_layers(self._args)
        perception = Perception.from_options(self._args, lambda: steering, layers)

        def watch(frame: Picture, time_s: float, speed_mph: float, command: float) -> None:
            self._write = self._write or self._outputs.enter_context(finished_video(video))
            seen = perception.see(frame, layers, follows=True)
            self._write(paint(frame, seen, Instruments(command, speed_mph, title=name)), time_s)

        return watch

    def __call__(self, name: str, steer: Steer) -> Result:
        args = self._args
        film = None
        if self._video and isinstance(steer, SteeringModel):
            film = self._camera_crew(name, steer, self._video)
        pitch_rad = PITCH_RAD + math.radians(args.pitch)
        with progress(name, sum(map(len, self._legs))) as advance:

            def watch(frame: Picture, time_s: float, speed_mph: float, command: float) -> None:
                advance(1)
                if film:
                    film(frame, time_s, speed_mph, command)

            traces, judgements, outputs = {}, {}, []
            for log in self._logs:
                watched, source = WatchedSteering(steer), str(log.recording.source)
                driver, watching = (steer, None) if steer is always_straight else (watched, watch)
                legs = [] if log.faults else log.legs
                traces[source] = [replay(leg, driver, args.delay / 1000, pitch_rad, watching) for leg in legs]
                judgements[source] = judge(log, steer, traces[source], watched.outputs)
                outputs += watched.outputs
            advance(sum(map(len, self._legs)) if steer is always_straight else 0)
        judgement = overall(judgements)
        self._verdicts.append(" ".join([f"{name}: {judgement.verdict}.", *judgement.reasons]))
        if args.report:
            self._drivers.append(Driver(name, steer, [trace for log in traces.values() for trace in log]))
        return Result(
            name,
            {log: total(trace.score for trace in driven) if driven else None for log, driven in traces.items()},
            output_fault=output_fault(outputs),
            track_caveats=self._caveats,
            judgements=judgements,
            recorded_path_share=unknown_share([leg for log in self._logs for leg in log.legs]),
        )
