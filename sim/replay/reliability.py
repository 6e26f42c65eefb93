"""The one place that decides what a score may claim. A pass needs evidence; without it the answer is "unknown"."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import CAMERA_RIGHT_M, Camera
from data.car import CONSTANT_STEERING_SD
from data.images import Picture
from data.log.motion_check import MotionCheck, check_motion
from data.log.recording import Recording
from data.visual_odometry import grey
from models.pilot.pilot import Command, Pilot, Steer, always_straight, steering_function, with_clock
from sim.lane_position import road_room_m
from sim.replay.closed_loop import Trace
from sim.replay.dead_reckoning import runs_of
from sim.replay.parallax import Parallax
from sim.replay.reproject import redraw
from sim.replay.survey import Leg, survey
from sim.score import Score, times, total

Verdict = Literal["gets round", "leaves the road", "unknown"]
WORST_FIRST: tuple[Verdict, ...] = ("leaves the road", "unknown", "gets round")

# The recording
ROAD_SEEN_FOR_FIGURES, ROAD_SEEN_FOR_A_PASS = 0.5, 0.9  # shares of the rows
MOST_OFF_THE_ROAD = 0.25
ROWS_COMPARED = 30
ROAD_AHEAD = np.s_[75:110, 120:220]  # rows and columns of a frame: 3.5 to 12 m ahead
MISPLACED_PX = 2.0  # the redrawn road is usually within one

# The model's output
FAR_PAST_LOCK, MOST_FAR_PAST_LOCK = 2.0, 0.02
MOST_STEERING_CHANGE = 0.3  # from frame to frame; public models stay under 0.1

# The replay
FEWEST_BENDS_REPLAYED = 3  # a lap of the lake has three
FEWEST_BENDS_HELD_OUT, FEWEST_BENDS_TRAINED = 2, 3
LEAST_JUDGED_SHARE = 0.5
SIDE_ROWS = 60
STEERS_BACK_SHARE = 0.8
STEADY_OFFSET_M = 0.6
# How near the road's edge is too near. A new model must also stay well inside the lake's yellow lines.
NEAR_MISS_M, NEW_MODEL_NEAR_MISS_M = 0.3, 1.6


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    reasons: list[str]  # why, and what to do about it


@dataclass(frozen=True)
class CheckedLog:
    """A recording's forward drives, and how far a replay of them can be trusted."""

    recording: Recording
    legs: list[Leg]
    motion: MotionCheck
    faults: list[str]  # any of these makes every figure untrustworthy
    doubts: list[str]  # these leave the figures, but rule out a pass


def watched(pilot: Pilot, outputs: list[float]) -> Callable[..., Command]:
    """The same pilot, adding each steering to `outputs` as it was before being limited to the lock."""
    steer, ask = steering_function(pilot), with_clock(pilot)
    if steer is always_straight:
        return pilot

    def noted(steering: float) -> float:
        outputs.append(float(steering))
        return steering

    if steer:
        pilot.steer = lambda frame: noted(steer(frame))
        return pilot

    def watched_pilot(frame: Picture, speed_mph: float, time_s: float) -> Command:
        steering, throttle = ask(frame, speed_mph, time_s)
        return Command(noted(steering), throttle)

    return watched_pilot


def output_fault(outputs: Sequence[float]) -> str | None:
    """Why a model's outputs over a drive are not a real steering signal, if they are not."""
    steering = np.array(outputs)
    if len(steering) < 2:
        return None
    if steering.std() < CONSTANT_STEERING_SD:
        return f"It steers the same on every frame ({steering.mean():+.3f}), so it has learnt nothing. Train it again."
    if np.mean(np.abs(steering) > FAR_PAST_LOCK) > MOST_FAR_PAST_LOCK:
        return (
            f"Its output reaches {np.abs(steering).max():.1f}, far past ±1, so it is probably in degrees. "
            "The simulator takes -1 to 1: divide the output by 25."
        )
    if np.abs(np.diff(steering)).mean() > MOST_STEERING_CHANGE:
        return (
            "Its steering swings from side to side on nearly every frame, which a real car cannot follow. "
            "Check the scale of its output: 1 is 25 degrees."
        )
    return None


def unknown_share(legs: Sequence[Leg]) -> float:
    """The share of rows where the road was not seen."""
    return 1 - float(np.concatenate([leg.seen() for leg in legs]).mean()) if legs else 1.0


def _rows_with_sides(legs: Sequence[Leg], about: int) -> list[tuple[Recording, int, Parallax]]:
    """An even sample of the rows that have all three pictures."""
    found = [
        (leg, index, row)
        for leg in legs
        for index, row in enumerate(leg.drive.rows.tolist())
        if all(leg.drive.recording.images[row])
    ]
    return [
        (leg.drive.recording, row, leg.parallax(index)) for leg, index, row in found[:: max(1, len(found) // about)]
    ]


def _side_cameras_line_up(legs: Sequence[Leg]) -> bool:
    """Centre frames are redrawn as each side camera, and compared with what that camera really saw."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    errors_px = []
    for index, (recording, row, parallax) in enumerate(_rows_with_sides(legs, ROWS_COMPARED)):
        camera = 1 + index % 2
        drawn = redraw(recording.frame(row), 0, Camera(CAMERA_RIGHT_M[camera]), parallax=parallax)
        shift = flow.calc(grey(drawn), grey(recording.frame(row, camera)), np.zeros((0, 0), np.float32))
        errors_px.append(np.median(np.abs(shift[ROAD_AHEAD][..., 0])))
    return not errors_px or bool(np.percentile(errors_px, 70) < MISPLACED_PX)


def _driver_is_off_the_road(leg: Leg) -> NDArray[np.bool_]:
    return leg.seen() & (np.abs(leg.body_places()[1]) >= road_room_m(*leg.road.width_at(leg.drive.distance_m)))


def check_log(recording: Recording) -> CheckedLog:
    """Survey a recording, and find what stands between it and a verdict."""
    motion = check_motion(recording)
    legs = survey(recording, motion.hilly)
    if not legs:
        nothing = (
            "There is nothing to replay: that needs a car moving forwards, and images with the time in their names. "
            "Use a recording as the simulator saved it."
        )
        return CheckedLog(recording, legs, motion, [nothing], [])
    faults, doubts = [], []
    if motion.steering_problem:
        faults.append(motion.steering_problem)
    if not motion.checked:
        doubts.append("The logged steering could not be checked against the pictures. Record longer runs.")
    if motion.hilly and np.mean([all(images) for images in recording.images]) < 0.9:
        faults.append(
            "This road has hills, and with one camera their shape is only estimated from the car's path. "
            "That is enough to train on, but not to judge by. Record with all three cameras."
        )
    elif not _side_cameras_line_up(legs):
        faults.append(
            "The side cameras do not show the road where the centre one puts it, so replay cannot draw it. "
            "Check that the log's columns are centre, left, right."
        )
    if (seen := 1 - unknown_share(legs)) < ROAD_SEEN_FOR_A_PASS:
        unclear = f"The lane was not seen on {1 - seen:.0%} of the rows. Record laps that stay on the road."
        (faults if seen < ROAD_SEEN_FOR_FIGURES else doubts).append(unclear)
    if (beside := np.concatenate([_driver_is_off_the_road(leg) for leg in legs]).mean()) > MOST_OFF_THE_ROAD:
        faults.append(f"The recorded car is off the road on {beside:.0%} of the rows. Record laps that stay on it.")
    return CheckedLog(recording, legs, motion, faults, doubts)


def notes(log: CheckedLog) -> list[str]:
    """What helps to read a log's figures, though it changes no verdict."""
    said = []
    if count := sum(len(runs_of(_driver_is_off_the_road(leg))) for leg in log.legs):
        said.append(f"By the same measure, the recorded driver left the road {times(count)}.")
    if 0.01 <= (share := unknown_share(log.legs)) <= 1 - ROAD_SEEN_FOR_A_PASS:
        said.append(f"The lane was not seen on {share:.0%} of the rows, which are not judged.")
    return [] if log.faults else said


def side_response(steer: Steer, legs: Sequence[Leg]) -> Floats:
    """How much more right than on the centre frame a model steers on untouched (left, right) frames: (n, 2).

    A network can learn the redrawing's artefacts; these frames have none.
    """
    chosen = _rows_with_sides(legs, SIDE_ROWS)
    steering = np.array([[steer(recording.frame(row, camera)) for camera in range(3)] for recording, row, _ in chosen])
    return np.asarray(steering[:, 1:] - steering[:, :1]) if chosen else np.zeros((0, 2))


def steers_back(response: Floats) -> float:
    """The share of side frames on which the model turns towards the centre camera's place."""
    return float(np.mean(response * (1, -1) > 0))


def _too_few_bends(log: CheckedLog, replayed: Sequence[Leg], held_out: Sequence[Leg] | None) -> list[str]:
    def bends(legs: Sequence[Leg]) -> int:
        return sum(len(leg.sharp_bends_m()) for leg in legs)

    if held_out is None:
        counts = {"replayed": (bends(replayed), FEWEST_BENDS_REPLAYED)}
    else:
        counts = {
            "held out": (bends(held_out), FEWEST_BENDS_HELD_OUT),
            "trained on": (bends(log.legs) - bends(held_out), FEWEST_BENDS_TRAINED),
        }
    short = [f"{count} {how}, of the {needed} needed" for how, (count, needed) in counts.items() if count < needed]
    return [f"Too few sharp bends to be sure: {'; '.join(short)}. Record at least two whole laps."] if short else []


def _not_followed(traces: Sequence[Trace], score: Score) -> list[str]:
    """Where the virtual car went too far from the recorded one for its view to be drawn."""
    remedy = "Score it on a recording that keeps to the same part of the road as it does."
    if score.judged_km < LEAST_JUDGED_SHARE * score.km:
        return [f"Only {score.judged_km:.2f} of {score.km:.2f} km could be drawn from where it drove. {remedy}"]
    if lost := sum(len(trace.put_back) - len(trace.off_road) for trace in traces):
        return [f"It may have left the road {times(lost)}, where its view could not be drawn truly. {remedy}"]
    return []


def _near_miss(margin_m: float) -> str:
    return f"It stayed on the road, but came within {margin_m:.1f} m of leaving it."


def _unsteady(steer: Steer, traces: Sequence[Trace], score: Score, is_new: bool) -> list[str]:
    """Signs that a model which stayed on the road here may well leave it on another lap."""
    said, closest_m = [], math.inf
    for trace in traces:
        margin_m = road_room_m(*trace.width) - np.abs(trace.right_m)
        needed_m = np.where(is_new & (trace.width[1] == 1), NEW_MODEL_NEAR_MISS_M, NEAR_MISS_M)
        closest_m = min(closest_m, margin_m[trace.judged & (margin_m < needed_m)].min(initial=math.inf))
    if closest_m < math.inf:
        said.append(_near_miss(closest_m))
    if is_new and score.mean_offset_m > STEADY_OFFSET_M:
        said.append(f"It was {score.mean_offset_m:.1f} m from its line on average.")
    response = side_response(steer, [trace.leg for trace in traces])
    if len(response) and steers_back(response) < STEERS_BACK_SHARE:
        said.append(f"It steers back on only {steers_back(response):.0%} of the side cameras' frames.")
    return [" ".join([*said, "Train it for longer, or on more laps."])] if said else []


def judge(
    log: CheckedLog,
    steer: Steer,
    traces: Sequence[Trace],
    outputs: Sequence[float],
    held_out: Sequence[Leg] | None = None,
) -> Judgement:
    """What a model's replays of one log show. `held_out` is the part that it did not train on, if it trained there."""
    if log.faults:
        return Judgement("unknown", log.faults)
    not_steering = list(filter(None, [output_fault(outputs)]))
    score = total(trace.score for trace in traces)
    if score.off_road:
        remedy = "The report shows where; train for longer, or on more laps."
        return Judgement("leaves the road", not_steering or [f"It left the road {times(score.off_road)}. {remedy}"])
    doubts = not_steering + log.doubts + _too_few_bends(log, [trace.leg for trace in traces], held_out)
    if doubts := doubts + _not_followed(traces, score) or _unsteady(steer, traces, score, held_out is not None):
        return Judgement("unknown", doubts)
    return Judgement("gets round", [f"It stayed on the road in replay: {score}."])


def judge_laps(score: Score, laps: float, least_margin_m: float, faults: Sequence[str]) -> Judgement:
    """What a drive on a built-in track shows. `faults` are the model's own, such as stalling."""
    if score.off_road:
        return Judgement("leaves the road", [f"It left the road {times(score.off_road)}."])
    doubts = [*faults, *["It drove less than a lap."] * (laps < 1)]
    if doubts := doubts or [_near_miss(least_margin_m)] * (least_margin_m < NEAR_MISS_M):
        return Judgement("unknown", doubts)
    return Judgement("gets round", [])


def overall(judgements: Mapping[str, Judgement]) -> Judgement:
    """The verdict on several logs, given by name. A pass needs a pass on every one."""
    if len(judgements) == 1:
        return next(iter(judgements.values()))
    ranked = sorted(judgements.items(), key=lambda named: WORST_FIRST.index(named[1].verdict))
    reasons = [f"{name} ({each.verdict}): {reason}" for name, each in ranked for reason in each.reasons]
    return Judgement(ranked[0][1].verdict, reasons)
