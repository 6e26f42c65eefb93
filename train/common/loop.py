"""The training loop of every trainer. It knows nothing about the network, its inputs or its outputs."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np

from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.progress import progress
from models.keras_import import keras
from train.common.batches import Batch, BatchJob, prefetched
from train.common.precision import mixed_precision

STATISTICS_SHARE = 1 / 60  # of the steps: the longest that batch normalisation remembers


class Failed(InputError):
    """Training diverged or collapsed, which a lower learning rate may mend."""


@dataclass
class Curves:
    """The learning curves. Every list has one entry for each check."""

    views: list[int] = field(default_factory=list)  # pictures shown so far
    training: dict[str, list[float]] = field(default_factory=dict)  # "loss" and the metrics: means since the last check
    validation: dict[str, list[float]] = field(default_factory=dict)
    share_done: float = 0.0  # of the planned steps
    interrupted: bool = False  # by Ctrl-C

    def add(self, views: int, step_results: Sequence[Mapping[str, float]], validation: Mapping[str, float]) -> None:
        self.views.append(views)
        for name in step_results[0]:
            self.training.setdefault(name, []).append(float(np.mean([result[name] for result in step_results])))
        for name, value in validation.items():
            self.validation.setdefault(name, []).append(value)


def train_network(
    network: Any,
    jobs: Iterable[BatchJob],
    *,
    steps: int,
    checks: int,
    optimizer: Any,
    loss: Any,
    metrics: Sequence[Any] = (),
    validate: Callable[[Any], Mapping[str, float]] = lambda model: {},
    bfloat16: bool = False,
    title: str = "Training",
    if_diverged: str = "Try another --seed.",
) -> Curves:
    """Train a Keras model in place on `steps` batches, which other threads make while it learns.

    At `checks` even intervals, and at the end, `validate` gets a compiled model with the current weights and returns
    its scores by name. Ctrl-C ends the training early and keeps what was learnt. A loss that is not finite raises
    `Failed`, which ends with the advice `if_diverged`.
    """
    # A wrapper is compiled, so that the network's saved file does not name an optimiser that stock Keras lacks.
    model = keras.Sequential([network])
    model.compile(optimizer, loss, metrics=list(metrics))
    if network.built:
        optimizer.build(network.trainable_variables)  # here, where it can read their values
    curves, views, check_every = Curves(), 0, math.ceil(steps / checks)
    step_results, size = [], 0
    with (
        mixed_precision(network) if bfloat16 else nullcontext(),
        deferred_ctrl_c() as ctrl_c,
        _quick_statistics(network, steps),
        closing(prefetched(islice(jobs, steps))) as batches,
        progress(title, steps) as advance,
    ):
        for step, batch in enumerate(batches, 1):
            size = max(size, len(batch[0]))
            result = model.train_on_batch(*_filled(batch, size), return_dict=True)
            if step == 1 and ctrl_c.is_set():  # during the slow first step, so there is nothing worth keeping
                raise KeyboardInterrupt
            if not math.isfinite(result["loss"]):
                raise Failed(f"Training diverged: the loss is {result['loss']}. No model was written. {if_diverged}")
            step_results.append(result)
            views += len(batch[0])
            advance(1)
            curves.share_done, curves.interrupted = step / steps, ctrl_c.is_set()
            if step % check_every == 0 or step == steps or curves.interrupted:
                curves.add(views, step_results, validate(model))
                step_results.clear()
            if curves.interrupted:
                break
    optimizer.finalize_variable_values(model.trainable_weights)  # takes the averaged weights, if it keeps any
    return curves


def _filled(batch: Batch, size: int) -> Batch:
    """A short batch repeats its pictures, since Keras would compile the step again for a new size."""
    return batch if len(batch[0]) == size else tuple(np.resize(part, (size, *part.shape[1:])) for part in batch)


def all_layers(model: Any) -> list[Any]:
    """In order, with the layers of any inner model in its place."""
    return [
        each for layer in model.layers for each in (all_layers(layer) if isinstance(layer, keras.Model) else [layer])
    ]


@contextmanager
def _quick_statistics(network: Any, steps: int) -> Iterator[None]:
    """Keras's usual momentum suits long runs. After a short one, the statistics would still be near their start."""
    layers = [layer for layer in all_layers(network) if isinstance(layer, keras.layers.BatchNormalization)]
    momenta = [layer.momentum for layer in layers]
    for layer in layers:
        layer.momentum = min(layer.momentum, max(0.8, 1 - 1 / (steps * STATISTICS_SHARE)))
    try:
        yield
    finally:
        for layer, momentum in zip(layers, momenta, strict=True):
            layer.momentum = momentum
