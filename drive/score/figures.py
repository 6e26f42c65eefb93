"""The figures of a drive, with the names and rounding that they have in JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from sim.score import Score, total


@dataclass(frozen=True, kw_only=True)
class Figures:
    """`Score.as_json`, as attributes. They are None where no figure can be trusted."""

    km: float | None = None
    judged_km: float | None = None
    off_road: int | None = None
    departures: int | None = None
    mean_offset_m: float | None = None
    max_offset_m: float | None = None
    steering_change: float | None = None
    autonomy_percent: float | None = None

    def as_json(self) -> dict[str, object]:
        return {figure.name: getattr(self, figure.name) for figure in fields(Figures)}


def figures_of(scores: Sequence[Score]) -> dict[str, Any]:
    """Keywords for `Figures`: the total of some drives, or nothing if there were none."""
    return total(scores).as_json() if scores else {}
