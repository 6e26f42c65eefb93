"""Writing the good rows of recordings as one clean log."""

import csv
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data.log.read import log_files
from data.log.recording import Recording
from lapwise.common.file_kinds import Kind
from lapwise.common.safe_write import atomic, prepare_output
from lapwise.common.streams import is_stream

SAMPLE_HEADER = ("center", "left", "right", "steering", "throttle", "brake", "speed")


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
