"""A score as a CSV file for a grade book: one row for each model, the best first."""

import csv
import io
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from drive.score.result import Result, best_first
from lapwise.common.safe_write import write_output
from lapwise.common.spreadsheet import as_text

TRACK_FIELDS = ("rank", "verdict", "off_road", "departures", "mean_offset_m", "lap_seconds")


def _row(result: Result, tracks: Sequence[str]) -> dict[str, object]:
    used = result.preprocessing
    return {
        "rank": result.rank,
        "name": result.name,
        "model": result.model,
        "tracks_passed": None if result.error else result.tracks_passed,
        **{name: getattr(result, name) for name in ("off_road", "departures", "mean_offset_m")},
        **{
            f"{track} {name}": getattr(result.tracks.get(track), name, None)
            for track in tracks
            for name in TRACK_FIELDS
        },
        "preprocessing": used and used.in_words(),
        "error": result.error,
        "caveats": " ".join(result.caveats),
        **(asdict(result.conditions) if result.conditions else {}),
    }


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = " ".join(value)
    return as_text(value) if isinstance(value, str) else value


def write_grade_book(path: Path, models: Sequence[Result], tracks: Sequence[str]) -> Path:
    """Returns the name that the file got."""
    rows, text = [_row(result, tracks) for result in best_first(models)], io.StringIO()
    csv.writer(text).writerows([map(_cell, rows[0]), *(map(_cell, row.values()) for row in rows)])
    encoding = "utf-8" if text.getvalue().isascii() else "utf-8-sig"  # without the mark, Excel garbles accents
    return write_output(path, text.getvalue().encode(encoding, "replace"))
