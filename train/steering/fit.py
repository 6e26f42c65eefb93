"""The training loop: views are made on other threads while the network learns, and the best weights are kept."""

import math
import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

import numpy as np

from data.arrays import Floats
from lapwise.common.errors import InputError
from lapwise.common.progress import progress
from models.keras_import import keras
from train.common.optimiser import Muon
from train.steering.batches import Batch, Job, Views
from train.steering.settings import Recipe

WORKERS = min(8, max(1, (os.cpu_count() or 2) // 2))
CHECKS = 6
VALIDATION_VIEWS = 384
CLEARLY_WORSE = 1.2  # the validation views are few, so later weights get the benefit of the doubt
WARM_UP_SHARE = 0.05
CONSTANT_BELOW = 0.03  # of the labels' spread
DIVERGED_ABOVE = 1.0  # the mean squared error of steering at full lock all the time


@dataclass
class History:
    """Mean squared errors at each check, and how the kept weights steer on the validation views."""

    views: list[int] = field(default_factory=list)
    training_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)
    labels: Floats = field(default_factory=lambda: np.zeros(0))
    predictions: Floats = field(default_factory=lambda: np.zeros(0))
    interrupted: bool = False

    @property
    def kept_loss(self) -> float:
        """The validation loss of the weights that were kept."""
        return float(np.mean((self.predictions - self.labels) ** 2))


def _prefetched(jobs: Iterable[Job], pool: ThreadPoolExecutor) -> Iterator[Batch]:
    """In order and a few ahead. A worker's error is raised here, as itself."""
    waiting: deque[Future[Batch]] = deque()
    for job in jobs:
        waiting.append(pool.submit(job))
        if len(waiting) > WORKERS + 2:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _optimizer(recipe: Recipe, steps: int) -> Any:
    if recipe.frames:
        return keras.optimizers.Adam(recipe.learning_rate)
    warm_up = math.ceil(steps * WARM_UP_SHARE)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), warmup_target=recipe.learning_rate, warmup_steps=warm_up
    )
    return Muon(schedule)


def _refuse_if_broken(history: History, recipe: Recipe) -> None:
    remedy = f"No model was written. Try a --learning-rate below {recipe.learning_rate:g}, or another --seed."
    if not history.validation_loss[-1] < DIVERGED_ABOVE or not math.isfinite(history.training_loss[-1]):
        raise InputError(f"Training diverged: the loss is {history.validation_loss[-1]:.3g}. {remedy}")
    if history.predictions.std() <= CONSTANT_BELOW * history.labels.std():
        raise InputError(f"Training collapsed: the network steers {history.predictions[0]:+.3f} always. {remedy}")


def fit(network: Any, training: Views, validation: Views, recipe: Recipe) -> History:
    """Train `network` in place. Ctrl-C ends it early, with the best weights so far."""
    random = np.random.default_rng(recipe.seed)
    steps = recipe.epochs * math.ceil(training.count / recipe.batch_size)
    check_every = math.ceil(steps / CHECKS)
    network.compile(_optimizer(recipe, steps), "mse")
    checks = [job() for job in islice(validation.epoch(np.random.default_rng(0), 64), VALIDATION_VIEWS // 64)]
    history, best = History(labels=np.concatenate([labels for _, labels in checks])), network.get_weights()
    seen = 0
    losses: list[float] = []

    def check() -> None:
        nonlocal best
        predictions = np.concatenate([network.predict_on_batch(pictures)[:, 0] for pictures, _ in checks])
        loss = float(np.mean((predictions - history.labels) ** 2))
        if not history.views or loss <= CLEARLY_WORSE * min(history.validation_loss):
            best, history.predictions = network.get_weights(), predictions
        history.views.append(seen)
        history.training_loss.append(float(np.mean(losses)) if losses else loss)
        history.validation_loss.append(loss)
        losses.clear()

    jobs = chain.from_iterable(training.epoch(random, recipe.batch_size) for _ in range(recipe.epochs))
    try:
        with ThreadPoolExecutor(WORKERS) as pool, progress("Training", steps) as advance:
            for step, (pictures, labels) in enumerate(_prefetched(jobs, pool), 1):
                losses.append(float(network.train_on_batch(pictures, labels.astype(np.float32)[:, None])))
                seen += len(labels)
                advance(1)
                if step % check_every == 0 or step == steps or not math.isfinite(losses[-1]):
                    check()
                    if not math.isfinite(history.training_loss[-1]):
                        break
    except KeyboardInterrupt:
        if not seen:
            raise
        history.interrupted = True
        check()
    network.set_weights(best)
    _refuse_if_broken(history, recipe)
    return history
