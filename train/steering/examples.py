"""From recordings to the examples that are trained on, for `train` and for other frameworks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.log.read import read_recordings
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from sim.lane_position import DESCRIPTIONS, DRIVER_KEPT, Keep
from sim.replay.reliability import CheckedLog
from sim.replay.reproject import Window
from sim.replay.survey import drivers_line
from train.common.batches import prefetched
from train.steering.batches import VALIDATION_VIEWS, Views, views_needed
from train.steering.labels import Split, split
from train.steering.settings import DEFAULT, RECIPE_OPTIONS, Recipe, ViewSettings
from train.steering.surveying import surveying


def _line_to_keep(chosen: str | None, logs: Sequence[CheckedLog]) -> Keep:
    """One line for all the logs, since labels that lead to different ones contradict each other."""
    with_lanes = [log.recording for log in logs if any(leg.road.lanes.max() > 1 for leg in log.legs)]
    drivers = drivers_line(with_lanes)
    keep = cast(Keep, chosen or drivers or "middle")
    if drivers:
        say(f"{DRIVER_KEPT[drivers]} The model is to keep to {DESCRIPTIONS[keep]}; --keep chooses.")
    elif chosen:
        say("This road has one lane, so the model keeps to its middle.")
    return keep


def prepare_examples(logs: Sequence[CheckedLog], recipe: Recipe) -> tuple[Split, Recipe]:
    """Split the logs' rows. The recipe comes back with its line to keep and its number of views."""
    keep = _line_to_keep(recipe.keep, logs)
    rows = split(logs, keep, recipe.validation_share, every_row=bool(recipe.frames))
    if not rows.training:
        raise InputError("The car hardly moves forwards in this recording, so there is nothing to learn. Record a lap.")
    views = None if recipe.frames else recipe.views or views_needed(rows.training)
    return rows, replace(recipe, keep=keep, views=views)


class Batches:
    """Iterate over it for one epoch of (frames, steering): uint8 RGB (batch, rows, columns, 3), and float32 (batch,).

    `validation` is the same for the held-out stretches. Its views never change; the others are new in each epoch.
    """

    def __init__(self, views: Views, recipe: Recipe, validation: "Batches | None" = None) -> None:
        self._views, self._recipe, self._random = views, recipe, np.random.default_rng(recipe.seed)
        self.validation, self.keep = validation, recipe.keep

    def __len__(self) -> int:
        return math.ceil(self._views.count / self._recipe.batch_size)

    def __iter__(self) -> Iterator[tuple[NDArray[np.uint8], NDArray[Any]]]:
        random = np.random.default_rng(0) if self.validation is None else self._random.spawn(1)[0]
        for frames, steering in prefetched(self._views.epoch(random, self._recipe.batch_size)):
            yield frames, steering.astype(np.float32)

    def __repr__(self) -> str:
        return f"<{len(self):,} batches of {self._recipe.batch_size} views>"


def batches_of(settings: ViewSettings) -> Batches:
    recipe = replace(DEFAULT, **settings.given(*RECIPE_OPTIONS))
    with surveying(read_recordings(settings.logs), apart=False) as surveyed:
        logs = surveyed()
    rows, recipe = prepare_examples(logs, recipe)
    for log in logs:
        for fault in log.faults:
            say(f"{log.recording.source}: {fault}")
    top, bottom = settings.rows or (0, HEIGHT)
    window = Window(top, bottom, *(settings.size or (bottom - top, WIDTH)))
    validation = Batches(Views(rows.validation, recipe, window, VALIDATION_VIEWS), recipe)
    return Batches(Views(rows.training, recipe, window, recipe.views or 0), recipe, validation)
