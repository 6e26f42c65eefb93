"""The report of a sign training run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np

from data.images import Picture
from data.signs.classes import NAMES
from data.signs.gtsrb import CropSets
from lapwise.common.report.charts import Chart, Series
from lapwise.common.report.page import Report
from train.common.loop import Curves
from train.signs.evaluate import Predictions

SHOWN_PX = 96
MOST_CONFUSIONS, MOST_ERRORS = 10, 27


def write_report(
    path: Path, summary: Sequence[str], sets: CropSets, curves: Mapping[str, Curves], predictions: Predictions
) -> Path:
    """Returns the name that the page got. `curves` are by model, and `predictions` are those of the validation set."""
    report = Report("Traffic signs", path.parent)
    report.conclusion(f"It names {predictions.right.mean():.2%} of the validation signs rightly", "plain", summary)
    _describe_data(report, sets)
    report.heading("Training")
    report.text("Training figures are measured on varied pictures and with dropout, so validation can beat them.")
    for model, learning in curves.items():
        epochs = range(1, len(learning.views) + 1)
        for measure, values in learning.training.items():
            series = [Series("training", epochs, values, "dots")]
            if measure in learning.validation:
                series.append(Series("validation", epochs, learning.validation[measure], "dots"))
            note = "Lower is better." if "loss" in measure else "Higher is better."
            report.chart(Chart(f"The {model}'s {measure}", "epoch", measure, series, note))
    _describe_errors(report, predictions)
    return report.save(path)


def _enlarged(crop: Picture) -> Picture:
    return np.asarray(cv2.resize(crop, (SHOWN_PX, SHOWN_PX), interpolation=cv2.INTER_CUBIC), np.uint8)


def _describe_data(report: Report, sets: CropSets) -> None:
    parts = {name: crops for name, crops in vars(sets).items() if crops}
    report.heading("Data")
    report.table(
        ("Set", "Pictures", "Classes"),
        ((name, f"{len(crops):,}", len(np.unique(crops.labels))) for name, crops in parts.items()),
    )
    bins = np.arange(len(NAMES) + 1) - 0.5
    series = [Series(name, bins, np.histogram(crops.labels, bins)[0], "bars") for name, crops in parts.items()]
    report.chart(Chart("Pictures in each class", "class", "pictures", series, "An example of each class follows."))
    training = sets.training
    members = (np.flatnonzero(training.labels == label) for label in np.unique(training.labels))
    # One example of each class, chosen for its contrast.
    samples = (max(indices[::7], key=lambda index: training.pictures[index, 8:-8, 8:-8].std()) for indices in members)
    report.pictures(
        (_enlarged(training.pictures[index]), f"{training.labels[index]}: {NAMES[training.labels[index]]}")
        for index in samples
    )


def _describe_errors(report: Report, predictions: Predictions) -> None:
    truth, probabilities = predictions.crops.labels, predictions.probabilities
    guess, confidence = probabilities.argmax(1), probabilities.max(1)
    wrong = np.flatnonzero(~predictions.right)
    report.heading("Confusions in validation")
    if not wrong.size:
        report.text("There were none.")
        return
    pairs = Counter(zip(truth[wrong], guess[wrong], strict=True)).most_common(MOST_CONFUSIONS)
    report.table(("Sign", "Taken for", "Times"), ((NAMES[sign], NAMES[other], times) for (sign, other), times in pairs))
    report.heading("The most confident errors")
    report.pictures(
        (
            _enlarged(predictions.crops.pictures[index]),
            f"{NAMES[truth[index]]} as {NAMES[guess[index]]}, {confidence[index]:.0%}",
        )
        for index in wrong[np.argsort(-confidence[wrong])][:MOST_ERRORS]
    )
