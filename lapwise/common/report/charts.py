"""Charts whose lines stretch to any width, while their text keeps its size. Places are percentages of the plot."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
MOST_TICKS = 5
COLUMNS = 800  # a longer line keeps only its lowest and highest point in each


class Series(NamedTuple):
    label: str
    x: ArrayLike  # for bars, their edges: one more than there are heights
    y: ArrayLike
    style: Literal["line", "dots", "dashed", "faint", "bars"] = "line"


class Chart(NamedTuple):
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    note: str = ""  # how to read it
    log: bool = False  # whether the y axis has a log scale


class ChartLayout(NamedTuple):
    x_ticks: list[tuple[float, str]]  # each one's place and label
    y_ticks: list[tuple[float, str]]
    paths: list[str]  # for SVG, one for each series


def _round_numbers(low: float, high: float, whole: bool) -> Floats:
    """Evenly spaced, from at most `low` to at least `high`."""
    least_step = max((high - low or abs(high) or 1) / MOST_TICKS, whole)
    unit = 10.0 ** math.floor(math.log10(least_step))
    step = next(times * unit for times in (1, 2, 5, 10) if times * unit >= least_step)
    first = math.floor(low / step)
    return np.arange(first, max(math.ceil(high / step), first + 1) + 1, dtype=float) * step


def _round_powers(low: float, high: float) -> Floats:
    exponents = np.arange(math.floor(math.log10(low)), math.floor(math.log10(high)) + 2, dtype=float)
    ticks = np.outer(10.0**exponents, (1, 2, 5) if high < 50 * low else (1,)).astype(float).ravel()
    return ticks[np.searchsorted(ticks, low * 1.000001) - 1 : np.searchsorted(ticks, high, "right") + 1]


def _label(value: float) -> str:
    return f"{value / 1000:g}k" if abs(value) >= 10_000 else f"{round(value, 10) + 0.0:,g}"


def _thinned(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    if len(x) <= 2 * COLUMNS:
        return x, y
    starts = np.linspace(0, len(x), COLUMNS, endpoint=False).astype(int)
    return x[starts].repeat(2), np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)]).ravel()


def _path(x: Floats, y: Floats, style: str) -> str:
    if style == "bars":
        x, y = x.repeat(2), np.concatenate([[100], np.nan_to_num(y, nan=100).repeat(2), [100]])
    else:
        x, y = _thinned(x, y)
    known = np.isfinite(y)
    moves = np.where(np.append(False, known[:-1]), "L", "M")  # the line breaks where there is no value
    return "".join(map("{}{:.2f} {:.1f}".format, moves[known], x[known], y[known]))


def lay_out_chart(chart: Chart) -> ChartLayout:
    xs, ys = [np.asarray(each.x, float) for each in chart.series], [np.asarray(each.y, float) for each in chart.series]
    ys = [np.where(np.isfinite(y) & ((y > 0) | (not chart.log)), y, np.nan) for y in ys]
    all_x, all_y = np.concatenate(xs), np.concatenate(ys)
    all_y = all_y[np.isfinite(all_y)] if np.isfinite(all_y).any() else np.ones(1)
    left, right = (all_x.min(), all_x.max()) if np.ptp(all_x) else (0.0, 2 * all_x[0] or 1.0)
    x_ticks = _round_numbers(left, right, whole=bool((all_x % 1 == 0).all()))
    if chart.log:
        y_ticks = _round_powers(all_y.min(), all_y.max())
    else:
        y_ticks = _round_numbers(min(all_y.min(), 0), all_y.max(), whole=False)

    def across(x: Floats) -> Floats:
        return np.asarray(100 * (x - left) / (right - left))

    def down(y: Floats) -> Floats:
        (bottom, top), y = (np.log(y_ticks[[0, -1]]), np.log(y)) if chart.log else (y_ticks[[0, -1]], y)
        return np.asarray(100 * (top - y) / (top - bottom))

    x_ticks = x_ticks[(x_ticks >= left) & (x_ticks <= right)]
    return ChartLayout(
        list(zip(across(x_ticks).round(1).tolist(), map(_label, x_ticks), strict=True)),
        list(zip(down(y_ticks).round(1).tolist(), map(_label, y_ticks), strict=True)),
        [_path(across(x), down(y), each.style) for x, y, each in zip(xs, ys, chart.series, strict=True)],
    )
