"""Finding a model's outside preprocessing: the recipe under which it steers most like a recording."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from data.arrays import Floats
from data.car import CONSTANT_STEERING_SD
from data.log.motion_check import check_motion
from data.log.recording import Recording
from lapwise.common.errors import InputError
from lapwise.common.progress import progress
from models.load import Compiled
from models.options import COLOURS
from models.runtime import Network
from models.steering.preprocessing import Layout, Preprocessing

# Each list starts with what public models do most often, which wins a near tie.
# fmt: off
ROWS = (
    (60, 135), (0, 160), (60, 140), (50, 135), (50, 140), (55, 135), (65, 135), (70, 135), (60, 130), (65, 140),
    (70, 140), (40, 135), (40, 140), (32, 135), (60, 160), (50, 160), (40, 160), (80, 160), (50, 150), (20, 140),
)
# fmt: on
SCALES = ((1.0, 0.0), (255.0, 0.0), (255.0, -0.5), (127.5, -1.0))
FIRST_FRAMES, SECOND_FRAMES, FINAL_FRAMES = 64, 250, 1000
FINALISTS = 3
NEAR_TIE = 0.03
OUT_OF_REACH = 0.25  # more merit than another crop is likely to bring
USUAL_SIZE_RATIO = 2.0  # a good model's steering varies about this much more or less than a person's, at most
MIN_CORRELATION = 0.3
MIN_ROWS = 30


class _Trial:
    """Frames spread evenly over the recordings, on which to try recipes."""

    def __init__(self, network: Network, layout: Layout, rows: Sequence[tuple[Recording, int]], count: int) -> None:
        self.network, self.layout = network, layout
        chosen = [rows[index] for index in np.unique(np.linspace(0, len(rows) - 1, count).round().astype(int))]
        self.frames = [recording.frame(row) for recording, row in chosen]
        self.steering = np.array([recording.steering[row] for recording, row in chosen])
        self._results: dict[Preprocessing, tuple[float, float]] = {}

    def _steered(self, recipe: Preprocessing) -> Floats:
        return np.array([self.network(recipe.prepare(frame, self.layout)).flat[0] for frame in self.frames], float)

    def spread(self, recipe: Preprocessing) -> float:
        return float(self._steered(recipe).std())

    def result(self, recipe: Preprocessing) -> tuple[float, float]:
        """The merit and the correlation. Correlation alone cannot see a wrong scale, which shows in the size."""
        if recipe not in self._results:
            steered = self._steered(recipe)
            if not np.isfinite(steered).all() or steered.std() < 1e-9 or not self.steering.std():
                return -math.inf, 0.0
            correlation = float(np.corrcoef(steered, self.steering)[0, 1])
            size = abs(math.log(steered.std() / self.steering.std())) - math.log(USUAL_SIZE_RATIO)
            bias = abs(steered.mean() - self.steering.mean()) / self.steering.std() - 0.5
            merit = math.atanh(0.9999 * correlation) - 0.3 * max(0.0, size) - 0.1 * max(0.0, bias)
            self._results[recipe] = merit, correlation
        return self._results[recipe]

    def best(self, recipes: Iterable[Preprocessing]) -> Preprocessing:
        merits = {recipe: self.result(recipe)[0] for recipe in recipes}
        return next(recipe for recipe, merit in merits.items() if merit >= max(merits.values()) - NEAR_TIE)


def find_recipe(
    compiled: Compiled, network: Network, layout: Layout, recordings: Sequence[Recording]
) -> tuple[Preprocessing, float]:
    """The best recipe and its correlation. Few frames sift the colours and scales; more settle the details."""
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
        sifted = []
        for kind in kinds:
            sifted.append(trial.best(replace(kind, rows=crop) for crop in crops[:3]))
            advance(1)
        sifted.sort(key=lambda recipe: -trial.result(recipe)[0])
        trial = _Trial(network, layout, by_steering, SECOND_FRAMES)
        leaders = sorted(sifted[: 2 * FINALISTS], key=lambda recipe: -trial.result(recipe)[0])[:FINALISTS]
        leaders = [each for each in leaders if trial.result(each)[0] >= trial.result(leaders[0])[0] - OUT_OF_REACH]
        finalists = []
        for leader in leaders:
            finalists.append(trial.best(replace(leader, rows=crop) for crop in crops))
            advance(0.75 * len(kinds) / len(leaders))
        trial = _Trial(network, layout, rows, FINAL_FRAMES)
        best = trial.best(sorted(finalists, key=lambda recipe: colours.index(recipe.colour)))
        best = trial.best([replace(best, rows=crops[0]), best])
        best = trial.best([best, replace(best, blur=3), replace(best, resize="area")])
        advance(len(kinds))
    correlation = trial.result(best)[1]
    if trial.spread(best) < CONSTANT_STEERING_SD:
        raise InputError(
            f"{compiled.files.path} steers the same on every frame, whatever the preprocessing. Train it again."
        )
    # The best of many candidates correlates by chance with a short recording.
    if correlation < max(MIN_CORRELATION, 3.5 / math.sqrt(len(trial.frames))):
        raise InputError(
            f"No recipe makes {compiled.files.path} steer like this recording: the best, {best}, correlates only "
            f"{correlation:.2f}. Try a longer recording of its track, or give the options from its drive.py."
        )
    return best, correlation
