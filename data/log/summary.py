"""What recordings hold, and what to record next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data.arrays import Floats
from data.car import METRES_PER_SECOND_PER_MPH
from data.log.find_logs import RUN_TABLE
from data.log.motion_check import MotionCheck
from data.log.read import notes
from data.log.recording import Recording

LAKE_LAP_KM = 1.137
ENOUGH_LAPS = 2
KEY_RAMP = 0.04  # a held key changes the steering by more than this from row to row
FEWEST_STEERED_ROWS = 10
SHORT_STRETCH_S = 2.0
NOTHING_LACKING = "Nothing is lacking. Train on this, then record again wherever the score shows a departure."


@dataclass(frozen=True)
class Summary:
    """Shares run from 0 to 1 and are of all rows."""

    rows: int
    left_out: int
    stretches: int
    minutes: float
    km: float
    mean_speed_mph: float
    zero_share: float
    left_share: float
    right_share: float
    side_share: float
    untimed_share: float
    short_share: float  # in stretches too short to show where the car went next
    device: str

    def facts(self) -> list[tuple[str, str]]:
        timed = self.untimed_share < 1
        distance = f"{self.km:.2f} km in {self.minutes:.1f} min" if timed else "unknown: the names carry no time"
        return [
            ("Rows", f"{self.rows:,} good, {self.left_out:,} left out"),
            ("Distance", distance),
            ("Stretches", f"{self.stretches:,}" if timed else "none: each row stands alone"),
            ("Mean speed", f"{self.mean_speed_mph:.1f} mph"),
            ("Zero steering", f"{self.zero_share:.0%}"),
            ("Balance", f"{self.left_share:.0%} left, {self.right_share:.0%} right"),
            ("Steered by", self.device),
            ("Side images", f"{self.side_share:.0%} of rows"),
        ]


def step_s(recording: Recording) -> Floats:
    """For each row, the time since the row before it in its stretch."""
    steps = np.diff(recording.time_s, prepend=0.0)
    steps[[stretch.start for stretch in recording.stretches]] = 0.0
    return steps


def summarise(recordings: Sequence[Recording]) -> Summary:
    steering = np.concatenate([recording.steering for recording in recordings])
    speed_mph = np.concatenate([recording.speed_mph for recording in recordings])
    steps_s = np.concatenate([step_s(recording) for recording in recordings])
    devices = {_device(recording) for recording in recordings}
    short = sum(
        len(stretch)
        for recording in recordings
        for stretch in recording.stretches
        if recording.time_s[stretch[-1]] - recording.time_s[stretch[0]] < SHORT_STRETCH_S
    )
    return Summary(
        rows=len(steering),
        left_out=sum(len(recording.problems) for recording in recordings),
        stretches=sum(len(recording.stretches) for recording in recordings),
        minutes=float(steps_s.sum()) / 60,
        km=float(steps_s @ speed_mph) * METRES_PER_SECOND_PER_MPH / 1000,
        mean_speed_mph=float(speed_mph.mean()),
        zero_share=float(np.mean(steering == 0)),
        left_share=float(np.mean(steering < 0)),
        right_share=float(np.mean(steering > 0)),
        side_share=float(np.mean([None not in images for recording in recordings for images in recording.images])),
        untimed_share=float(np.isnan(np.concatenate([recording.time_s for recording in recordings])).mean()),
        short_share=short / len(steering),
        device=devices.pop() if len(devices) == 1 else "unknown",
    )


def _device(recording: Recording) -> str:
    """Keyboard steering changes in large steps and returns to zero. Mouse steering changes in small steps."""
    if recording.source.is_dir() or recording.source.match(RUN_TABLE):
        return "unknown"  # a model drove
    steering = recording.steering
    partly = (steering != 0) & (np.abs(steering) < 1)  # full lock tells nothing
    changes = np.abs(np.diff(steering))[partly[1:] | partly[:-1]]
    if len(changes) < FEWEST_STEERED_ROWS:
        return "unknown"
    if np.mean(changes < KEY_RAMP) > 0.3:
        return "mouse"
    return "keyboard" if np.mean(steering == 0) > 0.1 else "unknown"


def problems(recording: Recording, motion: MotionCheck) -> list[str]:
    """What is wrong with a recording: one sentence for each cause."""
    return [*filter(None, [motion.steering_problem]), *(f"{note[0].upper()}{note[1:]}." for note in notes(recording))]


def advice(recordings: Sequence[Recording], motions: Sequence[MotionCheck]) -> list[str]:
    """What to record next, most useful first. There is always at least one sentence."""
    if any(motion.steering_problem for motion in motions):
        return ["The logged steering disagrees with the pictures. Find the original log, or record again."]
    held = summarise(recordings)
    checks = [
        (
            held.untimed_share < 0.5 and held.km < 0.95 * ENOUGH_LAPS * LAKE_LAP_KM,
            f"Record more: this is {held.km:.1f} km, and {ENOUGH_LAPS} laps of the lake are "
            f"{ENOUGH_LAPS * LAKE_LAP_KM:.1f} km.",
        ),
        (
            held.untimed_share >= 0.5,
            "Add a recording as the simulator saved it: with no times in the names, the car's path is unknown.",
        ),
        (
            all(motion.checked and not motion.has_sharp_turns for motion in motions),
            "Record whole laps: this shows no sharp bend.",
        ),
        (held.side_share < 0.5, "Record with all three cameras: the side views teach the way back to the middle."),
        (held.short_share > 0.3, f"Record longer runs: {held.short_share:.0%} of the rows are in very short clips."),
    ]
    wanted = [sentence for applies, sentence in checks if applies]
    return wanted or [NOTHING_LACKING]
