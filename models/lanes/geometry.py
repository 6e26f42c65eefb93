"""From a lane's probabilities to metres: its two edges, fitted on the ground as concentric arcs.

The camera's pitch is fitted with them, since the edges are parallel at only one pitch. That also absorbs the slope of
a hill. This is for the simulator's own camera; `any_camera` does without knowing it.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import (
    CENTRE_COLUMN,
    CENTRE_ROW,
    FOCAL_PX,
    FRAME_TO_LEVEL,
    HEIGHT,
    HEIGHT_M,
    HORIZON_ROW,
    WIDTH,
    transform,
)

Probabilities = NDArray[np.float32]

FAR_ROWS_PX = 4  # at the lane's far end, a row's ends are the crest or the limit of sight, and not its sides
NEAR_PX = 6  # edges nearer the horizon than this (29 m away) say little about the road beside the car
EDGE_ERROR_PX = 1.3  # of a perfectly sharp edge; a soft or slanting one is worse
ARC_ERROR_M = 0.05  # how far a road strays from one arc at 10 m, growing with the square of the distance
USUAL_WIDTH_M = 7.0  # the lake's
# The priors' standard deviations for (offset, width, slope, bend, horizon): on most frames, and on any road.
USUAL_SPREADS = np.array([10.0, 0.4, 0.06, 0.02, 2.0])
ANY_ROAD = np.diag(np.array([10.0, 2.0, 1.0, 0.05, 4.0]) ** -2)
MIN_POINTS = 6
MAX_ROUNDS = 6
SETTLED_PX = 0.1


class Shape(NamedTuple):
    """The lane beside the camera. Positive is to the right."""

    offset_m: float
    heading_rad: float
    width_m: float
    curvature_per_m: float
    error_m: float  # the offset's standard error, from the edges' softness, extent and scatter


def edge_points(probabilities: Probabilities, aspect: float) -> Floats:
    """Rows of (across, row, side, sharpness) where the lane meets something else, in a simulator frame's pixels.

    Only the widest run in a row counts, and an edge that has left the picture gives no point.
    """
    rows, columns = probabilities.shape
    inside = np.zeros((rows, columns + 2), np.bool_)
    inside[:, 1:-1] = probabilities > 0.5
    flat = inside.ravel()
    runs = np.flatnonzero(flat[1:] != flat[:-1]).reshape(-1, 2)  # the start and end of each run of lane pixels
    runs = runs[np.argsort(runs[:, 0] - runs[:, 1])]  # widest first
    runs = runs[np.unique(runs[:, 0] // (columns + 2), return_index=True)[1]]  # the first in each row
    row, column = np.divmod(runs.ravel(), columns + 2)  # an edge lies between this column and the one before
    off_the_border = (column > 1) & (column < columns - 1)
    off_the_ends = (row >= row[:1] + FAR_ROWS_PX * rows / HEIGHT) & (row < row[-1:] - 1)
    seen = off_the_border & off_the_ends
    row, column = row[seen], column[seen]
    before, after = probabilities[row, column - 1], probabilities[row, column]
    pixel_px = HEIGHT * aspect / columns
    across = (column + (0.5 - before) / (after - before) - (columns + 1) / 2) * pixel_px
    return np.array([across, (row + 0.5) * HEIGHT / rows - 0.5, np.sign(before - after), np.abs(before - after)])


def first_horizon(across: Floats, row: Floats, side: Floats) -> float:
    """A first guess: the row at which the lane's width would reach zero, or else the simulator's horizon."""
    both = np.flatnonzero(row[1:] == row[:-1])
    if len(both) < MIN_POINTS:
        return min(HORIZON_ROW, float(row[0]) - FAR_ROWS_PX)
    rows, widths = row[both], across[both + 1] - across[both]
    half = len(both) // 2
    growth = (widths[-half:].sum() - widths[:half].sum()) / (rows[-half:].sum() - rows[:half].sum())
    return float((rows.sum() - widths.sum() / max(growth, 1.0)) / len(both))


def fit_shape(probabilities: Probabilities) -> Shape | None:
    """The lane in a simulator's frame, or None if too little of its edges is in view."""
    across, row, side, sharpness = edge_points(probabilities, WIDTH / HEIGHT)
    if len(row) < MIN_POINTS:
        return None
    horizon = first_horizon(across, row, side)
    level = transform(FRAME_TO_LEVEL, np.column_stack([across + CENTRE_COLUMN, row]))  # the camera is slightly askew
    across, row = level[:, 0] - CENTRE_COLUMN, level[:, 1]
    expected = np.array([0, USUAL_WIDTH_M, 0, 0, 0.0])
    surprise = np.array([0, 2.0, 0, 0, horizon - HORIZON_ROW])
    terms = np.ones((5, len(row)))
    terms[1] = side / 2
    slope = bend = 0.0
    misfit = np.zeros(len(row))
    for attempt in range(MAX_ROUNDS):
        tilt = (CENTRE_ROW - horizon) / FOCAL_PX
        drop = row - horizon
        metres_per_px = HEIGHT_M * math.hypot(1, tilt) / np.maximum(drop, NEAR_PX)
        right = across * metres_per_px
        ahead = metres_per_px * (FOCAL_PX * math.hypot(1, tilt)) - HEIGHT_M * tilt
        # Concentric circles are linear in these terms: right = offset +- width / 2 + slope * ahead + bend * range² / 2.
        terms[2], terms[3] = ahead, (right * right + ahead * ahead) / 2
        terms[4] = (slope * ahead + 2 * bend * terms[3] - right) * metres_per_px / HEIGHT_M if attempt else 0
        variance = (EDGE_ERROR_PX * metres_per_px / sharpness) ** 2 + (ARC_ERROR_M / 100 * ahead**2) ** 2
        trust = (drop > NEAR_PX) / (1 + misfit)
        weighted = terms * (trust / variance)
        expected[4] = HORIZON_ROW - horizon
        # Robust weights: an outlying edge point, or a prior that the edges contradict, counts for less next round.
        prior = 1 / (USUAL_SPREADS**2 + surprise**2 / 2)
        evidence = weighted @ terms.T
        solution = np.linalg.solve(evidence + np.diag(prior), weighted @ right + prior * expected)
        surprise = solution - expected
        misfit = (right - solution @ terms) ** 2 / variance
        offset, width, slope, bend, shift = solution.tolist()
        horizon += max(-NEAR_PX, min(NEAR_PX, shift))
        if attempt >= 2 and abs(shift) < SETTLED_PX:
            break
    if np.count_nonzero(trust) < MIN_POINTS:
        return None
    left_m, right_m = (distance_to_arc_m(offset + half, slope, bend) for half in (-width / 2, width / 2))
    middle_m, stretch = (left_m + right_m) / 2, math.hypot(1, slope)
    scatter = max(1.0, float(misfit @ trust / trust.sum()))
    curvature = bend / max(stretch - bend * middle_m, 0.1)
    error_m = math.sqrt(np.linalg.inv(evidence + ANY_ROAD)[0, 0] * scatter)
    return Shape(middle_m, math.atan(slope), right_m - left_m, curvature, error_m)


def distance_to_arc_m(intercept: float, slope: float, bend: float) -> float:
    """The shortest way from the camera to the circle `right = intercept + slope * ahead + bend * range² / 2`."""
    stretch_squared = 1 + slope**2
    return 2 * intercept / (math.sqrt(stretch_squared) + math.sqrt(max(stretch_squared - 2 * bend * intercept, 0)))
