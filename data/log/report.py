"""The report of what recordings hold."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from data.log.recording import Recording
from data.log.summary import summarise

if TYPE_CHECKING:
    from lapwise.common.html_report import Report

SAMPLE_FRAMES = 6
MAX_TRACE_ROWS = 20_000
MAX_PROBLEMS_SHOWN = 1000


def recordings_report(recordings: Sequence[Recording], advice: Sequence[str]) -> "Report":
    from lapwise.common.html_report import Report

    report = Report("What the recording holds" if len(recordings) == 1 else "What the recordings hold")
    report.text(", ".join(str(recording.source) for recording in recordings))
    report.table(("Measure", "Value"), summarise(recordings).facts())
    report.heading("What to record next")
    report.bullets(advice)
    with report.chart("Steering, in all rows") as axes:
        axes.hist(np.concatenate([each.steering for each in recordings]), 41, range=(-1.025, 1.025), log=True)
        axes.set(xlabel="steering (left is negative)", ylabel="rows (log scale)")
    for recording in recordings:
        report.heading(str(recording.source))
        rows = np.arange(0, len(recording), 1 + len(recording) // MAX_TRACE_ROWS)
        joins = [stretch.start for stretch in recording.stretches[1:]] if len(recording.stretches) < 200 else []
        for title, values in (("Steering", recording.steering), ("Speed, mph", recording.speed_mph)):
            with report.chart(title, (9.6, 2.4)) as axes:
                axes.plot(rows, values[rows], linewidth=0.6)
                axes.vlines(joins, values.min(), values.max(), "grey", "dotted")
                axes.set(xlabel="row (a dotted line starts a stretch)" if joins else "row")
        spread = np.linspace(0, len(recording) - 1, SAMPLE_FRAMES).astype(int)
        sharpest = (recording.steering.argmin(), np.abs(recording.steering).argmin(), recording.steering.argmax())
        report.pictures(
            (recording.frame(row), f"line {recording.lines[row]}: steering {recording.steering[row]:+.2f}")
            for row in dict.fromkeys(map(int, (*spread, *sharpest)))
        )
        if recording.problems:
            shown = recording.problems[:MAX_PROBLEMS_SHOWN]
            report.text(f"Left out ({len(shown):,} of {len(recording.problems):,} shown):")
            report.table(("Line", "Reason", "Detail"), shown)
    return report
