"""The work of `python -m data`: what some recordings hold, what is wrong with them, and what to record next.

It is here because it needs the lane network, to say which lane the driver kept.
"""

from collections.abc import Sequence
from dataclasses import fields
from functools import cached_property
from typing import TYPE_CHECKING

from data.log.export import export
from data.log.motion_check import check_motion
from data.log.read import log_files, read_recording, read_recordings
from data.log.recording import Recording
from data.log.report import recordings_report
from data.log.summary import advice, problems, summarise
from data.settings import PROBLEMS_SHOWN, DataSettings
from lapwise.common.file_kinds import Kind
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from lapwise.common.settings import PathLike
from sim.lane_position import DESCRIPTIONS, DRIVER_KEPT
from sim.replay.survey import drivers_line

if TYPE_CHECKING:
    from lapwise.common.report.page import Report


class Description:
    """`rows`, `km`, `steered_by`, `keep`, `problems` and `advice` are as in the JSON."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._recordings, self._whole = recordings, summarise(recordings)
        self._motions = [check_motion(recording) for recording in recordings]
        self.rows, self.km, self.steered_by = self._whole.rows, round(self._whole.km, 3), self._whole.device
        self.keep = drivers_line(recordings)  # None on a road of one lane
        self.advice = advice(recordings, self._motions)
        self.problems = [
            f"{recording.source}: {problem}" if len(recordings) > 1 else problem
            for recording, motion in zip(recordings, self._motions, strict=True)
            for problem in problems(recording, motion)
        ]

    def as_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("rows", "km", "steered_by", "keep", "problems", "advice")}

    def report(self) -> "Report":
        return recordings_report(self._recordings, self.problems, self.advice)

    def _line_kept(self) -> list[str]:
        if not self.keep:
            return []
        return [f"{DRIVER_KEPT[self.keep]} `train` will aim for {DESCRIPTIONS[self.keep]}; --keep chooses.", ""]

    def as_text(self, all_problems: bool = False) -> str:
        lines = []
        for recording, motion in zip(self._recordings, self._motions, strict=True):
            shown = recording.problems if all_problems else recording.problems[:PROBLEMS_SHOWN]
            rows = summarise([recording]).facts() + [("Left out", str(problem)) for problem in shown]
            if len(recording.problems) > len(shown):
                rows.append(("", f"and {len(recording.problems) - len(shown):,} more, which --all-problems lists"))
            if motion.steering_problem:
                rows.append(("Problem", motion.steering_problem))
            lines += [str(recording.source), *_labelled(rows), ""]
        if len(self._recordings) > 1:
            lines += ["Together", *_labelled(self._whole.facts()), ""]
        return "\n".join(
            [*lines, *self._line_kept(), "What to record next", *(f"  - {sentence}" for sentence in self.advice)]
        )


def _labelled(rows: list[tuple[str, str]]) -> list[str]:
    return [f"  {name:<14} {value}" for name, value in rows]


def describe_logs(settings: DataSettings) -> Description:
    """It also writes the export and the report, if they are asked for."""
    recordings = read_recordings(settings.logs)
    for path, kind in ((settings.report, Kind.PAGE), (settings.export, Kind.TABLE)):
        if path:
            prepare_output(path, log_files(recordings), kind=kind)
    description = Description(recordings)
    if settings.export:
        say(f"Wrote {export(recordings, settings.export)}.")
    if settings.report:
        say(f"Wrote {description.report().save(settings.report)}.")
    return description


class DescribedRecording(Recording):
    """A recording for a notebook. `problems` are the rows left out; `description.problems` are those of the JSON."""

    @cached_property
    def description(self) -> Description:
        return Description([self])

    @property
    def rows(self) -> int:
        return len(self)

    @property
    def km(self) -> float:
        return self.description.km

    @property
    def steered_by(self) -> str:
        return self.description.steered_by

    @property
    def keep(self) -> str | None:
        return self.description.keep

    @property
    def advice(self) -> list[str]:
        return self.description.advice

    def __repr__(self) -> str:
        return f"<Recording of {len(self):,} rows from {self.source}>"

    def _repr_html_(self) -> str:
        return self.description.report().html()


def read_described(log: PathLike) -> DescribedRecording:
    recording = read_recording(log)
    return DescribedRecording(**{field.name: getattr(recording, field.name) for field in fields(Recording)})
