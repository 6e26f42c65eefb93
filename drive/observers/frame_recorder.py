"""A run on disk: each frame's own bytes, and a CSV of its telemetry, commands and reply time."""

import csv
import json
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from data.unity_text import time_in_name, time_stamp
from drive.server.session import Step
from drive.server.telemetry import read_number
from lapwise.common.errors import InputError
from lapwise.common.safe_write import prepare_output
from lapwise.common.spreadsheet import as_text

TELEMETRY = ("steering_angle", "throttle", "speed")
COLUMNS = ("image", "connection", *TELEMETRY, "steering_command", "throttle_command", "reply_ms", "problem", "other")
MAX_EXTRA_COLUMNS = 64
GAP_BETWEEN_RUNS_S = 2.0


def _cell(step: Step, name: str) -> object:
    with suppress(ValueError):
        if name in TELEMETRY:
            return read_number(step.telemetry, name)
    value = step.telemetry.get(name, "")
    return as_text(value if isinstance(value, str) else json.dumps(value))


class FrameRecorder:
    """Adds a run to a folder, leaving what is there alone. Every row reaches the system as it is written."""

    def __init__(self, folder: Path) -> None:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file. Give a folder to record into.")
        prepare_output(folder / "run.csv")
        self._folder = folder
        times = (time_in_name(name) for name in os.listdir(folder))  # noqa: PTH208
        self._newest_s = max((time_s for time_s in times if not math.isnan(time_s)), default=0.0)
        self._shift_s, self._last_ms = 0.0, 0
        self._log: TextIO | None = None
        self._extra: list[str] = []

    def _create(self, pattern: str, time_s: float) -> Path:
        """Claim the first free name from that millisecond on."""
        milliseconds = max(round((time_s + self._shift_s) * 1e3), self._last_ms + 1)
        while True:
            path = self._folder / pattern.format(time_stamp(milliseconds))
            with suppress(FileExistsError):
                path.touch(exist_ok=False)
                return path
            milliseconds += 1

    def _start(self, step: Step) -> TextIO:
        if self._newest_s > step.time_s:  # a run on the built-in simulator outran the clock
            self._shift_s = self._newest_s + GAP_BETWEEN_RUNS_S - step.time_s
        self._extra = [name for name in step.telemetry if name not in COLUMNS][:MAX_EXTRA_COLUMNS]
        log = self._create("run_{}.csv", step.time_s).open("w", encoding="utf-8", errors="replace", newline="")
        csv.writer(log).writerow([*COLUMNS, *map(as_text, self._extra)])
        return log

    def __call__(self, step: Step) -> None:
        log = self._log = self._log or self._start(step)
        name = ""
        if step.jpeg:
            path = self._create("{}.jpg", step.time_s)
            path.write_bytes(step.jpeg)
            name, self._last_ms = path.name, round(time_in_name(path.name) * 1e3)
        # Fields that the first frame lacked have no column of their own.
        other = {key: value for key, value in step.telemetry.items() if key not in (*TELEMETRY, *self._extra)}
        csv.writer(log).writerow(
            [
                name,
                step.connection,
                *(_cell(step, field) for field in TELEMETRY),
                *(f"{control:.6f}" for control in step.command),
                f"{step.reply_ms:.3f}",
                as_text(step.problem),
                json.dumps(other) if other else "",
                *(_cell(step, field) for field in self._extra),
            ]
        )
        log.flush()

    def close(self) -> None:
        if self._log:
            self._log.close()
