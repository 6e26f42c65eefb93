import os
import threading
from dataclasses import replace

import numpy as np
import psutil
import pytest

from data.log import read_recording
from lapwise.common.errors import InputError
from train.steering.surveying import surveying


@pytest.fixture(scope="module")
def recording(lap):
    path = lap / "surveyed.csv"
    path.write_text("".join((lap / "driving_log.csv").read_text().splitlines(keepends=True)[:120]))
    return read_recording(path)


@pytest.fixture
def workers(monkeypatch):
    """A function that lists the processes started since the test began."""
    monkeypatch.setattr("train.steering.surveying.usable_cores", lambda: 2)
    earlier = psutil.Process(os.getpid()).children()
    return lambda: [child for child in psutil.Process(os.getpid()).children() if child not in earlier]


def test_another_process_finds_the_same_road_and_leaves_nothing_behind(recording, workers):
    threads = set(threading.enumerate())
    with surveying([recording], apart=True) as surveyed:
        assert len(workers()) == 1
        assert set(threading.enumerate()) <= threads  # with one, Keras's import could not be silenced
        (apart,) = surveyed()
    with surveying([recording], apart=False) as surveyed:
        assert workers() == []
        (here,) = surveyed()
    assert (apart.faults, apart.doubts) == (here.faults, here.doubts)
    assert np.abs(apart.legs[0].road.middle - here.legs[0].road.middle).max() < 1e-6
    assert apart.legs[0].drive.recording is apart.recording


@pytest.mark.parametrize("apart", [False, True])
def test_a_frame_that_has_gone_is_named_in_one_message(recording, workers, capfd, apart):
    gone = replace(recording, images=[("gone.jpg", None, None)] * len(recording))
    with pytest.raises((InputError, OSError), match=r"gone\.jpg"), surveying([gone], apart=apart) as surveyed:
        surveyed()
    assert "Traceback" not in capfd.readouterr().err


def test_ctrl_c_meanwhile_ends_the_process(recording, workers):
    with pytest.raises(KeyboardInterrupt), surveying([recording], apart=True):
        raise KeyboardInterrupt
    assert workers() == []


def test_a_killed_process_is_reported(recording, workers):
    with surveying([recording], apart=True) as surveyed:
        workers()[0].kill()
        with pytest.raises(InputError, match="could not be surveyed"):
            surveyed()
