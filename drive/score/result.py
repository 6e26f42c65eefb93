"""What a score returns: each model's figures and what may be claimed of them, as objects, JSON and text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING

from drive.score.figures import Figures
from lapwise.common.tables import text_table
from sim.lane_position import Keep
from sim.replay.reliability import Verdict
from sim.replay.report import Driver, add_replays

if TYPE_CHECKING:
    from lapwise.common.html_report import Report

HEADINGS = (
    "model",
    "km",
    "judged",
    "off road",
    "departures",
    "mean offset",
    "max offset",
    "steering change",
    "autonomy",
    "off the road on",
)


@dataclass(frozen=True, kw_only=True)
class TrackResult(Figures):
    """One model on one built-in track or log. Only a log has the fields added here."""

    verdict: Verdict | None = None
    keep: Keep | None = None  # the line that the model kept, from which its offsets are measured
    caveats: list[str] = field(default_factory=list)

    def as_json(self) -> dict[str, object]:
        return asdict(self) if self.verdict else super().as_json()


@dataclass(frozen=True, kw_only=True)
class Result(Figures):
    """One model on every track. One that could not be scored has only `model` and `error`."""

    model: str
    error: str | None = None
    tracks: Mapping[str, TrackResult] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # the caveats that are the model's own, such as constant steering
    # Only a replay has these.
    verdict: Verdict | None = None
    reasons: list[str] = field(default_factory=list)
    recorded_path_share: float | None = None
    replays: Driver | None = field(default=None, repr=False, compare=False)  # for the report's maps and pictures

    @property
    def kept_its_lane(self) -> bool:
        return not (self.error or self.faults) and all(track.departures == 0 for track in self.tracks.values())

    @property
    def stayed_on_the_road(self) -> bool:
        """False too where the replay could not tell."""
        stayed = (track.off_road == 0 and track.verdict in (None, "gets round") for track in self.tracks.values())
        return not (self.error or self.faults) and all(stayed)

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"model": self.model, "error": self.error, "caveats": []}
        tracks = {name: track.as_json() for name, track in self.tracks.items()}
        judged = {name: getattr(self, name) for name in ("verdict", "reasons", "recorded_path_share") if self.verdict}
        return {"model": self.model, **super().as_json(), "tracks": tracks, **judged, "caveats": self.caveats}

    def table_row(self) -> tuple[str, ...]:
        if self.km is None:
            why = "not scored: see its error" if self.error else "no figure can be trusted"
            return (self.model, *["-"] * len(fields(Figures)), why)
        return (
            self.model,
            f"{self.km:.2f}",
            f"{self.judged_km:.2f}",
            str(self.off_road),
            str(self.departures),
            f"{self.mean_offset_m:.2f} m",
            f"{self.max_offset_m:.2f} m",
            f"{self.steering_change:.4f}",
            f"{self.autonomy_percent:.0f}%",
            ", ".join(f"{name} ({track.off_road})" for name, track in self.tracks.items() if track.off_road),
        )

    def conclusion(self) -> list[str]:
        """A line for the verdict and one for each reason; with no verdict, a line for each fault."""
        if self.verdict:
            return [f"{self.model}: {self.verdict}.", *(f"  {reason}" for reason in self.reasons)]
        return [f"{self.model}: {fault}" for fault in self.faults]

    def _repr_html_(self) -> str:
        return report_of([self]).html()


class Results(list[Result]):
    """A result for each model, in the order given, and last for the baseline."""

    def __str__(self) -> str:
        conclusions = [line for result in self[:-1] for line in result.conclusion()]
        table = text_table([HEADINGS, *(result.table_row() for result in self)], right=range(1, len(HEADINGS) - 1))
        return "\n".join([*conclusions, table, *log_caveats(self[-1].tracks, unless_in="\n".join(conclusions))])

    def _repr_html_(self) -> str:
        return report_of(self).html()


def log_caveats(tracks: Mapping[str, TrackResult], unless_in: str = "") -> list[str]:
    """Each log's caveats, named if there are several logs, less any that the text `unless_in` has already given."""
    return [
        f"{log}: {caveat}" if len(tracks) > 1 else caveat
        for log, track in tracks.items()
        for caveat in track.caveats
        if caveat not in unless_in
    ]


def report_of(results: Sequence[Result]) -> "Report":
    from lapwise.common.html_report import Report

    logs = {log: track.caveats for result in results for log, track in result.tracks.items() if track.verdict}
    report = Report("Closed-loop replay" if logs else "Score on the built-in tracks")
    report.bullets(" ".join([f"{log}.", *caveats]) for log, caveats in logs.items())
    report.bullets(filter(None, (result.error or " ".join(result.conclusion()) for result in results)))
    if replays := [result.replays for result in results if result.replays]:
        add_replays(report, replays)
    else:
        report.table(HEADINGS, (result.table_row() for result in results))
    return report
