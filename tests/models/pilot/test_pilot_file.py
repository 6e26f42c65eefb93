import re

import numpy as np
import pytest

import lapwise
from models.pilot.pilot import as_pilot
from models.pilot.pilot_file import load_pilot

FRAME = np.zeros((160, 320, 3), np.uint8)
OURS = "from lapwise import Pilot\n"
STEER = "def steer(frame): return 0.25\n"
OWN_THROTTLE = "class Mine(Pilot):\n    def __call__(self, frame, speed_mph): return self.steer(frame), 0.5\n"
SHORT = {"track": "pines", "laps": 0.02}


@pytest.fixture
def write(tmp_path):
    def written(text, name="pilot.py"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize(
    ("text", "command"),
    [
        (STEER, (0.25, 1)),
        (OURS + STEER + "if __name__ == '__main__': 1 / 0", (0.25, 1)),
        ("import numpy\ndef steer(frame): return numpy.full((1, 1), 0.25)", (0.25, 1)),
        ("from beside_the_pilot import steer", (0.25, 1)),
        (OURS + STEER + OWN_THROTTLE, (0.25, 0.5)),
        (OURS + "class Mine(Pilot):\n    def steer(self, frame): return 0.25", (0.25, 1)),
        (OURS + "class Mine(Pilot):\n    def __init__(self): super().__init__(lambda _: 0.25, 10)", (0.25, 0)),
        (OURS + OWN_THROTTLE + "pilot = Mine(lambda _: -1)", (-1, 0.5)),
        ("class Pilot:\n    def __call__(self, frame, speed_mph): return 0.25, 0.5", (0.25, 0.5)),
    ],
)
def test_what_a_file_may_define(write, text, command):
    write(STEER, "beside_the_pilot.py")
    assert (
        as_pilot(load_pilot(write(text), 20), 20)(FRAME, 10, *[0.0] * ("Mine(Pilot):\n    def __call" not in text))
        == command
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("print(1 / 0)", "defines no steer or Pilot or pilot, so it was not run"),
        ("def steer(frame):\n    return frame[999]", r"pilot.py, line 2 \(return frame\[999\]\): IndexError"),
        ("def steer(frame): pass", "returned None"),
        ("def steer(frame): raise SystemExit", "line 1.*SystemExit"),
        ("def steer(frame, speed): pass", "must take one argument"),
        (OURS + OWN_THROTTLE + OWN_THROTTLE.replace("Mine", "Other"), "several pilots"),
        (OURS + "class Mine(Pilot):\n    def __init__(self, gain): pass", "Mine needs arguments"),
    ],
)
def test_a_bad_pilot_costs_only_its_own_row(write, text, words):
    bad, good, _ = lapwise.score([write(text), write(STEER, "good.py")], **SHORT)
    assert re.search(words, bad.error)
    assert good.error is None


def test_a_file_is_not_run_because_it_is_in_a_folder(write, tmp_path):
    write(f"open({str(tmp_path / 'ran')!r}, 'w')\n{STEER}")
    with pytest.raises(lapwise.InputError, match="no model in"):
        lapwise.score(tmp_path, **SHORT)
    assert not (tmp_path / "ran").exists()


def test_each_pilot_imports_its_own_neighbours(write, tmp_path):
    for name, steering in (("ana", 0.1), ("ben", 0.2)):
        (tmp_path / name).mkdir()
        write(f"STEERING = {steering}", f"{name}/their_model.py")
        pilot = write("from their_model import STEERING\ndef steer(frame): return STEERING", f"{name}/pilot.py")
        assert load_pilot(pilot, 20)(FRAME) == steering


def test_it_is_served(write):
    pilot = write("from lapwise import load_steering\nsteer = load_steering()")
    result = lapwise.serve(pilot, sim=True, speed=25, track="pines", laps=0.1)
    assert (result.ending, result.off_road) == ("Finished", 0)
    with pytest.raises(lapwise.InputError, match="prepares its own frames"):
        lapwise.serve(pilot, sim=True, scale=255)


def test_a_command_with_a_pilot_ends_quietly(write, launch):
    process = launch("drive.score", write("def steer(frame): return 0.0"), "--laps", "0.01", "--track", "lake")
    assert (process.wait(60), "Traceback" in process.log()) == (0, False)
