"""Fitting the steering network, and keeping its best weights."""

import math
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from data.arrays import Floats
from lapwise.common.errors import InputError
from models.keras_import import keras
from train.common.loop import train_network
from train.common.optimiser import Muon, warm_up_then_cosine
from train.steering.batches import Views
from train.steering.settings import Recipe

CHECKS = 6
VALIDATION_VIEWS, VALIDATION_BATCH = 384, 64
CLEARLY_WORSE = 1.2  # times the lowest validation loss. That loss is noisy, so later weights win unless they pass this
CONSTANT_BELOW = 0.03  # of the labels' standard deviation
DIVERGED_ABOVE = 1.0  # the mean squared error of steering at full lock all the time


@dataclass
class History:
    """Mean squared errors at each check, and how the kept weights steer on the validation views."""

    views: list[int]
    training_loss: list[float]
    validation_loss: list[float]
    labels: Floats
    predictions: Floats
    interrupted: bool

    @property
    def kept_loss(self) -> float:
        """The validation loss of the weights that were kept."""
        return float(np.mean((self.predictions - self.labels) ** 2))


class _Validation:
    """Scores the network on the same views at every check, and remembers its best weights."""

    def __init__(self, views: Views) -> None:
        jobs = views.epoch(np.random.default_rng(0), VALIDATION_BATCH)
        self._batches = [job() for job in islice(jobs, VALIDATION_VIEWS // VALIDATION_BATCH)]
        self._lowest_loss = math.inf
        self.labels = np.concatenate([labels for _, labels in self._batches])
        self.best_weights: list[Any] = []
        self.best_predictions = np.zeros(0)

    def __call__(self, model: Any) -> dict[str, float]:
        predictions = np.concatenate([model.predict_on_batch(pictures)[:, 0] for pictures, _ in self._batches])
        loss = float(np.mean((predictions - self.labels) ** 2))
        if loss <= CLEARLY_WORSE * self._lowest_loss:
            self.best_weights, self.best_predictions = model.get_weights(), predictions
        self._lowest_loss = min(self._lowest_loss, loss)
        return {"loss": loss}


def fit(network: Any, training: Views, validation: Views, recipe: Recipe) -> History:
    """Train `network` in place. Ctrl-C ends it early, with the best weights so far."""
    random = np.random.default_rng(recipe.seed)
    steps = recipe.epochs * math.ceil(training.count / recipe.batch_size)
    rate = recipe.learning_rate
    remedy = f"Try a --learning-rate below {rate:g}, or another --seed."
    validate = _Validation(validation)
    curves = train_network(
        network,
        chain.from_iterable(training.epoch(random, recipe.batch_size) for _ in range(recipe.epochs)),
        steps=steps,
        checks=CHECKS,
        optimizer=keras.optimizers.Adam(rate) if recipe.optimiser == "adam" else Muon(warm_up_then_cosine(rate, steps)),
        loss="mse",
        validate=validate,
        bfloat16=True,
        if_diverged=remedy,
    )
    losses, labels, predictions = curves.validation["loss"], validate.labels, validate.best_predictions
    if not losses[-1] < DIVERGED_ABOVE:
        raise InputError(f"Training diverged: the loss is {losses[-1]:.3g}. No model was written. {remedy}")
    if predictions.std() <= CONSTANT_BELOW * labels.std():
        raise InputError(
            f"Training collapsed: the network steers {predictions[0]:+.3f} always. No model was written. {remedy}"
        )
    network.set_weights(validate.best_weights)
    return History(curves.views, curves.training["loss"], losses, labels, predictions, curves.interrupted)
