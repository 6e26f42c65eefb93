"""What recordings hold, and what to record next."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from data.camera import Floats
from data.car import METRES_PER_SECOND_PER_MPH
from data.recording import Recording

LAKE_LAP_KM = 1.137
ENOUGH_LAPS = 3
KEY_STEP = 0.05  # what a steering key adds in each physics step
SHARP_STEERING = 0.25
STANDING_MPH = 1.0
SHORT_STRETCH_S = 2.0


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
    sharp_share: float
    standing_share: float
    side_share: float
    untimed_share: float
    short_share: float  # in stretches too short to show where the car went next
    device: str

    def facts(self) -> list[tuple[str, str]]:
        timed = self.untimed_share < 1
        return [
            ("Rows", f"{self.rows:,} good, {self.left_out:,} left out"),
            (
                "Distance",
                f"{self.km:.2f} km in {self.minutes:.1f} min" if timed else "unknown: the names carry no time",
            ),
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
        sharp_share=float(np.mean(np.abs(steering) > SHARP_STEERING)),
        standing_share=float(np.mean(speed_mph < STANDING_MPH)),
        side_share=float(np.mean([None not in images for recording in recordings for images in recording.images])),
        untimed_share=float(np.isnan(np.concatenate([recording.time_s for recording in recordings])).mean()),
        short_share=short / len(steering),
        device=" and ".join(sorted({_device(recording) for recording in recordings})),
    )


def _device(recording: Recording) -> str:
    """Keys move the steering in whole steps; a mouse lands on one only by chance. Full lock tells nothing."""
    if recording.source.is_dir() or recording.source.match("run_????_??_??_*"):
        return "a model"
    steps = recording.steering[(recording.steering != 0) & (np.abs(recording.steering) < 1)] / KEY_STEP
    if not len(steps):
        return "unknown"
    return "keyboard" if np.mean(np.abs(steps - steps.round()) < 1e-3) > 0.25 else "mouse or joystick"


def advice(recordings: Sequence[Recording]) -> list[str]:
    """What to record next, most useful first. There is always at least one sentence."""
    held = summarise(recordings)
    more, fewer = ("left", "right") if held.left_share > held.right_share else ("right", "left")
    checks = [
        (
            held.untimed_share < 0.5 and held.km < 0.9 * ENOUGH_LAPS * LAKE_LAP_KM,
            f"Record more: this is {held.km:.1f} km, and {ENOUGH_LAPS} laps of the lake are "
            f"{ENOUGH_LAPS * LAKE_LAP_KM:.1f} km.",
        ),
        (
            held.untimed_share >= 0.5,
            "Add a recording as the simulator saved it: with no times in the names, the car's path is unknown.",
        ),
        (
            max(held.left_share, held.right_share) > 2 * min(held.left_share, held.right_share),
            f"Record a lap the other way round: {more} turns outnumber {fewer} turns by more than two to one.",
        ),
        (
            "keyboard" in held.device or held.zero_share > 0.7,
            f"Steer with the mouse for smoother labels: {held.zero_share:.0%} of the steering is exactly zero.",
        ),
        (held.sharp_share < 0.02, "Record the sharp bends a few more times: under 2% of the rows steer hard."),
        (held.side_share < 0.5, "Record with all three cameras: the side views teach the way back to the middle."),
        (held.short_share > 0.3, f"Record longer runs: {held.short_share:.0%} of the rows are in very short clips."),
        (
            held.standing_share > 0.15,
            f"Start recording once moving: the car stands in {held.standing_share:.0%} of rows.",
        ),
    ]
    wanted = [sentence for applies, sentence in checks if applies]
    return wanted or ["Nothing is lacking. Train on this, then record again wherever the score shows a departure."]
