"""The one reader of recordings: the simulator's `driving_log.csv` in any form, or a folder recorded by `drive`."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from data.arrays import Floats
from data.log import parse
from data.log.find_images import MISSING, NOT_PULLED, UNREADABLE, FrameFinder
from data.log.find_logs import HOW_TO_RECORD, MAX_LOG_BYTES, find_logs, runs_in
from data.log.parse import Fault, Row, parse_log
from data.log.recording import Problem, Recording
from data.table import read_text
from data.unity_text import time_in_name
from lapwise.common.errors import InputError
from lapwise.common.messages import first_few, say
from lapwise.common.settings import PathLike

MAX_GAP_S = 0.5  # the simulator logs a row every 0.07 to 0.1 s
STRAY_ROWS = 5  # up to this many with steering out of range are slips, and no sign of a log in degrees
REMEDIES = {
    MISSING: "Looked in {home}, in the folders below it and where the log points. Put the IMG folder beside the log.",
    UNREADABLE: "Use the frames as the simulator saved them.",
    NOT_PULLED: "Run `git lfs pull` to get the images themselves.",
    parse.AMBIGUOUS: "Use the log as the simulator wrote it, or record again with decimal points in the system's "
    "number format.",
    parse.STEERING_RANGE: "If the column holds degrees, divide it by 25.",
    parse.SPEED_RANGE: "A spreadsheet may have dropped the decimal marks: use the log as the simulator wrote it.",
}
COLUMNS = "A log's columns are the centre, left and right images, then steering, throttle, brake and speed."


def read_recordings(paths: Iterable[PathLike]) -> list[Recording]:
    """Every recording at `paths`, once each. What is left out is reported on standard error."""
    sources = {source.resolve(): source for path in paths for source in find_logs(Path(path))}
    recordings = [_read(source) for source in sources.values()]
    for recording in recordings:
        for note in notes(recording):
            say(f"{recording.source}: {note}")
    return recordings


def read_recording(path: PathLike) -> Recording:
    """The good rows of a log file, of the log in a folder, or of a folder recorded by `drive`."""
    first, *others = find_logs(Path(path))
    if others:
        raise InputError(f"{path} holds {len(others) + 1} recordings, such as {first} and {others[0]}. Name one.")
    return _read(first)


def log_files(recordings: Iterable[Recording]) -> list[Path]:
    """The CSV files of some recordings, which no output may replace."""
    return [file for recording in recordings for file in _tables_of(recording.source)]


def _tables_of(source: Path) -> list[Path]:
    return runs_in(source) if source.is_dir() else [source]


def notes(recording: Recording) -> list[str]:
    """What the user should know about the rows: one sentence for each kind of fault."""
    said = [f"left out {_count(group)}" for group in _by_reason(recording.problems)]
    lone = sum(None in images for images in recording.images)
    if lone == len(recording):
        said.append("there are no side images, so only the centre camera is used")
    elif lone:
        lines = [line for line, images in zip(recording.lines, recording.images, strict=True) if None in images]
        said.append(f"a side image is missing or unreadable in {_rows(lines)}; the other cameras are used there")
    return said


def _by_reason(problems: Iterable[Problem]) -> list[list[Problem]]:
    groups = defaultdict(list)
    for problem in problems:
        groups[problem.reason].append(problem)
    return sorted(groups.values(), key=len, reverse=True)


def _rows(lines: Sequence[int]) -> str:
    return f"1 row (line {lines[0]})" if len(lines) == 1 else f"{len(lines):,} rows (lines {first_few(lines)})"


def _count(group: list[Problem]) -> str:
    first = group[0]
    detail = f" ({first.detail})" if first.detail else ""
    return f"{_rows([problem.line for problem in group])}: {first.reason}{detail}"


def _read(source: Path) -> Recording:
    files = _tables_of(source)
    finder = FrameFinder(files[0].parent)
    rows: list[Row] = []
    images: list[tuple[str, str | None, str | None]] = []
    problems: list[Problem] = []

    def side(logged: str) -> str | None:
        try:
            return finder.find(logged) if logged else None
        except Fault:
            return None

    for file in files:
        parsed, faults = parse_log(read_text(file, MAX_LOG_BYTES))
        for row in sorted(parsed, key=lambda row: row.run):
            try:
                images.append((finder.find(row.images[0]), side(row.images[1]), side(row.images[2])))
                rows.append(row._replace(run=f"{file} {row.run}") if row.run else row)
            except Fault as fault:
                faults.append(Problem(row.line, *fault.args))
        if len(files) > 1:
            faults = [fault._replace(detail=f"{file.name} {fault.detail}".strip()) for fault in faults]
        problems += sorted(faults)
    _refuse_if_mostly_bad(source, rows, problems, finder.home)

    time_s = np.array([_time_s(row.images[0]) for row in rows])
    if _is_shuffled(time_s):
        order = np.argsort(time_s, kind="stable")
        rows, images, time_s = [rows[index] for index in order], [images[index] for index in order], time_s[order]
    steering, throttle, brake, speed_mph = np.array([row.numbers for row in rows]).T.copy()
    lines = [row.line for row in rows]
    stretches = _stretches(time_s, [row.run for row in rows])
    return Recording(source, images, steering, throttle, brake, speed_mph, time_s, lines, stretches, problems)


def _refuse_if_mostly_bad(source: Path, rows: list[Row], problems: list[Problem], home: Path) -> None:
    if not rows and not problems:
        raise InputError(f"{source} has no rows that name an image. {COLUMNS} {HOW_TO_RECORD}")
    groups = _by_reason(problems)
    # A log in degrees is refused even if most rows are in range, since its small angles would be misread.
    beyond = [problem for problem in problems if problem.reason == parse.STEERING_RANGE]
    if len(beyond) > STRAY_ROWS and len(beyond) > sum(row.numbers[0] != 0 for row in rows):
        groups = [beyond]
    elif len(problems) <= len(rows):
        return
    remedy = REMEDIES.get(groups[0][0].reason, COLUMNS).format(home=home)
    total = len(rows) + len(problems)
    raise InputError(f"{source} cannot be used: of {total:,} rows, it loses {_count(groups[0])}. {remedy}")


def _time_s(logged: str) -> float:
    """A side camera's picture in the centre column was put there to augment the log, and is off the car's path."""
    name = logged.replace("\\", "/").rpartition("/")[2]
    return math.nan if name.startswith(("left", "right", "LEFT", "RIGHT")) else time_in_name(name)


def _is_shuffled(time_s: Floats) -> bool:
    """Appended recordings step back in time now and then; shuffled rows do so about every other row."""
    return bool(np.count_nonzero(np.diff(time_s) < 0) > max(2, len(time_s) / 4))


def _stretches(time_s: Floats, runs: list[str]) -> list[range]:
    step_s = np.diff(time_s)
    joined = (step_s > 0) & (step_s <= MAX_GAP_S) & np.array([a == b for a, b in itertools.pairwise(runs)], bool)
    starts = [0, *(np.flatnonzero(~joined) + 1).tolist(), len(time_s)]
    return [range(start, stop) for start, stop in itertools.pairwise(starts)]
