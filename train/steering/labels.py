"""The rows to learn from, each with the place that the car should head for, split by stretches of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.car import CAMERA_AHEAD_OF_PIVOT_M, Pose, pursue
from data.log.odometry import reversing
from data.log.recording import Recording
from sim.lane_position import MIRRORED_KEEP, Keep, lane_room_m, line_m
from sim.replay.dead_reckoning import runs_of
from sim.replay.reliability import CheckedLog
from sim.replay.survey import Leg

# Looking further steers more calmly, and more as people do, but cuts bends; so it goes by the room in the lane.
LANE_ROOMS_M, LOOK_AHEADS_M = (1.3, 2.5), (4.6, 7.0)  # the jungle's and the lake's; from the camera
FURTHEST_CORRECTED_M = 2.0  # a car further from its line heads back no more steeply, so it changes lanes calmly
MOSTLY_SEEN = 0.5
HELD_OUT_BLOCK_M = 45.0
MOST_HELD_OUT_BLOCKS = 16
MOST_BENDS_HELD_OUT = 0.4
GOLDEN_RATIO = (1 + math.sqrt(5)) / 2
GUARD_ROWS = 3  # neighbours of held-out rows are near copies of them, so nobody gets these


class Target(NamedTuple):
    """A line to keep to, from the recorded centre camera. Positive is to the right."""

    line_m: float  # beside the camera
    aim_m: tuple[float, float]  # right and ahead: a point further along it

    def steering_from(self, right_m: float, yaw_rad: float) -> float:
        """For a car moved and turned from the recorded one, by pure pursuit."""
        right_m = min(max(right_m, self.line_m - FURTHEST_CORRECTED_M), self.line_m + FURTHEST_CORRECTED_M)
        return pursue(*Pose().moved(right_m, 0.0, -yaw_rad).sees(self.aim_m[1], -self.aim_m[0]))


class Example(NamedTuple):
    """One row of a recording."""

    recording: Recording
    row: int
    step_m: float  # how much road the row stands for
    heading_rad: float  # to the right of the recorded car's: that of a car on the line, which lags the road's in a bend
    target: Target
    mirrored_target: Target  # the line that becomes the kept one when the picture is mirrored
    parallax: NDArray[np.float16] | None = None  # None on flat ground


@dataclass(frozen=True)
class Split:
    training: list[Example]
    validation: list[Example]
    held_out: list[Leg]  # the validation rows that can be replayed


def _targets(leg: Leg, keep: Keep) -> list[Target]:
    road, (along_m, right_m) = leg.road, leg.camera_places()
    kept_m = line_m(keep, road.half_width_m, road.lanes) * road.seen
    look_ahead_m = np.interp(lane_room_m(*road.width_at(along_m)), LANE_ROOMS_M, LOOK_AHEADS_M)
    aim_along_m = road.further(along_m, look_ahead_m, kept_m)
    aims = road.point(aim_along_m, road.at(aim_along_m, kept_m))
    local = (aims - leg.cameras) * np.exp(-1j * leg.drive.heading_rad)  # ahead + i * left
    columns = np.column_stack([road.at(along_m, kept_m) - right_m, -local.imag, local.real])
    return [Target(beside_m, (aim_right_m, aim_ahead_m)) for beside_m, aim_right_m, aim_ahead_m in columns.tolist()]


def _leg_examples(leg: Leg, keep: Keep) -> list[Example]:
    drive, road = leg.drive, leg.road
    heading_rad = drive.heading_rad - road.at(leg.camera_places()[0] - CAMERA_AHEAD_OF_PIVOT_M, road.heading_rad)
    heading_rad = np.angle(np.exp(1j * heading_rad))
    columns = (column.tolist() for column in (drive.rows, np.gradient(drive.distance_m), heading_rad))
    parallaxes = [None] * len(leg) if leg.parallaxes is None else leg.parallaxes
    rows = zip(*columns, _targets(leg, keep), _targets(leg, MIRRORED_KEEP[keep]), parallaxes, strict=True)
    return [Example(drive.recording, *row) for row in rows]


def _examples(recording: Recording, legs: list[Leg], keep: Keep, every_row: bool) -> list[Example]:
    """A row outside the legs has no known path, so it is taken to hold its logged steering."""
    found = [example for leg in legs for example in _leg_examples(leg, keep)]
    seen = np.concatenate([leg.seen() for leg in legs]) if legs else np.zeros(0, bool)
    if not every_row and seen.sum() > MOSTLY_SEEN * len(seen):
        found = list(compress(found, seen))  # elsewhere the driver was off the road, which is nothing to learn
    examples = {example.row: example for example in found}
    alone = [stretch[0] for stretch in recording.stretches if len(stretch) == 1]
    rest = np.flatnonzero(~reversing(recording)).tolist() if every_row or not legs else alone
    for row in rest:
        if row not in examples:
            aim = Pose().driven(LOOK_AHEADS_M[1] + CAMERA_AHEAD_OF_PIVOT_M, recording.steering[row])
            target = Target(0.0, Pose().sees(*aim.moved(0.0, -CAMERA_AHEAD_OF_PIVOT_M)[:2]))
            examples[row] = Example(recording, row, 1.0, 0.0, target, target)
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


def _split_one(recording: Recording, legs: list[Leg], keep: Keep, share: float, every_row: bool) -> Split:
    examples = _examples(recording, legs, keep, every_row)
    if not examples:
        return Split([], [], [])
    rows = np.array([example.row for example in examples])
    road_m = np.cumsum([example.step_m for example in examples])
    bend_rows = [row for leg in legs for row in np.interp(leg.sharp_bends_m(), leg.drive.distance_m, leg.drive.rows)]
    held = _held_out(road_m, np.interp(bend_rows, rows, road_m), share)
    guard = min(GUARD_ROWS, len(examples) // 50)
    near = np.convolve(held, np.ones(2 * guard + 1), "same") > 0
    held_out = [
        leg.part(run)
        for leg in legs
        for run in runs_of(np.isin(leg.drive.rows, rows[held]))
        if run.stop - run.start > 2
    ]
    return Split(list(compress(examples, ~near)), list(compress(examples, held)), held_out)


def split(logs: Sequence[CheckedLog], keep: Keep, share: float, every_row: bool) -> Split:
    """Each log holds out its own share. `every_row` keeps standstill too, as the classic recipes do."""
    parts = [_split_one(log.recording, log.legs, keep, share, every_row) for log in logs]
    return Split(
        [example for part in parts for example in part.training],
        [example for part in parts for example in part.validation],
        [leg for part in parts for leg in part.held_out],
    )
