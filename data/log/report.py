"""The report of what recordings hold."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from data.log.recording import Problem, Recording
from data.log.summary import summarise
from lapwise.common.messages import first_few
from lapwise.common.report.charts import Chart, Series

if TYPE_CHECKING:
    from lapwise.common.report.page import Report

SAMPLE_FRAMES = 6
STEERING_BINS = np.linspace(-1.025, 1.025, 42)


def _causes(problems: Sequence[Problem]) -> list[tuple[str, str, str, str]]:
    """A row for each reason: how many lines it cost, which ones, and an example."""
    by_reason: dict[str, list[Problem]] = defaultdict(list)
    for problem in problems:
        by_reason[problem.reason].append(problem)
    rows = []
    for reason, alike in by_reason.items():
        lines = np.array(sorted(problem.line for problem in alike))
        runs = np.split(lines, np.flatnonzero(np.diff(lines) > 1) + 1)
        ranges = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
        rows.append((reason, f"{len(alike):,}", first_few(ranges), alike[0].detail))
    return rows


def _add_recording(report: "Report", recording: Recording) -> None:
    report.heading(str(recording.source))
    if recording.problems:
        report.text("These lines of the log were left out.")
        report.table(("Cause", "Lines left out", "Which", "For example"), _causes(recording.problems))
    for title, label, values in (
        ("Steering through the log", "steering; right is positive", recording.steering),
        ("Speed through the log", "mph", recording.speed_mph),
    ):
        by_line = np.full(max(recording.lines) + 1, np.nan)
        by_line[recording.lines] = values
        report.chart(Chart(title, "line of the log", label, [Series(title, np.arange(len(by_line)), by_line)]))
    spread = np.linspace(0, len(recording) - 1, SAMPLE_FRAMES).astype(int)
    sharpest = (recording.steering.argmin(), np.abs(recording.steering).argmin(), recording.steering.argmax())
    report.text("Frames from through the log, then its hardest left, its straightest and its hardest right.")
    report.pictures(
        (recording.frame(row), f"line {recording.lines[row]}: steering {recording.steering[row]:+z.2f}")
        for row in dict.fromkeys(map(int, (*spread, *sharpest)))
    )


def recordings_report(recordings: Sequence[Recording], problems: Sequence[str], advice: Sequence[str]) -> "Report":
    from lapwise.common.report.page import Report

    report = Report("What the recording holds" if len(recordings) == 1 else "What the recordings hold")
    report.conclusion("What to record next", "unsure" if problems else "plain", advice)
    report.bullets(problems)
    report.facts(summarise(recordings).facts())
    counts = np.histogram(np.concatenate([each.steering for each in recordings]), STEERING_BINS)[0]
    series = [Series("rows", STEERING_BINS, counts, "bars")]
    note = "A tall bar at 0 is usual with a keyboard, and does no harm to the default recipe."
    report.chart(
        Chart(
            "How often each steering was used",
            "steering; right is positive",
            "rows, on a log scale",
            series,
            note,
            log=True,
        )
    )
    for recording in recordings:
        _add_recording(report, recording)
    return report
