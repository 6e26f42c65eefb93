import threading
import time
from functools import partial

import pytest

from lapwise.common import cores

pytestmark = pytest.mark.windows


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(cores, "usable_cores", lambda: 2)


def test_results_keep_their_order_and_few_jobs_are_taken_ahead():
    taken = []

    def job(number):
        time.sleep(0.01 * (number % 2))
        return number

    results = cores.ahead_of_time((taken.append(number) or partial(job, number) for number in range(50)), 2)
    assert (next(results), len(taken)) == (0, 5)
    assert list(results) == list(range(1, 50))


def test_long_jobs_really_run_side_by_side_and_all_advance():
    both, advanced = threading.Barrier(2), []

    def work(number, advance):
        both.wait(30)
        advance(number)
        return -number

    assert cores.side_by_side(work, [1, 2], advanced.append) == [-1, -2]
    assert sorted(advanced) == [1, 2]


def test_a_failure_ends_the_other_jobs():
    def work(fails, advance):
        if fails:
            raise ValueError("no steering")
        while True:
            advance(1)

    with pytest.raises(ValueError, match="no steering"):
        cores.side_by_side(work, [False, True], lambda _: time.sleep(0.001))


def test_unthreaded_jobs_stay_on_the_caller_s_thread():
    threads = cores.side_by_side(lambda *_: threading.current_thread(), [1, 2], print, threaded=False)
    assert threads == [threading.current_thread()] * 2
