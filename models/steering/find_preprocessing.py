"""Finding a model's outside preprocessing: the one with which it steers most like a recording."""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from data.arrays import Floats
from data.car import CONSTANT_STEERING_SD
from data.log.motion_check import check_motion
from data.log.recording import Recording
from lapwise.common.errors import InputError
from lapwise.common.progress import progress
from models.load import Compiled
from models.runtime import Network
from models.settings import COLOURS
from models.steering.preprocessing import Layout, Preprocessing

# Each list starts with what public models do most often, since the first candidate wins a near tie.
# fmt: off
ROWS = (
    (60, 135), (0, 160), (60, 140), (50, 135), (50, 140), (55, 135), (65, 135), (70, 135), (60, 130), (65, 140),
    (70, 140), (40, 135), (40, 140), (32, 135), (60, 160), (50, 160), (40, 160), (80, 160), (50, 150), (20, 140),
)
# fmt: on
SCALES = ((1.0, 0.0), (255.0, 0.0), (255.0, -0.5), (127.5, -1.0))
FIRST_FRAMES, SECOND_FRAMES, FINAL_FRAMES = 64, 250, 1000  # in each round of the search
FINALISTS = 3
NEAR_TIE = 0.03  # in merit
OUT_OF_REACH = 0.25  # in merit: a candidate this far behind is unlikely to catch up with another crop
USUAL_SIZE_RATIO = 2.0  # a good model's steering is at most this many times larger or smaller than a person's
MIN_CORRELATION = 0.3
MIN_ROWS = 30


class _Trial:
    """Frames spread evenly over `rows`, on which candidates are tried."""

    def __init__(self, network: Network, layout: Layout, rows: Sequence[tuple[Recording, int]], count: int) -> None:
        self.network, self.layout = network, layout
        chosen = [rows[index] for index in np.unique(np.linspace(0, len(rows) - 1, count).round().astype(int))]
        self.frames = [recording.frame(row) for recording, row in chosen]
        self.logged = np.array([recording.steering[row] for recording, row in chosen])
        self.steered = functools.cache(self._steered)

    def _steered(self, candidate: Preprocessing) -> Floats:
        return np.array([self.network(candidate.prepare(frame, self.layout)).flat[0] for frame in self.frames], float)

    def correlation(self, candidate: Preprocessing) -> float | None:
        """With the logged steering. None if either is constant, or not finite."""
        steered = self.steered(candidate)
        if not np.isfinite(steered).all() or steered.std() < 1e-9 or not self.logged.std():
            return None
        return float(np.corrcoef(steered, self.logged)[0, 1])

    def merit(self, candidate: Preprocessing) -> float:
        """The correlation, less penalties for steering of the wrong size or mean, which a wrong pixel scale causes."""
        steered, correlation = self.steered(candidate), self.correlation(candidate)
        if correlation is None:
            return -math.inf
        size = abs(math.log(steered.std() / self.logged.std())) - math.log(USUAL_SIZE_RATIO)
        bias = abs(steered.mean() - self.logged.mean()) / self.logged.std() - 0.5
        return float(math.atanh(0.9999 * correlation) - 0.3 * max(0.0, size) - 0.1 * max(0.0, bias))

    def best(self, candidates: Sequence[Preprocessing]) -> Preprocessing:
        """The first of those that nearly tie for the highest merit."""
        highest = max(map(self.merit, candidates))
        return next(candidate for candidate in candidates if self.merit(candidate) >= highest - NEAR_TIE)


def find_preprocessing(
    compiled: Compiled, network: Network, layout: Layout, recordings: Sequence[Recording]
) -> tuple[Preprocessing, float]:
    """The best preprocessing and its correlation.

    The colours and scales are ranked on a few frames. The crops of the best ones, and then the blur and the resizing,
    are chosen on more.
    """
    rows = [(recording, row) for recording in recordings for row in range(len(recording))]
    by_steering = sorted(rows, key=lambda pair: pair[0].steering[pair[1]])
    for recording in recordings:
        if problem := check_motion(recording).steering_problem:
            raise InputError(f"{recording.source}: {problem}")
    if len(rows) < MIN_ROWS or len({recording.steering[row] for recording, row in rows}) < 2:
        raise InputError(f"--match needs a recording of at least {MIN_ROWS} rows, with some bends. A lap is best.")
    colours = [name for name, (_, channel) in COLOURS.items() if (channel is None) == (layout.channels == 3)]
    scales = SCALES[:1] if compiled.description.scales_pixels else SCALES
    # A crop that needs no resizing is likely, and certain for a model that takes whole frames.
    fitting = [(bottom - layout.rows, bottom) for bottom in (160, 140, 135) if layout.columns == 320]
    crops = [crop for crop in fitting if crop[0] >= 0] + (list(ROWS) if layout[:2] != (160, 320) else [])
    kinds = [Preprocessing(colour=colour, scale=scale, shift=shift) for colour in colours for scale, shift in scales]

    with progress(f"Matching {compiled.files.path.name}", len(kinds) * 2) as advance:
        trial = _Trial(network, layout, by_steering, FIRST_FRAMES)
        ranked = []
        for kind in kinds:
            ranked.append(trial.best([replace(kind, rows=crop) for crop in crops[:3]]))
            advance(1)
        ranked.sort(key=trial.merit, reverse=True)
        trial = _Trial(network, layout, by_steering, SECOND_FRAMES)
        leaders = sorted(ranked[: 2 * FINALISTS], key=trial.merit, reverse=True)[:FINALISTS]
        leaders = [each for each in leaders if trial.merit(each) >= trial.merit(leaders[0]) - OUT_OF_REACH]
        finalists = []
        for leader in leaders:
            finalists.append(trial.best([replace(leader, rows=crop) for crop in crops]))
            advance(0.75 * len(kinds) / len(leaders))
        trial = _Trial(network, layout, rows, FINAL_FRAMES)
        best = trial.best(sorted(finalists, key=lambda each: colours.index(each.colour)))
        best = trial.best([replace(best, rows=crops[0]), best])
        best = trial.best([best, replace(best, blur=3), replace(best, resize="area")])
        advance(len(kinds))
    correlation = trial.correlation(best) or 0.0
    if trial.steered(best).std() < CONSTANT_STEERING_SD:
        raise InputError(
            f"{compiled.files.path} steers the same on every frame, whatever the preprocessing. Train it again."
        )
    # The best of many candidates correlates by chance with a short recording.
    if correlation < max(MIN_CORRELATION, 3.5 / math.sqrt(len(trial.frames))):
        raise InputError(
            f"No preprocessing makes {compiled.files.path} steer like this recording: the best, {best}, correlates "
            f"only {correlation:.2f}. Try a longer recording of its track, or give the options from its drive.py."
        )
    return best, correlation
