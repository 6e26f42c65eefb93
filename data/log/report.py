"""Recordings as a page to look at, and as a clean log."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data.log.read import log_files
from data.log.recording import Recording
from data.log.summary import summarise
from lapwise.common.file_kinds import Kind
from lapwise.common.safe_write import atomic, prepare_output
from lapwise.common.streams import is_stream

SAMPLE_HEADER = ("center", "left", "right", "steering", "throttle", "brake", "speed")
SAMPLE_FRAMES = 6
MAX_TRACE_ROWS = 20_000
MAX_PROBLEMS_SHOWN = 1000


def write_report(recordings: Sequence[Recording], advice: Sequence[str], path: Path) -> Path:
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
    return report.save(path)


def export(recordings: Sequence[Recording], path: Path) -> Path:
    """Write the good rows in the layout of Udacity's sample, and return the name that the file got.

    Images are named relative to the new log, or to the current folder if it goes to a pipe.
    """
    prepare_output(path, log_files(recordings), kind=Kind.TABLE)
    home = Path.cwd().resolve() if is_stream(path) else path.absolute().parent.resolve()
    folders: dict[str, str] = {}

    def relative(image: str) -> str:
        folder, name = os.path.split(image)
        if folder not in folders:
            real = Path(folder).resolve()
            text = Path(os.path.relpath(real, home) if real.drive == home.drive else real).as_posix()
            folders[folder] = f"./{text}" if text[0] in "=+-@ \t" else text  # a spreadsheet would run it as a formula
        return f"{folders[folder]}/{name}"

    output = atomic(path)
    with output as scratch, scratch.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(SAMPLE_HEADER)
        for recording in recordings:
            numbers = np.column_stack((recording.steering, recording.throttle, recording.brake, recording.speed_mph))
            for images, row in zip(recording.images, numbers.tolist(), strict=True):
                writer.writerow([*(relative(image) if image else "" for image in images), *row])
    return output.path
