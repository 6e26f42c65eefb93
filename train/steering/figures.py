"""What a write-up needs: the architecture, the views, the steering, the loss and the attention.

Each goes in the training report, and with --figures into a file of its own.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data.images import Picture
from data.log.recording import Recording
from lapwise.common.errors import InputError
from lapwise.common.report.charts import Chart, Series
from lapwise.common.report.page import Report
from models.files.layer_table import layer_table
from models.load import load_compiled
from models.steering.attention import Attention, with_attention
from models.steering.model import SteeringModel
from train.steering.batches import Views
from train.steering.labels import Split

if TYPE_CHECKING:  # it imports Keras
    from train.steering.fit import History

FILES = ("architecture.png", "views.png", "steering.png", "loss.png", "attention.png", "history.csv")
VIEWS_SHOWN, FRAMES_SHOWN = 12, 6
STEERING_BINS = np.linspace(-1, 1, 42)
Captioned = list[tuple[Picture, str]]


def figure_files(folder: Path | None) -> list[Path]:
    return [folder / name for name in FILES] if folder else []


class Figures:
    def __init__(
        self, steer: SteeringModel, recordings: Sequence[Recording], rows: Split, views: Views, history: "History"
    ) -> None:
        self._steer, self._recordings, self._rows, self.history = steer, recordings, rows, history
        self.architecture = layer_table(load_compiled(str(steer.path)).description.layers)
        pictures, labels = next(views.epoch(np.random.default_rng(0), VIEWS_SHOWN))()
        self.views = [(picture, f"steering {label:+z.2f}") for picture, label in zip(pictures, labels, strict=True)]

    @cached_property
    def attention(self) -> Captioned:
        """On frames that it never saw, from its hardest left to its hardest right. None without convolutions."""
        examples = self._rows.validation or self._rows.training
        examples = sorted(examples, key=lambda example: example.target.steering_from(0.0, 0.0))
        chosen = [examples[round(index)] for index in np.linspace(0, len(examples) - 1, FRAMES_SHOWN)]
        with suppress(InputError):
            attention, frames = Attention(self._steer), [example.recording.frame(example.row) for example in chosen]
            return [(with_attention(frame, attention(frame)), f"steers {self._steer(frame):+z.2f}") for frame in frames]
        return []

    @property
    def steering(self) -> Chart:
        logged, series = np.concatenate([recording.steering for recording in self._recordings]), []
        for values, label in ((logged, "before: logged"), (self.history.shown_labels, "after: labels of the views")):
            shares = np.histogram(values.clip(-1, 1), STEERING_BINS)[0] * 100 / len(values)
            series.append(Series(f"{label} ({len(values):,})", STEERING_BINS, shares, "bars"))
        title = "Steering as it was logged, and in the views that were trained on"
        note = "A wide spread teaches the way back from the side of the road."
        return Chart(title, "steering; right is positive", "% of pictures", series, note)

    @property
    def loss(self) -> Chart:
        history = self.history
        series = [
            Series("training", history.views, history.training_loss, "dots"),
            Series("validation", history.views, history.validation_loss, "dots"),
            Series("steering always the same", [0, history.views[-1]], [history.labels.var()] * 2, "dashed"),
        ]
        note = "Lower is better. Validation is on stretches of road that it did not train on."
        return Chart("Mean squared error of the steering", "pictures shown", "loss, on a log scale", series, note, True)

    def add_to(self, report: Report) -> None:
        report.heading("The network")
        report.table(self.architecture[0], self.architecture[1:])
        report.heading("What it was shown")
        report.text("Some of the views, as the network got them, each with the steering that it was taught.")
        report.pictures(self.views)
        report.chart(self.steering)
        report.heading("Learning")
        report.chart(self.loss)
        if self.attention:
            report.heading("What it looks at")
            report.text("The glow is where the network's convolutions respond, on frames that it never saw.")
            report.pictures(self.attention)
