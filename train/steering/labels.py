"""The rows to learn from, each with the place that the car should head for, split by stretches of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import HALF_TRACK_M, Pose, pursue
from data.log.odometry import reversing
from data.log.recording import Recording
from sim.replay.dead_reckoning import Leg, MiddleLine, runs_of, sharp_bends_m

# Looking further steers more calmly, and more as people do, but cuts bends; so it goes by the room in the lane.
LOOK_AHEAD_PER_ROOM = 3.8
LOOK_AHEAD_RANGE_M = (4.5, 9.4)
# The camera rides ahead of the rear axle, which damps a swerve by itself, so heading needs less than pursuit's weight.
HEADING_WEIGHT = 0.7
HELD_OUT_BLOCK_M = 45.0
MOST_HELD_OUT_BLOCKS = 16
MOST_BENDS_HELD_OUT = 0.4
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
GUARD_ROWS = 3  # neighbours of held-out rows are near copies of them, so nobody gets these


class Example(NamedTuple):
    """One row. The lane is described from the centre camera, positive to the right."""

    recording: Recording
    row: int
    step_m: float  # how much road the row stands for
    middle_m: float
    heading_rad: float
    aim_m: tuple[float, float]  # right and ahead: a point further along the lane's middle

    def steering_from(self, right_m: float, yaw_rad: float) -> float:
        """By pure pursuit, which also smooths a keyboard's jabs away."""
        yaw_rad = self.heading_rad + HEADING_WEIGHT * (yaw_rad - self.heading_rad)
        return pursue(*Pose().moved(right_m, 0.0, -yaw_rad).sees(self.aim_m[1], -self.aim_m[0]))


@dataclass(frozen=True)
class Split:
    training: list[Example]
    validation: list[Example]
    held_out: list[Leg]  # the validation rows that can be replayed


def _leg_examples(leg: Leg) -> list[Example]:
    line, along_m = MiddleLine(leg), leg.distance_m
    heading_rad = leg.poses[:, 2] - line.heading_rad(along_m)
    room_m = np.median(leg.width_m) / 2 - HALF_TRACK_M
    aims = line.point(along_m + np.clip(LOOK_AHEAD_PER_ROOM * room_m, *LOOK_AHEAD_RANGE_M))
    aims_m = [Pose(*pose).sees(aim.real, aim.imag) for pose, aim in zip(leg.poses.tolist(), aims.tolist(), strict=True)]
    columns = (column.tolist() for column in (leg.rows, np.gradient(along_m), leg.middle_m, heading_rad))
    return [Example(leg.recording, *row) for row in zip(*columns, aims_m, strict=True)]


def _examples(recording: Recording, legs: list[Leg], every_row: bool) -> list[Example]:
    """A row outside the legs has no known path, so it is taken to hold its logged steering."""
    examples = {example.row: example for leg in legs for example in _leg_examples(leg)}
    alone = [stretch[0] for stretch in recording.stretches if len(stretch) == 1]
    rest = np.flatnonzero(~reversing(recording)).tolist() if every_row or not legs else alone
    for row in rest:
        if row not in examples:
            aim = Pose().driven(LOOK_AHEAD_RANGE_M[1], recording.steering[row])
            examples[row] = Example(recording, row, 1.0, 0.0, 0.0, Pose().sees(aim.x_m, aim.y_m))
    return [examples[row] for row in sorted(examples)]


def _held_out(road_m: Floats, bends_m: Floats, share: float) -> NDArray[np.bool_]:
    """Blocks of road, some of them on sharp bends. They do not depend on the seed, so runs can be compared."""
    blocks = min(max(round(road_m[-1] * share / HELD_OUT_BLOCK_M), 1), MOST_HELD_OUT_BLOCKS)
    block_m = road_m[-1] * share / blocks
    # Even spacing could hold out the same place on every lap. Steps of the golden ratio never repeat.
    places_m = (np.arange(1, 100 * blocks) * GOLDEN_RATIO % 1) * (road_m[-1] - block_m) + block_m / 2
    wanted_bends = min(int(len(bends_m) * MOST_BENDS_HELD_OUT), blocks // 2 + 1)
    middles_m: list[float] = []
    for place_m in places_m:
        nearest_m = bends_m[np.abs(bends_m - place_m).argmin()] if len(bends_m) else math.inf
        if len(middles_m) < wanted_bends:
            place_m = nearest_m
        elif abs(nearest_m - place_m) < block_m / 2 and len(bends_m) <= blocks / MOST_BENDS_HELD_OUT:
            continue  # the other bends are needed for training
        if len(middles_m) < blocks and all(abs(place_m - other_m) > block_m for other_m in middles_m):
            middles_m.append(place_m)
    return np.asarray((np.abs(road_m[:, None] - middles_m) <= block_m / 2).any(axis=1))


def _split_one(recording: Recording, legs: list[Leg], share: float, every_row: bool) -> Split:
    examples = _examples(recording, legs, every_row)
    if not examples:
        return Split([], [], [])
    rows = np.array([example.row for example in examples])
    road_m = np.cumsum([example.step_m for example in examples])
    bend_rows = [row for leg in legs for row in np.interp(sharp_bends_m(leg), leg.distance_m, leg.rows)]
    held = _held_out(road_m, np.interp(bend_rows, rows, road_m), share)
    guard = min(GUARD_ROWS, len(examples) // 50)
    near = np.convolve(held, np.ones(2 * guard + 1), "same") > 0
    held_out = [
        leg.part(run) for leg in legs for run in runs_of(np.isin(leg.rows, rows[held])) if run.stop - run.start > 2
    ]
    return Split(list(compress(examples, ~near)), list(compress(examples, held)), held_out)


def split(recordings: Sequence[Recording], legs: Sequence[Leg], share: float, every_row: bool) -> Split:
    """Each recording holds out its own share. `every_row` keeps standstill too, as the classic recipes do."""
    parts = [
        _split_one(recording, [leg for leg in legs if leg.recording is recording], share, every_row)
        for recording in recordings
    ]
    return Split(
        [example for part in parts for example in part.training],
        [example for part in parts for example in part.validation],
        [leg for part in parts for leg in part.held_out],
    )
