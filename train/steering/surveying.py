"""Surveying the recordings, in another process if this one has Keras to import meanwhile."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from data.log.recording import Recording
from lapwise.common.cores import Advance, usable_cores
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.worker import Crashed, Worker
from sim.replay.reliability import CheckedLog, check_log

FEWEST_ROWS = 10


def _checked(recordings: Sequence[Recording], _advance: Advance = lambda _: None) -> list[CheckedLog]:
    return [check_log(recording) for recording in recordings]


@contextmanager
def surveying(recordings: Sequence[Recording], *, apart: bool) -> Iterator[Callable[[], list[CheckedLog]]]:
    """Yield the function that gives the surveyed logs. If `apart`, the work begins now, on copies of the recordings."""
    if (count := sum(map(len, recordings))) < FEWEST_ROWS:
        raise InputError(f"{count} rows are too few to train on. Record at least a lap.")
    with closing(Worker()) as worker:
        wait = worker.start(_checked, recordings) if apart and usable_cores() > 1 else partial(_checked, recordings)

        def surveyed() -> list[CheckedLog]:
            say(f"Finding the road along {count:,} rows.")
            try:
                return wait()
            except Crashed as error:
                raise InputError(f"The road could not be surveyed. {error} The memory may be full.") from None

        yield surveyed
