"""Comparing a log with the motion in its own pictures: is the steering the one that was driven, and is it flat?"""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from data.log.odometry import forward_runs, logged_steps
from data.log.recording import Recording
from data.visual_odometry import camera_turns, grey, track_grid
from lapwise.common.cores import usable_cores

SAMPLES = 80
STEP_M = 1.0  # between the frames that are compared
LONGEST_STEP_M = 3.5  # frames further apart have too little in common
STEPS_PER_SAMPLE = 6  # a key can be pressed and let go between two rows, which evens out over a few
FEWEST_SAMPLES = 6
TURNING_RAD = math.radians(3.0)  # in a sample: a bend of about 130 m radius
SHARP_TURN_RAD = math.radians(8.0)
MISMATCH_SHARE = 0.5  # of the larger turn, and beyond TURNING_RAD
MOST_MISMATCHES = 0.2  # of the samples that turn
MISMATCHES_IN_A_ROW = 3
SIZE_RANGE = (0.7, 1.55)  # the logged turns over the seen ones; real recordings give 0.95 to 1.3
MOST_BIAS_RAD = math.radians(1.2)
SLOPE_CHANGE_RAD_PER_M = math.radians(0.25)  # the lake stays under a third of this, and the jungle often passes 1
HILLY_SAMPLES, NEIGHBOURING_SAMPLES = 4, 8  # one log may hold both tracks, so a part of it is enough


class _Sample(NamedTuple):
    """A few metres of driving."""

    rows: list[int]
    step_m: Floats
    logged_rad: float


@dataclass(frozen=True)
class MotionCheck:
    """Arrays have an entry for each sampled piece of road, in the log's order. Turns are positive to the left."""

    lines: list[int]
    logged_rad: Floats
    seen_rad: Floats
    slope_change_rad_per_m: Floats

    @property
    def checked(self) -> bool:
        return len(self.lines) >= FEWEST_SAMPLES

    @property
    def has_sharp_turns(self) -> bool:
        return bool(np.sum(np.abs(self.seen_rad) > SHARP_TURN_RAD) >= 2)

    @property
    def hilly(self) -> bool:
        sloping = self.slope_change_rad_per_m > SLOPE_CHANGE_RAD_PER_M
        return self.checked and bool(np.convolve(sloping, np.ones(NEIGHBOURING_SAMPLES)).max() >= HILLY_SAMPLES)

    @property
    def steering_problem(self) -> str | None:
        """A sentence, if the log is not what the pictures show."""
        if not self.checked or not (how := self._disagreement()):
            return None
        return f"The logged steering disagrees with the pictures: {how}. Use the log as the simulator wrote it."

    def _disagreement(self) -> str | None:
        logged, seen = self.logged_rad, self.seen_rad
        larger = np.maximum(np.abs(logged), np.abs(seen))
        turning = larger > TURNING_RAD
        if turning.sum() >= FEWEST_SAMPLES:
            size = float(logged @ seen) / (float(seen @ seen) + 1e-9)
            related = abs(logged @ seen) > 0.7 * np.linalg.norm(logged) * np.linalg.norm(seen)
            if not logged.any():
                return "it is zero while the car turns"
            if related and size < 0:
                return "left and right are exchanged"
            if related and not SIZE_RANGE[0] < size < SIZE_RANGE[1]:
                return f"with the logged speed, it turns the car {size:.1f} times as much as they show"
        mismatched = np.abs(logged - seen) > np.maximum(TURNING_RAD, MISMATCH_SHARE * larger)
        if mismatched.sum() > max(2, MOST_MISMATCHES * turning.sum()):
            return f"they show another turn at {mismatched.sum()} of the {len(seen)} places checked"
        straighter = np.abs(seen) <= np.median(np.abs(seen))
        if abs(np.median((logged - seen)[straighter])) > MOST_BIAS_RAD:
            return "it pulls to one side"
        in_a_row = np.convolve(mismatched[turning], np.ones(MISMATCHES_IN_A_ROW)) if turning.any() else np.zeros(1)
        if in_a_row.max() == MISMATCHES_IN_A_ROW:
            return f"they show other turns near line {np.array(self.lines)[turning][in_a_row.argmax() - 1]}"
        return None


def _samples(recording: Recording) -> list[_Sample]:
    """Pieces spread evenly along the road."""
    samples = []
    for rows in forward_runs(recording):
        step_m, turn_rad = logged_steps(recording, rows)
        distance_m, heading_rad = np.cumsum([0.0, *step_m]), np.cumsum([0.0, *turn_rad])
        spaced = np.unique(distance_m // STEP_M, return_index=True)[1]
        for start in range(0, len(spaced) - STEPS_PER_SAMPLE, STEPS_PER_SAMPLE):
            chosen = spaced[start : start + STEPS_PER_SAMPLE + 1]
            gaps_m = np.diff(distance_m[chosen])
            if gaps_m.max() < LONGEST_STEP_M:
                samples.append(_Sample(rows[chosen].tolist(), gaps_m, heading_rad[chosen[-1]] - heading_rad[chosen[0]]))
    spread = np.linspace(0, len(samples) - 1, min(SAMPLES, len(samples)))
    return [samples[round(index)] for index in spread]


def check_motion(recording: Recording) -> MotionCheck:
    def track(sample: _Sample) -> list[Floats]:
        frames = [grey(recording.frame(row)) for row in sample.rows]
        return [track_grid(before, after) for before, after in itertools.pairwise(frames)]

    samples = _samples(recording)
    if not samples:
        return MotionCheck([], *np.zeros((3, 0)))
    with ThreadPoolExecutor(usable_cores()) as pool:
        tracks = np.concatenate(list(pool.map(track, samples)))
    step_m = np.array([sample.step_m for sample in samples])
    pitch_rad, _, yaw_rad = camera_turns(tracks, step_m.ravel()).reshape(len(samples), -1, 3).sum(axis=1).T
    seen = np.isfinite(yaw_rad)
    return MotionCheck(
        [recording.lines[sample.rows[0]] for sample in itertools.compress(samples, seen)],
        np.array([sample.logged_rad for sample in samples])[seen],
        yaw_rad[seen],
        np.abs(pitch_rad / step_m.sum(axis=1))[seen],
    )
