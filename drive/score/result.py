"""What a score returns: each model's figures and what may be claimed of them, as objects, JSON and text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from drive.score.figures import Figures
from lapwise.common.tables import text_table
from sim.drive_report import Driven, add_map, add_mishaps
from sim.lane_position import Keep
from sim.replay.reliability import Verdict
from sim.replay.report import Driver, add_replays

if TYPE_CHECKING:
    from lapwise.common.html_report import Report

COLUMNS = {  # each figure's heading, attribute and format
    "lap time": ("lap_seconds", "{:.1f} s"),
    "km": ("km", "{:.2f}"),
    "judged": ("judged_km", "{:.2f}"),
    "off road": ("off_road", "{}"),
    "departures": ("departures", "{}"),
    "mean offset": ("mean_offset_m", "{:.2f} m"),
    "max offset": ("max_offset_m", "{:.2f} m"),
    "steering change": ("steering_change", "{:.4f}"),
    "autonomy": ("autonomy_percent", "{:.0f}%"),
}


@dataclass(frozen=True, kw_only=True)
class TrackResult(Figures):
    """One model on one built-in track or log."""

    verdict: Verdict

    def as_json(self) -> dict[str, object]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class LapResult(TrackResult):
    track: str
    weather: str
    lap_seconds: float | None  # from a standing start; None if it drove no whole lap
    reasons: list[str]


@dataclass(frozen=True, kw_only=True)
class LogResult(TrackResult):
    keep: Keep | None  # the line that the model kept, from which its offsets are measured
    caveats: list[str]


@dataclass(frozen=True, kw_only=True)
class Result(Figures):
    """One model on every track. One that could not be scored has only `model` and `error`."""

    model: str
    error: str | None = None
    tracks: Mapping[str, TrackResult] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # the caveats that are the model's own, such as constant steering
    fails_from: dict[str, dict[str, float | None]] | None = None  # by track and kind, when there are several weathers
    laps: Mapping[str, Driven] = field(default_factory=dict, repr=False, compare=False)  # for the report
    # Only a replay has these.
    verdict: Verdict | None = None
    reasons: list[str] = field(default_factory=list)
    recorded_path_share: float | None = None
    replays: Driver | None = field(default=None, repr=False, compare=False)  # for the report

    @property
    def kept_its_lane(self) -> bool:
        return not (self.error or self.faults) and all(track.departures == 0 for track in self.tracks.values())

    @property
    def stayed_on_the_road(self) -> bool:
        """False too where a replay could not tell."""
        return not (self.error or self.faults or self.off_road) and self.verdict in (None, "gets round")

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"model": self.model, "error": self.error, "caveats": []}
        tracks = {name: track.as_json() for name, track in self.tracks.items()}
        names = (
            ["verdict", "reasons", "recorded_path_share"] if self.verdict else ["fails_from"] * bool(self.fails_from)
        )
        more = {name: getattr(self, name) for name in names}
        return {"model": self.model, **super().as_json(), "tracks": tracks, **more, "caveats": self.caveats}

    def conclusion(self) -> list[str]:
        """What the table cannot say: a replay's reasons, a model's faults, and the weather that is too much for it."""
        if self.verdict:
            return [f"{self.model}: {self.verdict}.", *(f"  {reason}" for reason in self.reasons)]
        said = [f"{self.model}: {fault}" for fault in self.faults]
        for name, lap in self.tracks.items():
            if isinstance(lap, LapResult) and lap.verdict == "unknown" and not self.faults:
                said.append(" ".join([f"{self.model} on {name}: unknown.", *lap.reasons]))
        for track, kinds in (self.fails_from or {}).items():
            said += [f"{self.model} on {track}: {_in_words(kind, strength)}." for kind, strength in kinds.items()]
        return said

    def _repr_html_(self) -> str:
        return report_of([self]).html()


def _in_words(kind: str, fails_from: float | None) -> str:
    if kind == "clear":
        return f"{'stays on the road' if fails_from is None else 'fails'} in clear weather"
    if fails_from is None:
        return f"stays on the road in {kind} of every strength tried"
    return f"starts to fail at {kind}:{fails_from:g}"


class Results(list[Result]):
    """A result for each model, in the order given, and last for the baseline."""

    def __str__(self) -> str:
        conclusions = [line for result in self[:-1] for line in result.conclusion()]
        rows = table_of(self)
        table = text_table(rows, right=range(rows[0].index("result") + 1, len(rows[0])))
        return "\n".join([*conclusions, table, *log_caveats(self[-1].tracks, unless_in="\n".join(conclusions))])

    def _repr_html_(self) -> str:
        return report_of(self).html()


def table_of(results: Sequence[Result]) -> list[list[str]]:
    """The headings, then a row for each model on each track. A lone log is not named."""
    is_replay = any(result.verdict for result in results)
    columns = {name: column for name, column in COLUMNS.items() if name != ("lap time" if is_replay else "judged")}
    rows = [["model", "log" if is_replay else "track", "result", *columns]]
    for result in results:
        if result.error:
            rows.append([result.model, "-", "not scored", *["-"] * len(columns)])
        for name, track in result.tracks.items():
            figures = [(getattr(track, attribute), form) for attribute, form in columns.values()]
            rows.append(
                [
                    result.model,
                    name,
                    track.verdict,
                    *("-" if value is None else form.format(value) for value, form in figures),
                ]
            )
    if is_replay and max(len(result.tracks) for result in results) == 1:
        return [[model, *rest] for model, _, *rest in rows]
    return rows


def log_caveats(tracks: Mapping[str, TrackResult], unless_in: str = "") -> list[str]:
    """Each log's caveats, named if there are several logs, less any that the text `unless_in` has already given."""
    return [
        f"{log}: {caveat}" if len(tracks) > 1 else caveat
        for log, track in tracks.items()
        if isinstance(track, LogResult)
        for caveat in track.caveats
        if caveat not in unless_in
    ]


def report_of(results: Sequence[Result]) -> "Report":
    from lapwise.common.html_report import Report

    logs = {
        log: track.caveats for result in results for log, track in result.tracks.items() if isinstance(track, LogResult)
    }
    report = Report("Closed-loop replay" if logs else "Score on the built-in tracks")
    report.bullets(" ".join([f"{log}.", *caveats]) for log, caveats in logs.items())
    report.bullets(filter(None, (result.error or " ".join(result.conclusion()) for result in results)))
    if replays := [result.replays for result in results if result.replays]:
        add_replays(report, replays)
    else:
        headings, *rows = table_of(results)
        report.table(headings, rows)
    for result in results:
        for name, lap in result.laps.items():
            report.heading(f"{result.model} on {name}")
            add_map(report, [lap], "the middle of its lane")
            add_mishaps(report, [lap])
    return report
