"""Batches, and making them on other threads while a network learns. This needs no Keras."""

from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lapwise.common.cores import ahead_of_time, usable_cores

WORKERS = min(8, max(1, usable_cores() // 2))
Batch = tuple[NDArray[Any], ...]  # inputs, targets and, optionally, each target's weight in the loss
MakeBatch = Callable[[np.random.Generator], Batch]
BatchJob = Callable[[], Batch]  # makes one batch, on a worker thread


def random_jobs(make_batch: MakeBatch, seed: int) -> Iterator[BatchJob]:
    """Endless jobs, each with its own random numbers, so a seed gives the same batches on any number of threads."""
    random = np.random.default_rng(seed)
    while True:
        yield partial(make_batch, random.spawn(1)[0])


def prefetched(jobs: Iterable[BatchJob]) -> Generator[Batch, None, None]:
    """The jobs' batches in order, made a few steps ahead. Half of the cores are left for the network."""
    return ahead_of_time(jobs, WORKERS)
