import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from models.lanes.finder import LaneFinder
from models.runtime import BUNDLED, Network
from models.steering.model import load_steering

FRAMES = np.random.default_rng(0).integers(0, 256, (12, 160, 320, 3), np.uint8)


@pytest.mark.parametrize(
    "load",
    [
        lambda: load_steering(None),
        lambda: lambda frame, finder=LaneFinder(): finder(frame).probabilities,  # noqa: B008
        lambda: Network((BUNDLED / "sign-finder.tflite").read_bytes(), (160, 320, 3)),
    ],
    ids=["steering", "lanes", "resized"],
)
def test_threads_sharing_a_network_get_the_answers_that_one_would(load):
    network, together = load(), threading.Barrier(4)
    expected = [network(frame) for frame in FRAMES]

    def count_right(start):
        together.wait()
        order = [(start + step) % len(FRAMES) for step in range(60)]
        return sum(np.array_equal(network(FRAMES[index]), expected[index]) for index in order)

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count_right, range(4))) == [60] * 4
