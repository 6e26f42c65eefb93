"""One model's score, with what may be claimed of it, as JSON and as a table."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace

from sim.replay.reliability import Judgement, overall
from sim.score import Score, total

HEADINGS = ("model", "km", "departures", "mean offset", "max offset", "steering change", "autonomy", "departed on")


def _figures(score: Score | None) -> dict[str, object]:
    return dict(score.as_json()) if score else dict.fromkeys(Score().as_json())


@dataclass(frozen=True)
class Result:
    """A track is a built-in one or a log. It has no score if its figures could not be trusted."""

    model: str
    tracks: Mapping[str, Score | None] = field(default_factory=dict)
    error: str | None = None
    output_fault: str | None = None
    track_caveats: Mapping[str, list[str]] = field(default_factory=dict)
    judgements: Mapping[str, Judgement] = field(default_factory=dict)  # of replays only
    recorded_path_share: float | None = None

    @property
    def score(self) -> Score | None:
        """Over the tracks that have one."""
        scores = [score for score in self.tracks.values() if score]
        return total(scores) if scores else None

    @property
    def caveats(self) -> list[str]:
        named = len(self.tracks) > 1
        said = [f"{log}: {caveat}" if named else caveat for log, own in self.track_caveats.items() for caveat in own]
        return [self.output_fault, *said] if self.output_fault else said

    @property
    def kept_its_lane(self) -> bool:
        return not self.output_fault and all(score and not score.departures for score in self.tracks.values())

    def as_json(self) -> dict[str, object]:
        if self.error:
            return {"model": self.model, "error": self.error, "caveats": []}
        tracks = {name: _figures(score) for name, score in self.tracks.items()}
        replayed: dict[str, object] = {}
        if self.judgements:
            share = round(self.recorded_path_share or 0.0, 3)
            replayed = asdict(overall(self.judgements)) | {"recorded_path_share": share}
            for log, judgement in self.judgements.items():
                tracks[log] |= {"verdict": judgement.verdict, "caveats": self.track_caveats[log]}
        return {"model": self.model, **_figures(self.score), "tracks": tracks, **replayed, "caveats": self.caveats}

    def cells(self) -> tuple[str, ...]:
        if (score := self.score) is None:
            why = "not scored: see the error above" if self.error else "no figure can be trusted"
            return (self.model, *"-" * (len(HEADINGS) - 2), why)
        return (
            self.model,
            f"{score.km:.2f}",
            str(score.departures),
            f"{score.mean_offset_m:.2f} m",
            f"{score.max_offset_m:.2f} m",
            f"{score.steering_change:.4f}",
            f"{score.autonomy_percent:.0f}%",
            ", ".join(f"{name} ({part.departures})" for name, part in self.tracks.items() if part and part.departures),
        )


def table(results: Sequence[Result]) -> str:
    """The verdicts, the figures, then any caveat not yet given. The last result is the baseline."""
    verdicts = []
    for result in results[:-1]:
        if result.judgements:
            judgement = overall(result.judgements)
            verdicts += [f"{result.model}: {judgement.verdict}.", *(f"  {reason}" for reason in judgement.reasons)]
        elif result.output_fault:
            verdicts.append(f"{result.model}: {result.output_fault}")
    rows = [HEADINGS, *(result.cells() for result in results)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:]), remark]).rstrip()
        for name, *numbers, remark in rows
    ]
    given = {reason for result in results[:-1] for each in result.judgements.values() for reason in each.reasons}
    rest = {log: [caveat for caveat in own if caveat not in given] for log, own in results[-1].track_caveats.items()}
    return "\n".join([*verdicts, *lines, *replace(results[-1], track_caveats=rest).caveats])
