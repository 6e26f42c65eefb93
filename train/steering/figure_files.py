"""A training run's figures as PNG files, and its history as a CSV, for a write-up."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from lapwise.common.messages import say
from lapwise.common.report.charts import Chart
from lapwise.common.safe_write import write_output
from train.steering.figures import Captioned, Figures

PICTURES_ACROSS = 3
CHART_INCHES = (9.6, 3.6)
DOTS_PER_INCH = 150


def save_figures(figures: Figures, folder: Path) -> None:
    drawn = {
        "architecture": _table_figure(figures.architecture),
        "views": _grid(figures.views),
        "steering": _chart_figure(figures.steering),
        "loss": _chart_figure(figures.loss),
    }
    if figures.attention:
        drawn["attention"] = _grid(figures.attention)
    for name, figure in drawn.items():
        figure.savefig(png := io.BytesIO(), format="png", dpi=DOTS_PER_INCH)
        write_output(folder / f"{name}.png", png.getvalue())
    history, text = figures.history, io.BytesIO()
    columns = np.column_stack([history.views, history.training_loss, history.validation_loss])
    np.savetxt(text, columns, ["%d", "%.6g", "%.6g"], ",", header="views,training_loss,validation_loss", comments="")
    write_output(folder / "history.csv", text.getvalue())
    say(f"Wrote the figures in {folder}.")


def _chart_figure(chart: Chart) -> Figure:
    figure = Figure(figsize=CHART_INCHES, layout="constrained")
    axes = figure.subplots()
    for label, x, y, style in chart.series:
        if style == "bars":
            axes.stairs(y, x, fill=True, alpha=0.6, label=label)
        else:
            axes.plot(x, y, "o-" if style == "dots" else "k--", label=label)
    if chart.log:
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    axes.set_title(chart.title, loc="left")
    axes.set(xlabel=chart.x_label, ylabel=chart.y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside lower center", ncols=len(chart.series), frameon=False)
    return figure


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
