"""Scoring models on real recordings, with the report and the video of their replays."""

import argparse
import math
from collections.abc import Callable
from contextlib import ExitStack
from typing import Self

from data.camera import PITCH_RAD
from data.images import Picture
from data.log import read_recordings
from drive.options import chosen_layers
from lapwise.command import say
from lapwise.errors import InputError
from lapwise.files import prepare_output
from lapwise.progress import progress
from models.pilot import Steer, always_straight
from models.steering import SteeringModel
from sim.caveats import caveats, redrawing_errors_px, unknown_share
from sim.replay import Watch, replay
from sim.replay_report import Driver, add_replays
from sim.score import Score, total
from sim.survey import survey


class ReplayTrial:
    """Call it with each driver inside a `with` block; the report and the video are finished when that ends."""

    def __init__(self, args: argparse.Namespace) -> None:
        for path in filter(None, (args.report, args.record)):
            prepare_output(path)
        self._args, self._legs = args, survey(read_recordings(args.log))
        if not self._legs:
            raise InputError(
                "There is nothing to replay: that needs a car moving forwards, and images with the time in their "
                "names. Give a recording as the simulator saved it."
            )
        self.caveats = caveats(self._legs, redrawing_errors_px(self._legs))
        self.facts = {"recorded_path_share": round(unknown_share(self._legs), 3), "caveats": self.caveats}
        self._drivers: list[Driver] = []
        self._outputs = ExitStack()
        self._write: Callable[[Picture, float], None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._outputs.close()
        if self._write:
            say(f"Wrote {self._args.record}")
        if self._args.report and kind is None:
            from lapwise.report import Report

            report = Report("Closed-loop replay")
            report.bullets([*dict.fromkeys(str(leg.recording.source) for leg in self._legs), *self.caveats])
            add_replays(report, self._drivers)
            report.save(self._args.report)
            say(f"Wrote {self._args.report}")

    def _camera_crew(self, name: str, steering: SteeringModel) -> Watch:
        """Films the models one after another."""
        from drive.mp4 import finished_video
        from drive.painter import Instruments, paint
        from drive.perception import Perception

        layers = chosen_layers(self._args)
        perception = Perception.from_options(self._args, lambda: steering, layers)

        def watch(frame: Picture, time_s: float, speed_mph: float, command: float) -> None:
            self._write = self._write or self._outputs.enter_context(finished_video(self._args.record))
            seen = perception.see(frame, layers, follows=True)
            self._write(paint(frame, seen, Instruments(command, speed_mph, title=name)), time_s)

        return watch

    def __call__(self, name: str, steer: Steer) -> dict[str, Score]:
        args = self._args
        film = self._camera_crew(name, steer) if args.record and isinstance(steer, SteeringModel) else None
        pitch_rad = PITCH_RAD + math.radians(args.pitch)
        with progress(name, sum(map(len, self._legs))) as advance:

            def watch(frame: Picture, time_s: float, speed_mph: float, command: float) -> None:
                advance(1)
                if film:
                    film(frame, time_s, speed_mph, command)

            watching = None if steer is always_straight else watch
            traces = [replay(leg, steer, args.delay / 1000, pitch_rad, watching) for leg in self._legs]
            advance(0 if watching else sum(map(len, self._legs)))
        if args.report:
            self._drivers.append(Driver(name, steer, traces))
        sources = dict.fromkeys(leg.recording.source for leg in self._legs)
        return {
            str(log): total(trace.score for trace in traces if trace.leg.recording.source == log) for log in sources
        }
