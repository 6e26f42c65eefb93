"""The result of a training run, and its report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from data.log.recording import Recording
from data.log.summary import NOTHING_LACKING, summarise
from lapwise.common.report.page import Report
from models.pilot.pilot import Steer
from sim.drive_report import TONES, add_evidence, add_meanings
from sim.evidence import SAME_MISS_M, evidence_of
from sim.lane_position import Keep
from sim.replay.closed_loop import Trace
from sim.replay.reliability import Verdict, side_response
from sim.score import REPLAY_HEADINGS, figure_cells, total
from train.steering.evaluate import Evaluation
from train.steering.figures import Figures

if TYPE_CHECKING:  # it imports Keras
    from train.steering.fit import History

SETTINGS = {  # those of a recipe that the report shows, each with its name and format
    "name": ("Recipe", "{}"),
    "network": ("Network", "{}"),
    "parameters": ("Weights", "{:,}"),
    "rows": ("Rows kept of each frame", "{0[0]} to {0[1]}"),
    "size": ("Resized to", "{0[0]} rows by {0[1]} columns"),
    "reach": ("Pixels scaled to", "±{:g}"),
    "whitened": ("First layer", "whitening filters, worked out from the pictures and not trained"),
    "dropout": ("Dropout", "{:.0%}"),
    "keep": ("Where it aims on two lanes", "{}"),
    "correction": ("Steering added for the left camera", "{:g}"),
    "validation_share": ("Road held out for validation", "{:.0%}"),
    "epochs": ("Epochs", "{}"),
    "views": ("Views in an epoch", "{:,}"),
    "batch_size": ("Pictures in a step", "{}"),
    "optimiser": ("Optimiser", "{}"),
    "learning_rate": ("Learning rate", "{:.3g}"),
    "seed": ("Seed", "{}"),
}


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


def _add_replays(report: Report, steer: Steer, evaluation: Evaluation) -> None:
    report.heading("How it drove")
    report.text(
        "The model steered a virtual car beside the recorded one: first on the stretches that it did not train on, and "
        "then on a lap. A car that always steers straight is shown for comparison."
    )
    logs = dict.fromkeys(trace.leg.drive.recording.source for trace in evaluation.traces)
    for number, log in enumerate(logs, 1):
        traces, baseline = (
            [trace for trace in some if trace.leg.drive.recording.source == log]
            for some in (evaluation.traces, evaluation.baseline)
        )
        report.heading(str(log), level=3)
        rows = [
            [name, *figure_cells(total(trace.score for trace in own).as_json(), REPLAY_HEADINGS)]
            for name, own in (("this model", traces), ("always straight", baseline))
        ]
        report.table(["driver", *REPLAY_HEADINGS], rows)
        response = side_response(steer, [trace.leg for trace in traces])
        add_evidence(report, evidence_of(traces, traces[0].line, response), f"log-{number}")
    report.heading("What the figures mean", level=3)
    add_meanings(report, REPLAY_HEADINGS)


def bends_to_record(traces: Sequence[Trace]) -> list[str]:
    """Each once, though a held-out bend is replayed again in the lap."""
    bends: list[tuple[Trace, int]] = []
    for trace in traces:
        for index in trace.off_road or trace.departures:
            if not any(
                other.leg.road is trace.leg.road and abs(other.distance_m[at] - trace.distance_m[index]) < SAME_MISS_M
                for other, at in bends
            ):
                bends.append((trace, index))
    return [f"The bend before {trace.place(index)}." for trace, index in bends]


def _in_words(settings: Mapping[str, Any]) -> list[tuple[str, str]]:
    shown = {key: value for key, value in settings.items() if value is not None and value is not False}
    return [(name, form.format(shown[key])) for key, (name, form) in SETTINGS.items() if key in shown]


def training_report(
    model: Path,
    steer: Steer,
    recordings: Sequence[Recording],
    settings: Mapping[str, object],
    figures: Figures,
    evaluation: Evaluation,
    advice: Sequence[str],
) -> Report:
    report, judgement = Report(f"Training {model.name}", model.parent), evaluation.judgement
    report.conclusion(f"Verdict: {judgement.verdict}", TONES[judgement.verdict], judgement.reasons)
    report.bullets(evaluation.details)
    report.heading("What to record next")
    places = bends_to_record(evaluation.traces)
    report.bullets([*places[:5], *(each for each in advice if not places or each != NOTHING_LACKING)])
    if evaluation.traces:
        _add_replays(report, steer, evaluation)
    figures.add_to(report)
    report.heading("Data")
    report.bullets(str(recording.source) for recording in recordings)
    report.facts(summarise(recordings).facts())
    report.heading("Settings")
    report.facts(_in_words(settings))
    return report
