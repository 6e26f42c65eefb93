"""Finding a model's outside preprocessing: the one with which it steers most like some frames' labels."""

import functools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from data.arrays import Floats
from data.camera import HEIGHT, WIDTH
from data.images import Picture
from models.runtime import Network
from models.settings import COLOURS
from models.steering.preprocessing import Layout, Preprocessing

# What public models do. Each list starts with the most usual.
ROWS = ((60, 135), (40, 140), (0, 160))
TOPS = (60, 50, 40, 70, 55, 65, 32, 20, 80, 0)
BOTTOMS = (135, 140, 160, 130, 150, 120)
COLUMNS = ((20, 300), (50, 270))
SCALES = ((1.0, 0.0), (255.0, -0.5), (255.0, 0.0), (127.5, -1.0))

# These are in merit, which is the inverse hyperbolic tangent of a correlation. First, what a choice must gain.
# Many models were trained on BGR by mistake and then driven on RGB, so BGR can flatter them.
USUAL_COLOURS = {"rgb": 0.0, "yuv": 0.1, "hsv": 0.1, "bgr": 0.3, "grey": 0.0, "saturation": 0.0}
RARE_COLOUR, CROPPED_COLUMNS = 0.25, 0.2
RARITY_ON_REAL_FRAMES = 0.2  # times the above
NEAR_TIE = 0.03
GOOD_ENOUGH = 1.2  # a correlation of 0.83. Beyond it a gain counts half, since a wrong crop can flatter a model
OUT_OF_REACH = 0.3  # a candidate this far behind is unlikely to catch up with another crop

USUAL_SIZE_RATIO = 2.0  # a good model's steering is at most this many times larger or smaller than the labels
SHORTLISTED, FINALISTS = 6, 3


class Trial:
    """Labelled frames, on which candidates are tried. Real ones are better evidence than the built-in simulator's."""

    def __init__(
        self, network: Network, layout: Layout, frames: Sequence[Picture], labels: Floats, *, is_real: bool
    ) -> None:
        self.network, self.layout, self.frames, self.labels, self.is_real = network, layout, frames, labels, is_real
        self.steered = functools.cache(self._steered)

    def _steered(self, candidate: Preprocessing) -> Floats:
        return np.array([self.network(candidate.prepare(frame, self.layout)).flat[0] for frame in self.frames], float)

    def thinned(self, count: int) -> "Trial":
        """Some of the frames, spread evenly over the labels' range."""
        by_label = np.argsort(self.labels, kind="stable")
        chosen = by_label[np.unique(np.linspace(0, len(by_label) - 1, count).round().astype(int))]
        frames = [self.frames[index] for index in chosen]
        return Trial(self.network, self.layout, frames, self.labels[chosen], is_real=self.is_real)

    def correlation(self, candidate: Preprocessing) -> float | None:
        """With the labels. None if either is constant, or not finite."""
        steered = self.steered(candidate)
        if not np.isfinite(steered).all() or steered.std() < 1e-9 or not self.labels.std():
            return None
        return float(np.corrcoef(steered, self.labels)[0, 1])

    def merit(self, candidate: Preprocessing) -> float:
        """Less for an unusual candidate, and for steering of the wrong size or mean, which a wrong scale causes."""
        steered, correlation = self.steered(candidate), self.correlation(candidate)
        if correlation is None:
            return -math.inf
        size = abs(math.log(steered.std() / self.labels.std()))
        bias = abs(steered.mean() - self.labels.mean()) / self.labels.std()
        misfit = 0.1 * size + 0.3 * max(0.0, size - math.log(USUAL_SIZE_RATIO)) + 0.3 * max(0.0, bias - 0.25)
        likeness = math.atanh(0.9999 * correlation)
        if self.is_real:
            return float(likeness - misfit - RARITY_ON_REAL_FRAMES * _rarity(candidate))
        return float(likeness - max(0.0, likeness - GOOD_ENOUGH) / 2 - misfit - _rarity(candidate))

    def best(self, candidates: Sequence[Preprocessing]) -> Preprocessing:
        """The first of those that nearly tie for the highest merit."""
        highest = max(map(self.merit, candidates))
        return next(candidate for candidate in candidates if self.merit(candidate) >= highest - NEAR_TIE)


def _rarity(candidate: Preprocessing) -> float:
    colour = USUAL_COLOURS.get(candidate.colour, RARE_COLOUR)
    return colour + CROPPED_COLUMNS * (candidate.columns != Preprocessing.columns)


def _unresized_rows(layout: Layout) -> list[tuple[int, int]]:
    """A model as wide as a frame nearly always takes some of its rows as they are."""
    bottoms = BOTTOMS if layout.columns == WIDTH else ()
    return [(bottom - layout.rows, bottom) for bottom in bottoms if layout.rows <= bottom <= HEIGHT]


def _kinds(layout: Layout, scales_pixels: bool) -> Iterator[Preprocessing]:
    for colour, (_, channel) in COLOURS.items():
        if (channel is None) == (layout.channels == 3):
            for scale, shift in SCALES[:1] if scales_pixels else SCALES:
                yield Preprocessing(colour=colour, scale=scale, shift=shift)


def _best_crop(trial: Trial, start: Preprocessing) -> Preprocessing:
    """Each edge is moved in turn."""
    if unresized := _unresized_rows(trial.layout):
        return trial.best([replace(start, rows=rows) for rows in unresized])
    best = trial.best([start, *(replace(start, rows=(top, start.rows[1])) for top in TOPS)])
    best = trial.best([best, *(replace(best, rows=(best.rows[0], bottom)) for bottom in BOTTOMS)])
    return trial.best([best, *(replace(best, columns=columns) for columns in COLUMNS)])


def finalists(trial: Trial, scales_pixels: bool, first_frames: int, second_frames: int) -> list[Preprocessing]:
    """The best crop for each of the best few colours and scales, the likeliest first.

    Colours and scales are ranked on `first_frames` of the frames, and crops are chosen on `second_frames`.
    """
    first, second = trial.thinned(first_frames), trial.thinned(second_frames)
    crops = _unresized_rows(trial.layout)[:2] or ROWS
    kinds = list(_kinds(trial.layout, scales_pixels))
    usual = [kind for kind in kinds if kind.colour in USUAL_COLOURS]
    starts = [replace(kind, rows=rows) for kind in usual for rows in crops]
    rows = max(starts, key=first.merit).rows
    ranked = [first.best([replace(kind, rows=each) for each in (crops if kind in usual else [rows])]) for kind in kinds]
    shortlist = sorted(ranked, key=first.merit, reverse=True)[:SHORTLISTED]
    leaders = sorted(shortlist, key=second.merit, reverse=True)[:FINALISTS]
    leaders = [each for each in leaders if second.merit(each) >= second.merit(leaders[0]) - OUT_OF_REACH]
    leaders += [each for each in shortlist if each.colour == kinds[0].colour and each not in leaders][:1]
    if trial.is_real:
        found = [_best_crop(second, _best_crop(second, each)) for each in leaders]
    else:  # a class must be graded quickly, and the crop hardly depends on the colour, so the others try the leader's
        cropped = _best_crop(second, leaders[0])
        found = [second.best([replace(each, rows=cropped.rows, columns=cropped.columns), each]) for each in leaders]
    found.sort(key=trial.merit, reverse=True)
    if trial.layout.columns != WIDTH:
        found[0] = trial.best([found[0], replace(found[0], resize="area"), replace(found[0], blur=3)])
    return found
