"""What a score returns: each model's figures and what may be claimed of them, as objects, JSON and text."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field

from drive.score.conditions import Conditions
from drive.score.figures import Figures
from models.steering.model import Source
from sim.evidence import Evidence
from sim.lane_position import Keep
from sim.replay.reliability import Verdict
from sim.score import LAP_HEADINGS, REPLAY_HEADINGS

FOUND_CAVEAT = "A preprocessing that was found may not be the author's, so their own script may drive better or worse."


@dataclass(frozen=True)
class PreprocessingUsed:
    options: str  # as they would be typed
    source: Source

    def in_words(self) -> str:
        return f"{self.source}: {self.options}" if self.options else self.source


@dataclass(frozen=True, kw_only=True)
class TrackResult(Figures):
    """One model on one built-in track or log."""

    verdict: Verdict
    rank: int | None = None

    def as_json(self) -> dict[str, object]:
        return asdict(self)


@dataclass(frozen=True, kw_only=True)
class LapResult(TrackResult):
    track: str
    weather: str
    lap_seconds: float | None  # from a standing start; None if it drove no whole lap
    stalled: bool
    reasons: list[str]


@dataclass(frozen=True, kw_only=True)
class LogResult(TrackResult):
    keep: Keep | None  # the line that the model kept, from which its offsets are measured
    caveats: list[str]


@dataclass(frozen=True, kw_only=True)
class Result(Figures):
    """One model on every track. One that could not be scored has an `error`, and no figures."""

    model: str
    name: str  # a submission's folder, or else the same as `model`
    rank: int | None = None
    seconds: float = 0.0  # spent on opening and scoring it
    preprocessing: PreprocessingUsed | None = None
    conditions: Conditions | None = None
    error: str | None = None
    tracks: Mapping[str, TrackResult] = field(default_factory=dict)
    caveats: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)  # the caveats that are the model's own, such as constant steering
    fails_from: dict[str, dict[str, float | None]] | None = None  # by track and kind, when there are several weathers
    evidence: Mapping[str, Evidence] = field(default_factory=dict, repr=False, compare=False)  # for the report
    # Only a replay has these.
    verdict: Verdict | None = None
    reasons: list[str] = field(default_factory=list)
    recorded_path_share: float | None = None

    @property
    def tracks_passed(self) -> int:
        return sum(track.verdict == "gets round" for track in self.tracks.values())

    @property
    def passed(self) -> bool:
        return 0 < self.tracks_passed == len(self.tracks)

    @property
    def kept_its_lane(self) -> bool:
        return not (self.error or self.faults) and all(track.departures == 0 for track in self.tracks.values())

    @property
    def stayed_on_the_road(self) -> bool:
        """False too where a replay could not tell."""
        return not (self.error or self.faults or self.off_road) and self.verdict in (None, "gets round")

    def as_json(self) -> dict[str, object]:
        first = {"model": self.model, "name": self.name, "rank": self.rank}
        last = {
            "caveats": self.caveats,
            "preprocessing": self.preprocessing and asdict(self.preprocessing),
            "conditions": self.conditions and asdict(self.conditions),
            "seconds": self.seconds,
        }
        if self.error:
            return {**first, "error": self.error, **last}
        tracks = {name: track.as_json() for name, track in self.tracks.items()}
        names = (
            ["verdict", "reasons", "recorded_path_share"] if self.verdict else ["fails_from"] * bool(self.fails_from)
        )
        more = {name: getattr(self, name) for name in names}
        return {**first, **super().as_json(), "tracks": tracks, **more, **last}

    def conclusion(self) -> list[str]:
        """What the table cannot say: a replay's reasons, a model's faults, and the weather that is too much for it."""
        if self.error:
            return [f"{self.name}: not scored. {self.error}"]
        if self.verdict:
            return [f"{self.name}: {self.verdict}.", *(f"  {reason}" for reason in self.reasons)]
        said = [f"{self.name}: {fault}" for fault in self.faults]
        for name, lap in self.tracks.items():
            if isinstance(lap, LapResult) and lap.verdict == "unknown" and not self.faults:
                said.append(" ".join([f"{self.name} on {name}: unknown.", *lap.reasons]))
        for track, kinds in (self.fails_from or {}).items():
            said += [f"{self.name} on {track}: {_in_words(kind, strength)}." for kind, strength in kinds.items()]
        return said


def _in_words(kind: str, fails_from: float | None) -> str:
    if kind == "clear":
        return f"{'stays on the road' if fails_from is None else 'fails'} in clear weather"
    if fails_from is None:
        return f"stays on the road in {kind} of every strength tried"
    return f"starts to fail at {kind}:{fails_from:g}"


def best_first(models: Sequence[Result]) -> list[Result]:
    return sorted(models, key=lambda model: (model.rank is None, model.rank, bool(model.error)))


def headings_of(results: Sequence[Result]) -> list[str]:
    return REPLAY_HEADINGS if any(result.verdict for result in results) else LAP_HEADINGS


def log_caveats(tracks: Mapping[str, TrackResult], unless_in: str = "") -> list[str]:
    """Each log's caveats, named if there are several logs, less any that the text `unless_in` has already given."""
    return [
        f"{log}: {caveat}" if len(tracks) > 1 else caveat
        for log, track in tracks.items()
        if isinstance(track, LogResult)
        for caveat in track.caveats
        if caveat not in unless_in
    ]
