"""The one place that decides what a score may claim. A pass needs evidence; without it the answer is "unknown"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import CAMERA_RIGHT_M, Camera
from data.car import CONSTANT_STEERING_SD
from data.images import Picture
from data.log.motion_check import MotionCheck, check_motion
from data.log.recording import Recording
from models.pilot.pilot import Steer, always_straight
from sim.replay.closed_loop import Trace
from sim.replay.dead_reckoning import Leg, count_bends, rows_with_sides
from sim.replay.reproject import redraw
from sim.score import Score, total

Verdict = Literal["gets round", "leaves the road", "unknown"]

# The recording
LANE_SEEN_FOR_FIGURES, LANE_SEEN_FOR_A_PASS = 0.5, 0.9  # shares of the rows
FURTHEST_REDRAWN_M = 2.5  # from the recorded car to the lane's middle
MOST_OUT_OF_REACH = 0.25
ROWS_COMPARED = 30
ROAD_AHEAD = np.s_[75:110, 120:220]  # rows and columns of a frame: 3.5 to 12 m ahead
MISPLACED_PX = 2.0  # on the flat lake, the redrawn road is within about one

# The model's output
FAR_PAST_LOCK, MOST_FAR_PAST_LOCK = 2.0, 0.02
MOST_STEERING_CHANGE = 0.3  # from frame to frame; public models stay under 0.1

# The replay
FEWEST_BENDS_REPLAYED = 3  # a lap of the lake has three
FEWEST_BENDS_HELD_OUT, FEWEST_BENDS_TRAINED = 2, 3
SIDE_ROWS = 60
STEERS_BACK_SHARE = 0.8
STEADY_OFFSET_M = 0.6
NEAR_MISS_SHARE = 0.75  # of the way to the lane's edge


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


class WatchedSteering:
    """Steers as the given function does, and keeps its outputs as they were before being limited to the lock."""

    def __init__(self, steer: Steer) -> None:
        self._steer = steer
        self.outputs: list[float] = []

    def __call__(self, frame: Picture) -> float:
        self.outputs.append(float(self._steer(frame)))
        return self.outputs[-1]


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
    """The share of rows where the recorded path stands in for the lane's middle."""
    return 1 - float(np.concatenate([leg.known for leg in legs]).mean()) if legs else 1.0


def _side_cameras_line_up(legs: Sequence[Leg]) -> bool:
    """Centre frames are redrawn as each side camera, and compared with what that camera really saw."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
    errors_px = []
    for index, (recording, row) in enumerate(rows_with_sides(legs, ROWS_COMPARED)):
        camera = 1 + index % 2
        views = redraw(recording.frame(row), 0, Camera(CAMERA_RIGHT_M[camera])), recording.frame(row, camera)
        drawn, seen = (cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) for view in views)
        shift = flow.calc(drawn, seen, np.zeros((0, 0), np.float32))
        errors_px.append(np.median(np.abs(shift[ROAD_AHEAD][..., 0])))
    return not errors_px or bool(np.percentile(errors_px, 70) < MISPLACED_PX)


def check_log(recording: Recording, legs: list[Leg]) -> CheckedLog:
    """`legs` are the recording's own, with their lane."""
    motion = check_motion(recording)
    if not legs:
        nothing = (
            "There is nothing to replay: that needs a car moving forwards, and images with the time in their names. "
            "Use a recording as the simulator saved it."
        )
        return CheckedLog(recording, legs, motion, [nothing], [])
    faults, doubts = [], []
    lane_seen = 1 - unknown_share(legs)
    if motion.steering_problem:
        faults.append(motion.steering_problem)
    if not motion.checked:
        doubts.append("The logged steering could not be checked against the pictures. Record longer runs.")
    if motion.hilly:
        faults.append("This road has hills, which replay cannot draw. Try the model in the simulator.")
    elif not _side_cameras_line_up(legs):
        faults.append(
            "The side cameras do not show the road where the centre one puts it, so replay cannot draw it. "
            "Check that the log's columns are centre, left, right."
        )
    if lane_seen < LANE_SEEN_FOR_A_PASS:
        unclear = f"The lane was not seen on {1 - lane_seen:.0%} of the rows. Record laps that stay on the road."
        (faults if lane_seen < LANE_SEEN_FOR_FIGURES else doubts).append(unclear)
    out_of_reach = np.mean(np.abs(np.concatenate([leg.middle_m for leg in legs])) > FURTHEST_REDRAWN_M)
    if out_of_reach > MOST_OUT_OF_REACH:
        faults.append(
            f"On {out_of_reach:.0%} of the rows the recorded car is too far from the lane's middle for replay to "
            "draw the view from there. Record laps nearer the middle."
        )
    return CheckedLog(recording, legs, motion, faults, doubts)


def notes(log: CheckedLog) -> list[str]:
    """What helps to read a log's figures, though it changes no verdict."""
    said = []
    over_the_edge = [np.abs(leg.middle_m) >= leg.room_m for leg in log.legs]
    if departures := sum(int(np.sum(over[1:] & ~over[:-1])) for over in over_the_edge):
        said.append(f"Departures of the recorded driver, by the same measure: {departures}.")
    if 0 < (share := unknown_share(log.legs)) <= 1 - LANE_SEEN_FOR_A_PASS:
        said.append(
            f"The lane was unclear on {max(share, 0.01):.0%} of the rows; offsets there are from the recorded path."
        )
    return [] if log.faults else said


def side_response(steer: Steer, legs: Sequence[Leg]) -> Floats:
    """How much more right than on the centre frame a model steers on untouched (left, right) frames: (n, 2).

    A network can learn the redrawing's artefacts; these frames have none.
    """
    chosen = rows_with_sides(legs, SIDE_ROWS)
    steering = np.array([[steer(recording.frame(row, camera)) for camera in range(3)] for recording, row in chosen])
    return np.asarray(steering[:, 1:] - steering[:, :1]) if chosen else np.zeros((0, 2))


def steers_back(response: Floats) -> float:
    """The share of side frames on which the model turns towards the centre camera's place."""
    return float(np.mean(response * (1, -1) > 0))


def _too_few_bends(log: CheckedLog, replayed: Sequence[Leg], held_out: Sequence[Leg] | None) -> list[str]:
    if held_out is None:
        counts = {"replayed": (count_bends(replayed), FEWEST_BENDS_REPLAYED)}
    else:
        held = count_bends(held_out)
        counts = {
            "held out": (held, FEWEST_BENDS_HELD_OUT),
            "trained on": (count_bends(log.legs) - held, FEWEST_BENDS_TRAINED),
        }
    short = [f"{count} {how}, of the {needed} needed" for how, (count, needed) in counts.items() if count < needed]
    return [f"Too few sharp bends to be sure: {'; '.join(short)}. Record at least two whole laps."] if short else []


def _unsteady(steer: Steer, traces: Sequence[Trace], score: Score) -> list[str]:
    """Signs that a model which did not depart here may well do so on another lap."""
    said = []
    if score.mean_offset_m > STEADY_OFFSET_M:
        said.append(f"It stayed in the lane, but {score.mean_offset_m:.1f} m from the middle on average.")
    if any((np.abs(trace.offset_m) > NEAR_MISS_SHARE * trace.leg.room_m).any() for trace in traces):
        said.append(f"It came close to the edge, {score.max_offset_m:.1f} m from the middle.")
    response = side_response(steer, [trace.leg for trace in traces])
    if len(response) and steers_back(response) < STEERS_BACK_SHARE:
        said.append(f"It steers back to the middle on only {steers_back(response):.0%} of the side cameras' frames.")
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
    not_steering = [] if steer is always_straight else list(filter(None, [output_fault(outputs)]))
    if seen_leaving := sum(int(trace.leg.known[trace.departures].sum()) for trace in traces):
        times = "once" if seen_leaving == 1 else f"{seen_leaving} times"
        remedy = f"It left the lane {times} in replay. The report shows where; train for longer, or on more laps."
        return Judgement("leaves the road", not_steering or [remedy])
    score = total(trace.score for trace in traces)
    doubts = not_steering + log.doubts + _too_few_bends(log, [trace.leg for trace in traces], held_out)
    if score.departures:
        doubts.append("It strayed from the recorded path where the lane was not seen. Record that place again.")
    if doubts := doubts or _unsteady(steer, traces, score):
        return Judgement("unknown", doubts)
    return Judgement("gets round", [f"It kept its lane in replay: {score}."])


def overall(judgements: Mapping[str, Judgement]) -> Judgement:
    """The verdict on several logs, given by name. A pass needs a pass on every one."""
    if len(judgements) == 1:
        return next(iter(judgements.values()))
    worst_first: tuple[Verdict, ...] = ("leaves the road", "unknown", "gets round")
    ranked = sorted(judgements.items(), key=lambda named: worst_first.index(named[1].verdict))
    reasons = [f"{name} ({each.verdict}): {reason}" for name, each in ranked for reason in each.reasons]
    return Judgement(ranked[0][1].verdict, reasons)
