"""Proposing where a picture may hold signs of any kind, by running the finder network over an image pyramid.

For each cell the network gives a logit, the offset to a sign's centre in cells, and the logarithms of its
width and height in cells.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from data.arrays import Floats
from data.images import Picture, shrink
from data.signs.boxes import overlaps
from lapwise.common.errors import InputError
from lapwise.common.settings import PathLike
from models.load import Compiled, load_compiled
from models.runtime import BUNDLED, Network

FINDER_FILE = "sign-finder.tflite"
CELL_PX = 8
CELL_CENTRE_PX = 7.5  # three strided convolutions, each padded on its far side only
SMALLEST_PX, LARGEST_PX = 11.0, 46.0  # the signs that the network finds in one level of the pyramid
PYRAMID_STEP = 2.8
WELL_SIZED_PX = 14.5  # a tiny sign gets too large a box, so smaller ones are left to a finer level if there is one
MAX_PIXELS = 1400 * 800  # larger pictures are shrunk to this first
MAX_CELLS = 200
SAME_SIGN_OVERLAP = 0.3


class Proposal(NamedTuple):
    box: Floats  # left, top, right, bottom
    score: float


class Proposer:
    """Runs a compiled finder network on pictures of any size."""

    def __init__(self, path: PathLike | Compiled | None = None) -> None:
        model = load_compiled(path or BUNDLED / FINDER_FILE)
        self._network = functools.lru_cache(maxsize=16)(lambda shape: Network(model.content, shape))
        if not self._is_a_finder():
            raise InputError(
                f"{model.files.path} is not a sign finder. Train one with `python -m train.signs --scenes`."
            )

    def _is_a_finder(self) -> bool:
        probe = np.zeros((2 * CELL_PX, 3 * CELL_PX, 3))
        try:
            return self._network(probe.shape)(probe).shape == (2, 3, 5)
        except (RuntimeError, ValueError):  # a network for one size of picture
            return False

    def __call__(self, picture: Picture, min_score: float, most: int, min_px: float = SMALLEST_PX) -> list[Proposal]:
        """The `most` likeliest places, best first."""
        size = np.array(picture.shape[1::-1])
        scale = min(1.0, math.sqrt(MAX_PIXELS / size.prod()))
        level, found = picture, [np.empty((0, 5))]
        while size.min() * scale >= 2 * CELL_PX:
            level_size = np.round(size * scale / CELL_PX).astype(int) * CELL_PX
            level = shrink(level, *level_size.tolist())
            found.append(self._cells(level, min_score, min_px) * (*np.tile(size / level_size, 2), 1))
            scale, min_px = scale / PYRAMID_STEP, WELL_SIZED_PX
        cells = np.concatenate(found)
        cells = cells[np.argsort(-cells[:, 4])[:MAX_CELLS]]
        proposals: list[Proposal] = []
        # Non-maximum suppression: the best cell's box is averaged with those that overlap it, and they are dropped.
        while len(cells) and len(proposals) < most:
            overlap = overlaps(cells[:1, :4], cells[:, :4])[0]
            overlap[0] = 1
            box = np.average(cells[:, :4], axis=0, weights=(overlap > 0.5) * cells[:, 4] ** 2)
            proposals.append(Proposal(box, float(cells[0, 4])))
            cells = cells[overlap < SAME_SIGN_OVERLAP]
        return proposals

    def _cells(self, level: Picture, min_score: float, min_px: float) -> Floats:
        """Rows of box and score."""
        grid = self._network(level.shape)(level)
        likely = grid[..., 0] > math.log(min_score / (1 - min_score))
        rows, columns = np.nonzero(likely & (np.maximum(grid[..., 3], grid[..., 4]) >= math.log(min_px / CELL_PX)))
        cells = grid[rows, columns].astype(np.float64)
        centres = (np.stack([columns, rows], axis=1) + cells[:, 1:3]) * CELL_PX + CELL_CENTRE_PX
        halves = np.exp(np.clip(cells[:, 3:], -1, 3)) * CELL_PX / 2
        return np.hstack([centres - halves, centres + halves, 1 / (1 + np.exp(-cells[:, :1]))])
