"""`--match`: finding a model's preprocessing from a recording's frames and logged steering."""

import math
from collections.abc import Sequence

import numpy as np

from data.car import CONSTANT_STEERING_SD
from data.log.motion_check import check_motion
from data.log.recording import Recording
from lapwise.common.errors import InputError
from lapwise.common.progress import progress
from models.load import Compiled
from models.runtime import Network
from models.steering.find_preprocessing import Trial, finalists
from models.steering.preprocessing import Layout, Preprocessing

FIRST_FRAMES, SECOND_FRAMES, FINAL_FRAMES = 64, 250, 1000  # in each round of the search
MIN_CORRELATION = 0.3
MIN_ROWS = 30


def match_preprocessing(
    compiled: Compiled, network: Network, layout: Layout, recordings: Sequence[Recording]
) -> tuple[Preprocessing, float]:
    """The best preprocessing, and its correlation with the logged steering."""
    rows = [(recording, row) for recording in recordings for row in range(len(recording))]
    for recording in recordings:
        if problem := check_motion(recording).steering_problem:
            raise InputError(f"{recording.source}: {problem}")
    if len(rows) < MIN_ROWS or len({recording.steering[row] for recording, row in rows}) < 2:
        raise InputError(f"--match needs a recording of at least {MIN_ROWS} rows, with some bends. A lap is best.")
    chosen = [rows[index] for index in np.unique(np.linspace(0, len(rows) - 1, FINAL_FRAMES).round().astype(int))]
    with progress(f"Matching {compiled.files.path.name}", None):
        frames = [recording.frame(row) for recording, row in chosen]
        logged = np.array([recording.steering[row] for recording, row in chosen])
        trial = Trial(network, layout, frames, logged, is_real=True)
        best = finalists(trial, compiled.description.scales_pixels, FIRST_FRAMES, SECOND_FRAMES)[0]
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
