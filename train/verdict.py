"""Whether a trained model drives, judged on stretches that it did not train on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data.camera import Floats
from models.pilot import Steer, always_straight
from sim.caveats import caveats, is_hilly, redrawing_errors_px
from sim.replay import Trace, replay
from sim.replay_report import side_response, steers_back
from sim.route import Leg
from sim.score import Score, total
from train.examples import Example, Split

MOST_ROWS = 1200
CORRELATED_ROWS = 400
TELLING_KM = 0.3
STEADY_OFFSET_M = 0.5
STEERS_BACK_SHARE = 0.8


@dataclass(frozen=True)
class Verdict:
    traces: list[Trace]
    baseline: list[Trace]
    sides: Floats
    redrawing_errors_px: Floats
    correlation: float | None  # with the logged steering; None if either never changes

    @property
    def score(self) -> Score:
        return total(trace.score for trace in self.traces)

    def sentences(self) -> list[str]:
        said = (
            self._driving()
            if self.traces
            else [
                "Verdict: unknown. The recording has no timed stretch of forward driving to replay. "
                "Score the model on one with `python -m drive.score MODEL --log LOG`."
            ]
        )
        if self.correlation is not None:
            said.append(f"On rows it never saw, it correlates {self.correlation:.2f} with the logged steering.")
        return said

    def _driving(self) -> list[str]:
        score, straight = self.score, total(trace.score for trace in self.baseline)
        wayward = len(self.sides) and steers_back(self.sides) < STEERS_BACK_SHARE
        if is_hilly(self.redrawing_errors_px):
            opinion = "unknown, because replay cannot judge hills. Try it in the simulator"
        elif score.departures:
            opinion = "it leaves the lane. Record those places again (the report shows them), or add --epochs"
        elif score.mean_offset_m > STEADY_OFFSET_M or wayward:
            opinion = "it stayed in the lane, but without finding the middle, so it may not get round"
        elif score.km < TELLING_KM or not straight.departures:
            opinion = "it kept its lane, but on too little road to be sure. Record more laps"
        else:
            opinion = "it kept its lane, and should get round"
        said = [
            f"Verdict: {opinion}.",
            f"Replayed on stretches it never saw: {score}. Driving straight departs {straight.departures} times.",
        ]
        if len(self.sides):
            said.append(
                f"It steers back to the middle on {steers_back(self.sides):.0%} of untouched side-camera frames."
            )
        return said + caveats([trace.leg for trace in self.traces], self.redrawing_errors_px)


def _correlation(steer: Steer, examples: Sequence[Example]) -> float | None:
    chosen = examples[:: max(1, len(examples) // CORRELATED_ROWS)]
    pairs = np.array([(steer(recording.frame(row)), recording.steering[row]) for recording, row, *_ in chosen])
    return float(np.corrcoef(pairs.T)[0, 1]) if len(pairs) > 2 and np.ptp(pairs, axis=0).all() else None


def _shortened(legs: list[Leg]) -> list[Leg]:
    share = min(1.0, MOST_ROWS / max(1, sum(map(len, legs))))
    return [leg.part(slice(max(3, round(len(leg) * share)))) for leg in legs]


def judge(steer: Steer, split: Split) -> Verdict:
    legs = _shortened(split.held_out)
    return Verdict(
        [replay(leg, steer) for leg in legs],
        [replay(leg, always_straight) for leg in legs],
        side_response(steer, legs),
        redrawing_errors_px(legs),
        _correlation(steer, split.validation),
    )
