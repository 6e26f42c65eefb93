"""The road's lines in a picture: its two edges and its middle, and the edges of the camera's own lane."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.arrays import Floats
from data.camera import BONNET_ROW, HEIGHT, WIDTH

OWN_LANE, LEFT_HALF, RIGHT_HALF = range(3)  # the bundled network's outputs
FRAME_ROWS = range(66, BONNET_ROW - 4, 4)  # where lines are looked for: the near road, on any slope
SHARPNESS_REACH = 2  # network pixels either side of a boundary, over which its sharpness is measured
LEAST_SHARPNESS = 0.35


class Line(IntEnum):
    """The first three values are each line's place across the road, in half-widths."""

    LEFT_EDGE = -1
    MIDDLE = 0
    RIGHT_EDGE = 1
    LANE_LEFT = 2
    LANE_RIGHT = 3


class LinePoints(NamedTuple):
    pixels: Floats  # (n, 2), in the frame
    lines: NDArray[np.intp]
    sharpness: Floats  # from 0 to 1; less where the network is unsure


def line_points(probabilities: NDArray[np.float32]) -> LinePoints:
    """Where the lines cross some rows of a simulator frame, given the bundled network's output for it."""
    row_px, column_px = HEIGHT / probabilities.shape[0], WIDTH / probabilities.shape[1]
    rows = (np.array(FRAME_ROWS) / row_px).astype(int)
    lane, left, right = probabilities[rows].transpose(2, 0, 1)
    # Each of these passes upwards through zero at its line. Another says that the right things are beside it.
    road = left + right
    rising = {
        Line.LEFT_EDGE: (road - 0.5, left - right),
        Line.MIDDLE: ((right - left) / 2, road - 0.5),
        Line.RIGHT_EDGE: (0.5 - road, right - left),
        Line.LANE_LEFT: (lane - 0.5, lane),
        Line.LANE_RIGHT: (0.5 - lane, lane),
    }
    level, plausible = np.array(list(rising.values())).transpose(1, 0, 2, 3)
    reach = SHARPNESS_REACH
    crosses = (level[..., reach : -reach - 1] < 0) & (level[..., reach + 1 : -reach] >= 0)
    kind, row, column = np.nonzero(crosses & (plausible[..., reach : -reach - 1] > 0))
    column += reach
    before, after = level[kind, row, column], level[kind, row, column + 1]
    sharpness = level[kind, row, column + 1 + reach] - level[kind, row, column - reach]
    pixels = np.column_stack([(column + before / (before - after) + 0.5) * column_px, (rows[row] + 0.5) * row_px]) - 0.5
    sharp = sharpness > LEAST_SHARPNESS
    return LinePoints(pixels[sharp], np.array(list(rising))[kind[sharp]], np.minimum(sharpness[sharp], 1.0))
