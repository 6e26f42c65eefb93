"""The result of a training run, and its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from data.log.recording import Recording
from data.log.summary import summarise
from lapwise.common.html_report import Report
from models.pilot.pilot import Steer, always_straight
from sim.lane_position import Keep
from sim.replay.reliability import Verdict
from sim.replay.report import Driver, add_replays
from train.steering.evaluate import Evaluation
from train.steering.figures import Figures

if TYPE_CHECKING:  # it imports Keras
    from train.steering.fit import History


@dataclass(frozen=True)
class TrainingResult:
    model: str  # the file that was written
    verdict: Verdict
    reasons: list[str]
    keep: Keep  # the line that the model drives on
    details: list[str]  # figures that do not change the verdict
    report: str  # the report's file
    seconds: float
    history: "History" = field(repr=False)
    html: str = field(repr=False)

    def as_json(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("model", "verdict", "reasons", "seconds", "keep")}

    def __str__(self) -> str:
        wrote = f"Wrote {self.model} and {self.report} in {self.seconds:.0f} s."
        return "\n".join([f"Verdict: {self.verdict}.", *self.reasons, *self.details, wrote])

    def _repr_html_(self) -> str:
        return self.html


def training_report(
    name: str,
    steer: Steer,
    recordings: Sequence[Recording],
    settings: Mapping[str, object],
    figures: Figures,
    evaluation: Evaluation,
    advice: Sequence[str],
) -> Report:
    report = Report(f"Training {name}")
    report.bullets(evaluation.sentences())
    if evaluation.traces:
        report.heading("Closed-loop replay of the held-out stretches, then of a lap")
        add_replays(
            report,
            [Driver(name, steer, evaluation.traces), Driver("always straight", always_straight, evaluation.baseline)],
        )
    figures.add_to(report)
    report.heading("Data")
    report.bullets(str(recording.source) for recording in recordings)
    report.table(("", ""), summarise(recordings).facts())
    report.heading("What to record next")
    places = [
        f"The bend before {trace.leg.drive.place_in_log(index)}."
        for trace in evaluation.traces
        for index in trace.off_road or trace.departures
    ]
    report.bullets([*places[:5], *advice])
    report.heading("Settings")
    report.table(("", ""), [(name, value) for name, value in settings.items() if value is not None])
    return report
