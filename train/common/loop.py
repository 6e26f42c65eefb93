"""The training loop of every trainer. It knows nothing about the network, its inputs or its outputs."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.progress import progress
from models.keras_import import keras
from train.common.precision import mixed_precision

WORKERS = min(8, max(1, (os.cpu_count() or 2) // 2))

Batch = tuple[NDArray[Any], ...]  # inputs, targets and, optionally, each target's weight in the loss
MakeBatch = Callable[[np.random.Generator], Batch]
BatchJob = Callable[[], Batch]  # makes one batch, on a worker thread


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


def random_jobs(make_batch: MakeBatch, seed: int) -> Iterator[BatchJob]:
    """Endless jobs, each with its own random numbers, so a seed gives the same batches on any number of threads."""
    random = np.random.default_rng(seed)
    while True:
        yield partial(make_batch, random.spawn(1)[0])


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
    `InputError`, which ends with the advice `if_diverged`.
    """
    # A wrapper is compiled, so that the network's saved file does not name an optimiser that stock Keras lacks.
    model = keras.Sequential([network])
    model.compile(optimizer, loss, metrics=list(metrics))
    curves, views, check_every = Curves(), 0, math.ceil(steps / checks)
    step_results = []
    with (
        mixed_precision(network) if bfloat16 else nullcontext(),
        deferred_ctrl_c() as ctrl_c,
        ThreadPoolExecutor(WORKERS) as pool,
        progress(title, steps) as advance,
    ):
        for step, batch in enumerate(_prefetched(islice(jobs, steps), pool), 1):
            result = model.train_on_batch(*batch, return_dict=True)
            if step == 1 and ctrl_c.is_set():  # during the slow first step, so there is nothing worth keeping
                raise KeyboardInterrupt
            if not math.isfinite(result["loss"]):
                raise InputError(
                    f"Training diverged: the loss is {result['loss']}. No model was written. {if_diverged}"
                )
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


def _prefetched(jobs: Iterable[BatchJob], pool: ThreadPoolExecutor) -> Iterator[Batch]:
    """The jobs' batches in order, made a few steps ahead. An exception in a job is raised here unchanged."""
    waiting: deque[Future[Batch]] = deque()
    for job in jobs:
        waiting.append(pool.submit(job))
        if len(waiting) > WORKERS + 2:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
