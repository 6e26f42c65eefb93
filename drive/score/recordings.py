"""Scoring a driver on replays of real recordings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from data.camera import PITCH_RAD
from data.car import DEFAULT_SPEED_MPH
from data.images import Picture
from data.log.recording import Recording
from drive.score.figures import figures_of
from drive.score.result import LogResult, Result, log_caveats
from drive.score.settings import ScoreSettings
from drive.score.video import ScoreVideo
from lapwise.common.errors import InputError
from lapwise.common.progress import Advance
from models.pilot.pilot import Steer, always_straight, as_pilot, steering_function, with_clock
from sim.evidence import evidence_of
from sim.lane_position import Keep
from sim.replay.closed_loop import Trace, from_their_own_line, replay
from sim.replay.reliability import (
    CheckedLog,
    check_log,
    judge,
    notes,
    output_fault,
    overall,
    side_response,
    unknown_share,
    watched,
)
from sim.replay.survey import drivers_line
from sim.score import Watch


class ReplayScorer:
    """Each log is judged by itself, and one whose figures could not be trusted is not replayed."""

    def __init__(
        self, settings: ScoreSettings, recordings: Sequence[Recording], video: ScoreVideo | None, with_evidence: bool
    ) -> None:
        self._settings, self._video, self._with_evidence = settings, video, with_evidence
        self._logs = {str(recording.source): check_log(recording) for recording in recordings}
        self._starts = {source: drivers_line([log.recording]) or "middle" for source, log in self._logs.items()}
        self._all_legs = [leg for log in self._logs.values() for leg in log.legs]
        if not self._all_legs:
            raise InputError(next(iter(self._logs.values())).faults[0])

    def __call__(self, name: str, driver: Callable[..., Any], advance: Advance) -> Result:
        add_frame = self._video.watcher(name, driver) if self._video and driver is not always_straight else None
        steer, outputs = _steering_of(driver), list[float]()
        tracks, judgements, evidence, traces = {}, {}, {}, []
        rows = sum(len(leg) for log in self._logs.values() if not log.faults for leg in log.legs)

        def watch(frame: Picture, time_s: float, speed_mph: float, steering: float) -> None:
            advance(1 / rows)
            if add_frame:
                add_frame(frame, time_s, speed_mph, steering)

        for source, log in self._logs.items():
            own, own_outputs = self._replay(driver, log, self._starts[source], watch)
            judgements[source] = judge(log, steer, own, own_outputs)
            tracks[source] = LogResult(
                verdict=judgements[source].verdict,
                keep=own[0].keep if own else None,
                caveats=[*log.faults, *log.doubts, *notes(log)],
                **figures_of([trace.score for trace in own]),
            )
            if own and self._with_evidence and driver is not always_straight:
                evidence[source] = evidence_of(own, own[0].line, side_response(steer, log.legs))
            traces += own
            outputs += own_outputs

        judgement, fault = overall(judgements), output_fault(outputs)
        faults = [fault] if fault else []
        return Result(
            model=name,
            name=name,
            tracks=tracks,
            faults=faults,
            caveats=[*faults, *log_caveats(tracks)],
            verdict=judgement.verdict,
            reasons=judgement.reasons,
            recorded_path_share=round(unknown_share(self._all_legs), 3),
            evidence=evidence,
            **figures_of([trace.score for trace in traces]),
        )

    def _replay(
        self, driver: Callable[..., Any], log: CheckedLog, start: Keep, watch: Watch
    ) -> tuple[list[Trace], list[float]]:
        """Each leg's trace, and the driver's outputs along them. It starts on the recorded driver's line."""
        delay_s, pitch_rad = self._settings.delay / 1000, PITCH_RAD + math.radians(self._settings.pitch)
        outputs: list[float] = []
        traces = [
            replay(leg, watched(as_pilot(driver, DEFAULT_SPEED_MPH), outputs), start, delay_s, pitch_rad, watch)
            for leg in ([] if log.faults else log.legs)
        ]
        return from_their_own_line(traces), outputs


def _steering_of(driver: Callable[..., Any]) -> Steer:
    """For single frames, which are on no path."""
    ask = with_clock(as_pilot(driver, DEFAULT_SPEED_MPH))
    return steering_function(driver) or (lambda frame: ask(frame, DEFAULT_SPEED_MPH, 0.0)[0])
