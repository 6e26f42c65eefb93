"""Whether a trained model drives: each log's held-out stretches are replayed, and a lap of the rest."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np

from models.pilot.pilot import Pilot, Steer, always_straight
from sim.lane_position import Keep
from sim.replay.closed_loop import Trace, replay
from sim.replay.dead_reckoning import spaced
from sim.replay.legs import replay_legs
from sim.replay.reliability import CheckedLog, Judgement, judge, notes, overall
from sim.replay.reproject import Window
from sim.replay.survey import Leg
from sim.score import total
from train.steering.labels import Example, Split

MOST_HELD_OUT_M = 800.0
LAP_M = 1550.0  # enough to meet every bend of either track once
STEP_M = 0.6  # between a model's frames at 20 mph; a slow recording has many more rows than that
CORRELATED_ROWS = 300


@dataclass(frozen=True)
class Evaluation:
    judgement: Judgement
    details: list[str]
    traces: list[Trace]  # only of logs whose figures can be trusted
    baseline: list[Trace]


def _correlation(steer: Steer, examples: Sequence[Example]) -> list[str]:
    chosen = examples[:: max(1, len(examples) // CORRELATED_ROWS)]
    pairs = np.array([(steer(recording.frame(row)), recording.steering[row]) for recording, row, *_ in chosen])
    if len(pairs) < 3 or not np.ptp(pairs, axis=0).all():
        return []
    return [f"On rows it never saw, it correlates {np.corrcoef(pairs.T)[0, 1]:z.2f} with the logged steering."]


def _up_to(legs: Sequence[Leg], metres: float) -> list[Leg]:
    """The first `metres` of the legs, at about STEP_M a row."""
    chosen = []
    for leg in legs:
        along_m = leg.drive.distance_m - leg.drive.distance_m[0]
        indices = spaced(along_m[along_m <= metres], STEP_M)
        if len(indices) > 2:
            chosen.append(leg.part(indices))
        metres -= leg.length_m
    return chosen


def _replayed(steer: Steer, logs: Sequence[CheckedLog], split: Split, keep: Keep, drawn: range) -> Evaluation:
    judgements, details, trusted = {}, [], []
    for log in logs:
        name = str(log.recording.source)
        own = [leg for leg in split.held_out if leg.drive.recording is log.recording]
        held_out = _up_to(own, MOST_HELD_OUT_M)
        lap = _up_to(sorted(log.legs, key=lambda leg: -leg.length_m), LAP_M)
        traces, outputs = replay_legs([] if log.faults else held_out + lap, steer, keep, drawn=drawn)
        judgements[name] = judge(log, steer, traces, outputs, own)
        trusted += traces
        said = notes(log)
        if unseen := traces[: len(held_out)]:
            said.insert(0, f"On the stretches that it never saw: {total(trace.score for trace in unseen)}.")
        details += [f"{name}: {sentence}" for sentence in said] if len(logs) > 1 else said
    baseline = [replay(trace.leg, Pilot(always_straight), keep) for trace in trusted]
    return Evaluation(overall(judgements), details, trusted, baseline)


def evaluate(steer: Steer, logs: Sequence[CheckedLog], split: Split, keep: Keep, window: Window) -> Evaluation:
    """`window` is all that the model reads of a frame."""
    sound = {id(log.recording) for log in logs if not log.faults}
    unseen = [example for example in split.validation if id(example.recording) in sound]
    with ThreadPoolExecutor(1) as beside:  # one long leg cannot keep the cores busy
        correlation = beside.submit(_correlation, steer, unseen)
        evaluation = _replayed(steer, logs, split, keep, range(window.top, window.bottom))
    return replace(evaluation, details=evaluation.details + correlation.result())
