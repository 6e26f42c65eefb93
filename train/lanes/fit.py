"""Fitting a lane network to varied views of pairs."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from data.lane_masks import iou
from lapwise.common.errors import InputError
from lapwise.common.progress import progress
from models.keras_import import keras
from models.lanes.networks import ARCHITECTURES, COLUMNS, ROWS
from models.load import load_keras
from train.common.optimiser import Muon
from train.lanes.augment import framed, laneless, moved, relit
from train.lanes.settings import Settings
from train.lanes.sources import Source

CHECKS = 10
LANELESS_SHARE = 0.06
MOVED_SHARE = 0.6
EDGE_WEIGHT = 10  # metres are read from the edges, to a fraction of a pixel

Batch = NDArray[np.float32]


class Check(NamedTuple):
    """How training stood after some views."""

    views: int
    loss: float
    ious: dict[str, float]  # held back, by source


def batch_of(sources: Sequence[Source], count: int, random: np.random.Generator) -> tuple[Batch, Batch, Batch]:
    """Pictures, masks, and each pixel's weight in the loss."""
    pictures, masks = np.empty((count, ROWS, COLUMNS, 3), np.float32), np.empty((count, ROWS, COLUMNS, 1), np.float32)
    for place, choice in enumerate(random.integers(len(sources), size=count)):
        source = sources[choice]
        pair = source.training[random.integers(len(source.training))]
        if random.random() < LANELESS_SHARE:
            pair = laneless(pair, random)
        elif source.movable and random.random() < MOVED_SHARE:
            pair = moved(pair, random)
        pair = framed(pair, (COLUMNS, ROWS), random)
        pictures[place] = relit(np.asarray(cv2.cvtColor(pair, cv2.COLOR_RGBA2RGB), np.uint8), random)
        masks[place] = pair[..., 3:]
    masks /= 255
    edges = [cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) for mask in masks]
    return pictures, masks, 1 + EDGE_WEIGHT * np.array(edges, np.float32)


def held_back_iou(model: Any, source: Source) -> float:
    pairs = [cv2.resize(pair, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA) for pair in source.held_back.values()]
    found = (model.predict_on_batch(pair[None, ..., :3].astype(np.float32))[0, ..., 0] for pair in pairs)
    return float(np.mean([iou(lane > 0.5, pair[..., 3] > 127) for lane, pair in zip(found, pairs, strict=True)]))


def fit(
    sources: Sequence[Source],
    settings: Settings,
    start: Path | None = None,
    stopped: Callable[[], bool] = lambda: False,
) -> tuple[Any, list[Check]]:
    """A network trained from scratch, or from the weights of the file `start`, and how it got there.

    It ends early once `stopped` says so.
    """
    keras.utils.set_random_seed(settings.seed)
    random = np.random.default_rng(settings.seed)
    model = ARCHITECTURES[settings.arch]()
    if start:
        try:
            model.set_weights(load_keras(start).get_weights())
        except ValueError as error:
            raise InputError(f"{start} is not a {settings.arch}. Give a model that this command saved.") from error

    steps = max(1, settings.views // (settings.batch * CHECKS))
    warm_up = min(100, steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps * CHECKS - warm_up, warmup_target=settings.learning_rate, warmup_steps=warm_up
    )
    optimizer = Muon(rate, beta_2=0.99, weight_decay=settings.weight_decay, global_clipnorm=1.0)
    model.compile(optimizer, "binary_crossentropy", jit_compile=keras.backend.backend() == "jax")
    checks, views = [], 0
    with progress("Training", steps * CHECKS) as advance:
        for _ in range(CHECKS):
            model.reset_metrics()
            for _ in range(steps):
                mean_loss = model.train_on_batch(*batch_of(sources, settings.batch, random))
                views += settings.batch
                advance(1)
                if stopped():
                    break
            ious = {source.name: held_back_iou(model, source) for source in sources if source.held_back}
            checks.append(Check(views, float(mean_loss), ious))
            if stopped():
                break
    bare = ARCHITECTURES[settings.arch]()  # without the optimiser, which a saved file would name
    bare.set_weights(model.get_weights())
    return bare, checks
