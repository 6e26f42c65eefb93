"""Scoring many model files on every core, each where a crash or a hang cannot reach the others."""

import queue
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from drive.score.entries import Entry
from drive.score.result import Result
from drive.score.settings import ScoreSettings
from drive.score.trial import Scorer, failed, score_entry
from lapwise.common.cores import Advance, results_of, usable_cores
from lapwise.common.errors import InputError
from lapwise.common.user_code import is_python
from lapwise.common.worker import Worker
from models.load import compiles_slowly, load_compiled

PATIENCE_S = 60.0  # for a worker that shows no progress
OPENING_PATIENCE_S = 600.0  # to compile a very large network, or to find its preprocessing
REPORT_EVERY_S = 0.25

_scorer: Scorer | None = None  # in a worker, kept from one model to the next


def _set_up(scorer: Scorer, _advance: Advance) -> None:
    global _scorer
    _scorer = scorer


def _compile(path: Path, _advance: Advance) -> None:
    """This leaves it in the cache. What is wrong with a file is found again when it is scored."""
    with suppress(Exception):
        load_compiled(path)


def _score(entry: Entry, settings: ScoreSettings, advance: Advance) -> Result:
    unsent, due_s = 0.0, 0.0

    def now_and_then(share: float) -> None:
        nonlocal unsent, due_s
        unsent += share
        if time.monotonic() >= due_s:
            advance(unsent)
            unsent, due_s = 0.0, time.monotonic() + REPORT_EVERY_S

    assert _scorer
    return score_entry(entry, _scorer, settings, now_and_then)


def score_in_workers(entries: Sequence[tuple[Entry, Advance]], scorer: Scorer, settings: ScoreSettings) -> list[Result]:
    """Each entry comes with its progress function. The scorer and the settings must pickle.

    One worker compiles all the new files, since TensorFlow is large and slow to start.
    """
    compiler, compiling = Worker(), threading.Lock()
    workers = [Worker() for _ in range(min(usable_cores(), len(entries)))]
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def score(entry: Entry, advance: Advance) -> Result:
        worker, start_s = idle.get(), time.perf_counter()
        path = entry.source if isinstance(entry.source, Path) else None
        is_pilot, slow_start = bool(path and is_python(path)), (OPENING_PATIENCE_S, PATIENCE_S)
        try:
            if path and not is_pilot and compiles_slowly(path):
                with compiling:
                    compiler.call(_compile, path, patience_s=slow_start, advance=advance)
            if not worker.is_running:
                worker.call(_set_up, scorer, patience_s=slow_start, advance=advance)
            patience_s = (PATIENCE_S, PATIENCE_S) if is_pilot else slow_start
            result = worker.call(_score, entry, settings, patience_s=patience_s, advance=advance)
        except InputError as error:
            result = failed(entry, str(error))
        finally:
            if is_pilot:  # it may have changed anything in its process
                worker.stop()
            idle.put(worker)
        advance(1)
        return replace(result, seconds=round(time.perf_counter() - start_s, 1))

    with ThreadPoolExecutor(len(workers)) as threads:
        try:
            return results_of([threads.submit(score, *each) for each in entries])
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            for worker in (compiler, *workers):
                worker.close()
