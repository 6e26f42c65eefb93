"""The rows to learn from, each with the place that the car should head for, split by stretches of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.car import HALF_TRACK_M, Pose, pursue
from data.recording import Recording
from sim.route import Leg, MiddleLine, reversing

# Looking further steers more calmly, and more as people do, but cuts bends; so it goes by the room in the lane.
LOOK_AHEAD_PER_ROOM = 3.8
LOOK_AHEAD_RANGE_M = (4.5, 9.4)
# The camera rides ahead of the rear axle, which damps a swerve by itself, so heading needs less than pursuit's weight.
HEADING_WEIGHT = 0.7
ROWS_PER_HELD_OUT_BLOCK = 80
MOST_HELD_OUT_BLOCKS = 12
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


def _held_out(count: int, share: float) -> NDArray[np.bool_]:
    """Evenly spread blocks. They do not depend on the seed, so runs can be compared."""
    blocks = min(max(round(count * share / ROWS_PER_HELD_OUT_BLOCK), 1), MOST_HELD_OUT_BLOCKS)
    size = math.ceil(count * share / blocks)
    held = np.zeros(count, bool)
    for block in range(blocks):
        start = round((block + 0.7) * count / blocks - size * 0.7)
        held[start : start + size] = True
    return held


def split(recordings: Sequence[Recording], legs: Sequence[Leg], share: float, every_row: bool) -> Split:
    """`every_row` keeps standstill too, as the classic recipes do."""
    examples = [
        example
        for recording in recordings
        for example in _examples(recording, [leg for leg in legs if leg.recording is recording], every_row)
    ]
    held = _held_out(len(examples), share)
    guard = min(GUARD_ROWS, len(examples) // 50)
    near = np.convolve(held, np.ones(2 * guard + 1), "same") > 0
    validation = [example for example, chosen in zip(examples, held, strict=True) if chosen]
    rows = {(id(example.recording), example.row) for example in validation}
    held_out = []
    for leg in legs:
        inside = [(id(leg.recording), row) in rows for row in leg.rows.tolist()]
        edges = np.flatnonzero(np.diff(inside, prepend=False, append=False)).reshape(-1, 2)
        held_out += [leg.part(slice(start, stop)) for start, stop in edges if stop - start > 2]
    return Split([example for example, taken in zip(examples, near, strict=True) if not taken], validation, held_out)
