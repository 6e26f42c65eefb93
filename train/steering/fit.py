"""Fitting the steering network, and keeping its best weights."""

import math
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from data.arrays import Floats
from lapwise.common.messages import say
from models.keras_import import keras
from models.steering.networks import WHITENING
from train.common.batches import Batch, BatchJob
from train.common.loop import Failed, train_network
from train.common.optimiser import Muon, warm_up_then_cosine
from train.common.own_network import quieten
from train.steering.batches import VALIDATION_VIEWS, Views
from train.steering.settings import Recipe
from train.steering.whitening import whiten

CHECKS = 10
COLLAPSE_SHOWS_BY = 3  # checks
GENTLER_BY = 5
VALIDATION_BATCH = 64
WHITENING_VIEWS = 64
CLEARLY_WORSE = 1.2  # times the lowest validation loss. That loss is noisy, so later weights win unless they pass this
# Shares of the labels' standard deviation. A whitened network starts nearly constant, and collapses only by dying.
CONSTANT_BELOW, WHITENED_CONSTANT_BELOW = 0.03, 1e-4


@dataclass
class History:
    """Mean squared errors at each check, and how the kept weights steer on the validation views."""

    views: list[int]
    training_loss: list[float]
    validation_loss: list[float]
    shown_labels: Floats  # of the views that it was trained on
    labels: Floats
    predictions: Floats
    interrupted: bool

    @property
    def kept_loss(self) -> float:
        """The validation loss of the weights that were kept."""
        return float(np.mean((self.predictions - self.labels) ** 2))


class _Validation:
    """Scores the network on the same views at every check, and remembers its best weights."""

    def __init__(self, views: Views, remedy: str, whitened: bool) -> None:
        jobs = views.epoch(np.random.default_rng(0), VALIDATION_BATCH)
        self._batches = [job() for job in islice(jobs, VALIDATION_VIEWS // VALIDATION_BATCH)]
        self._lowest_loss, self._checks, self._remedy = math.inf, 0, remedy
        self.pictures = self._batches[0][0]
        self.labels = np.concatenate([labels for _, labels in self._batches])
        self._constant_below = (WHITENED_CONSTANT_BELOW if whitened else CONSTANT_BELOW) * self.labels.std()
        self.best_weights: list[Any] = []
        self.best_predictions = np.zeros(0)

    def __call__(self, model: Any) -> dict[str, float]:
        predictions = np.concatenate([model.predict_on_batch(pictures)[:, 0] for pictures, _ in self._batches])
        loss = float(np.mean((predictions - self.labels) ** 2))
        if loss <= CLEARLY_WORSE * self._lowest_loss:
            self.best_weights, self.best_predictions = model.get_weights(), predictions
        self._lowest_loss = min(self._lowest_loss, loss)
        self._checks += 1
        if self._checks >= COLLAPSE_SHOWS_BY:
            self.refuse_collapse(predictions)
        return {"loss": loss}

    def refuse_collapse(self, predictions: Floats) -> None:
        if predictions.std() <= self._constant_below:
            steers = f"the network steers {predictions[0]:+.3f} always"
            raise Failed(f"Training collapsed: {steers}. No model was written. {self._remedy}")


def fit(network: Any, training: Views, validation: Views, recipe: Recipe, may_retry: bool) -> tuple[History, Recipe]:
    """Train `network` in place, and if that fails, once more at a lower rate. Also returns the recipe that was used.

    Ctrl-C ends it early, with the best weights so far.
    """
    if recipe.whitened:
        whiten(network, next(training.epoch(np.random.default_rng(recipe.seed), WHITENING_VIEWS))()[0])
    for layer in network.layers:
        if layer.name == WHITENING:  # in a model that is fine-tuned too, since a step would swamp its small weights
            layer.trainable = False
    first_weights = network.get_weights()
    try:
        return _fit_once(network, training, validation, recipe), recipe
    except Failed as failure:
        if not may_retry:
            raise
        recipe = replace(recipe, learning_rate=recipe.learning_rate / GENTLER_BY)
        say(f"{str(failure).partition(':')[0]}. Trying once more, at a learning rate of {recipe.learning_rate:g}.")
    network.set_weights(first_weights)
    return _fit_once(network, training, validation, recipe), recipe


def _fit_once(network: Any, training: Views, validation: Views, recipe: Recipe) -> History:
    random, shown = np.random.default_rng(recipe.seed), list[Floats]()
    steps = recipe.epochs * math.ceil(training.count / recipe.batch_size)
    rate = recipe.learning_rate
    remedy = f"Try a --learning-rate below {rate:g}, or another --seed."
    validate = _Validation(validation, remedy, recipe.whitened)
    if recipe.new_design:
        quieten(network, validate.pictures[:8], float(validate.labels.std()))

    def noting_labels(job: BatchJob) -> Batch:
        batch = job()
        shown.append(batch[1])
        return batch

    jobs = chain.from_iterable(training.epoch(random, recipe.batch_size) for _ in range(recipe.epochs))
    is_adam = recipe.optimiser == "adam"
    curves = train_network(
        network,
        (partial(noting_labels, job) for job in jobs),
        steps=steps,
        checks=CHECKS,
        optimizer=keras.optimizers.Adam(rate) if is_adam else Muon(warm_up_then_cosine(rate, steps), recipe.new_design),
        loss="mse",
        validate=validate,
        bfloat16=True,
        if_diverged=remedy,
    )
    losses, labels, predictions = curves.validation["loss"], validate.labels, validate.best_predictions
    if not losses[-1] < np.mean((1 + np.abs(labels)) ** 2):  # as if it always steered the wrong way at full lock
        raise Failed(f"Training diverged: the loss is {losses[-1]:.3g}. No model was written. {remedy}")
    validate.refuse_collapse(predictions)
    network.set_weights(validate.best_weights)
    return History(
        curves.views, curves.training["loss"], losses, np.concatenate(shown), labels, predictions, curves.interrupted
    )
