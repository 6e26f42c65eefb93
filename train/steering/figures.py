"""What a write-up needs: the architecture, the views, the steering, the loss and the attention.

Each goes in the training report, and with --figures into a file of its own.
"""

import io
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, LogLocator, NullFormatter

from data.images import Picture
from data.log.recording import Recording
from lapwise.common.errors import InputError
from lapwise.common.html_report import Report, chart_axes, png_of
from lapwise.common.messages import say
from lapwise.common.safe_write import write_output
from models.files.layer_table import layer_table
from models.load import load_compiled
from models.steering.attention import Attention, with_attention
from models.steering.model import SteeringModel
from train.steering.batches import Views
from train.steering.labels import Split

if TYPE_CHECKING:  # it imports Keras
    from train.steering.fit import History

FILES = ("architecture.png", "views.png", "steering.png", "loss.png", "attention.png", "history.csv")
VIEWS_SHOWN, FRAMES_SHOWN, PICTURES_ACROSS = 12, 6, 3
STEERING_BINS = np.linspace(-1, 1, 42)
CHART_INCHES = (9.6, 3.6)
DOTS_PER_INCH = 150
TITLES = {
    "steering": "Steering as it was logged, and in the views that were trained on",
    "loss": "Mean squared error",
}
Captioned = list[tuple[Picture, str]]


def figure_files(folder: Path | None) -> list[Path]:
    return [folder / name for name in FILES] if folder else []


class Figures:
    def __init__(
        self, steer: SteeringModel, recordings: Sequence[Recording], rows: Split, views: Views, history: "History"
    ) -> None:
        self._steer, self._recordings, self._rows, self._history = steer, recordings, rows, history
        self._table = layer_table(load_compiled(str(steer.path)).description.layers)
        pictures, labels = next(views.epoch(np.random.default_rng(0), VIEWS_SHOWN))()
        self._views = [(picture, f"steering {label:+.2f}") for picture, label in zip(pictures, labels, strict=True)]

    @cached_property
    def _attention(self) -> Captioned:
        """On frames that it never saw, from its hardest left to its hardest right. None without convolutions."""
        examples = self._rows.validation or self._rows.training
        examples = sorted(examples, key=lambda example: example.target.steering_from(0.0, 0.0))
        chosen = [examples[round(index)] for index in np.linspace(0, len(examples) - 1, FRAMES_SHOWN)]
        with suppress(InputError):
            attention, frames = Attention(self._steer), [example.recording.frame(example.row) for example in chosen]
            return [(with_attention(frame, attention(frame)), f"steers {self._steer(frame):+.2f}") for frame in frames]
        return []

    def _steering(self, axes: Axes) -> None:
        logged = np.concatenate([recording.steering for recording in self._recordings])
        for values, label in ((logged, "before: logged"), (self._history.shown_labels, "after: labels of the views")):
            shares = np.histogram(values.clip(-1, 1), STEERING_BINS)[0] * 100 / len(values)
            axes.stairs(shares, STEERING_BINS, fill=True, alpha=0.6, label=f"{label} ({len(values):,})")
        axes.set(xlabel="steering; right is positive", ylabel="% of pictures", xlim=(-1, 1))
        axes.legend()

    def _loss(self, axes: Axes) -> None:
        history = self._history
        axes.plot(history.views, history.training_loss, "o-", label="training")
        axes.plot(history.views, history.validation_loss, "s-", label="validation")
        axes.axhline(float(history.labels.var()), color="#8a94a3", linestyle="--", label="steering always the same")
        axes.set(xlabel="pictures shown", ylabel="loss, on a log scale", yscale="log", xlim=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid(axis="y", alpha=0.3)
        axes.legend()

    def add_to(self, report: Report) -> None:
        report.heading("The network")
        report.table(self._table[0], self._table[1:])
        report.heading("What it was shown")
        report.text("Some of the views, as the network got them, each with the steering that it was taught.")
        report.pictures(self._views)
        with report.chart(TITLES["steering"], CHART_INCHES) as axes:
            self._steering(axes)
        report.heading("Learning")
        with report.chart(TITLES["loss"], CHART_INCHES) as axes:
            self._loss(axes)
        if self._attention:
            report.heading("What it looks at")
            report.text("The glow is where the network's convolutions respond, on frames that it never saw.")
            report.pictures(self._attention)

    def save(self, folder: Path) -> None:
        figures = {"architecture": _table_figure(self._table), "views": _grid(self._views)}
        for name, draw in (("steering", self._steering), ("loss", self._loss)):
            figures[name] = Figure(figsize=CHART_INCHES, layout="tight")
            draw(chart_axes(figures[name], TITLES[name]))
        if self._attention:
            figures["attention"] = _grid(self._attention)
        for name, figure in figures.items():
            write_output(folder / f"{name}.png", png_of(figure, DOTS_PER_INCH))
        history, text = self._history, io.BytesIO()
        columns = np.column_stack([history.views, history.training_loss, history.validation_loss])
        np.savetxt(
            text, columns, ["%d", "%.6g", "%.6g"], ",", header="views,training_loss,validation_loss", comments=""
        )
        write_output(folder / "history.csv", text.getvalue())
        say(f"Wrote the figures in {folder}.")


def _grid(pictures: Captioned) -> Figure:
    rows, (height, width) = -(-len(pictures) // PICTURES_ACROSS), pictures[0][0].shape[:2]
    figure = Figure(figsize=(9.6, rows * (9.6 / PICTURES_ACROSS * height / width + 0.35)), layout="tight")
    for number, (picture, caption) in enumerate(pictures, 1):
        axes = figure.add_subplot(rows, PICTURES_ACROSS, number)
        axes.imshow(picture)
        axes.set_title(caption, fontsize=11)
        axes.set_axis_off()
    return figure


def _table_figure(rows: Sequence[Sequence[str]]) -> Figure:
    widths = np.array([2 + max(len(row[column]) for row in rows) for column in range(len(rows[0]))])
    figure, starts = Figure(figsize=(0.085 * widths.sum(), 0.26 * len(rows))), np.cumsum([1, *widths]) / widths.sum()
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(len(rows), 0))
    axes.set_axis_off()
    axes.hlines([1, len(rows) - 1], 0, 1, color="#8a94a3", linewidth=0.8)
    for line, row in enumerate(rows):
        style = {"va": "center", "parse_math": False, "weight": "bold" if line in (0, len(rows) - 1) else "normal"}
        for start, cell in zip(starts, row[:-1], strict=False):
            axes.text(start, line + 0.5, cell, style)
        axes.text(0.995, line + 0.5, row[-1], style, ha="right")
    return figure
