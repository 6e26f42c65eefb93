"""Scoring a driver on replays of real recordings."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from data.camera import PITCH_RAD
from data.car import DEFAULT_SPEED_MPH
from data.log.recording import Recording
from drive.score.figures import figures_of
from drive.score.result import LogResult, Result, log_caveats
from drive.score.settings import ScoreSettings
from drive.score.video import ScoreVideo
from lapwise.common.cores import Advance
from lapwise.common.errors import InputError
from models.pilot.pilot import Steer, always_straight, as_pilot, steering_function, with_clock
from sim.evidence import evidence_of
from sim.replay.closed_loop import from_their_own_line
from sim.replay.legs import replay_legs
from sim.replay.reliability import (
    check_log,
    judge,
    notes,
    output_fault,
    overall,
    side_response,
    unknown_share,
)
from sim.replay.survey import drivers_line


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

        delay_s, pitch_rad = self._settings.delay / 1000, PITCH_RAD + math.radians(self._settings.pitch)
        for source, log in self._logs.items():
            legs, start = [] if log.faults else log.legs, self._starts[source]  # on the recorded driver's line
            own, own_outputs = replay_legs(
                legs, driver, start, delay_s, pitch_rad, lambda done: advance(done / rows), add_frame
            )
            own = from_their_own_line(own)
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


def _steering_of(driver: Callable[..., Any]) -> Steer:
    """For single frames, which are on no path."""
    ask = with_clock(as_pilot(driver, DEFAULT_SPEED_MPH))
    return steering_function(driver) or (lambda frame: ask(frame, DEFAULT_SPEED_MPH, 0.0)[0])
