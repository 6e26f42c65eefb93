"""Sharing work among the cores. Threads are enough, since the renderer, OpenCV and LiteRT release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, CancelledError, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Advance = Callable[[float], None]  # is told how much more of a job is done
Item = TypeVar("Item")
Done = TypeVar("Done")
WAKE_EVERY_S = 0.25  # on Windows, Ctrl-C cannot end a wait that has no limit


def usable_cores() -> int:
    """A container or a cluster may allow fewer than the computer has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def ahead_of_time(jobs: Iterable[Callable[[], Done]], threads: int) -> Generator[Done, None, None]:
    """The results of many short jobs in order, made a few ahead. An exception in a job is raised here unchanged."""
    waiting: deque[Future[Done]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for job in jobs:
            waiting.append(pool.submit(job))
            if len(waiting) > threads + 2:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def results_of(futures: Sequence[Future[Done]]) -> list[Done]:
    """In order. A failure is raised at once."""
    running = set(futures)
    while running:
        done, running = wait(running, WAKE_EVERY_S, FIRST_EXCEPTION)
        for future in done:
            future.result()
    return [future.result() for future in futures]


def side_by_side(
    work: Callable[[Item, Advance], Done], items: Iterable[Item], advance: Advance, *, threaded: bool = True
) -> list[Done]:
    """`work(item, advance)` for a few long jobs. After Ctrl-C or a failure, the others end as they next advance."""
    if not threaded:
        return [work(item, advance) for item in items]
    lock, ended = threading.Lock(), threading.Event()

    def advance_in_turn(amount: float) -> None:
        if ended.is_set():
            raise CancelledError
        with lock:
            advance(amount)

    with ThreadPoolExecutor(usable_cores()) as pool:
        try:
            return results_of([pool.submit(work, item, advance_in_turn) for item in items])
        finally:
            ended.set()
