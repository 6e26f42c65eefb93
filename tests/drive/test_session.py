import base64
import time

import pytest

from drive.session import Controls, Session


class Line:
    """A session with no socket, on a clock that the test moves."""

    def __init__(self, pilot, grey, unity=True):
        self.sent, self.steps, self.grey = [], [], grey
        self.controls = Controls(9.0)
        self.session = Session(
            1, pilot, self.controls, lambda *reply: self.sent.append(reply), self.steps.append, unity=unity
        )

    def frame(self, level=100, **fields):
        telemetry = {"speed": "0", "image": base64.b64encode(self.grey(level)).decode()} | fields
        self.session.receive({key: value for key, value in telemetry.items() if value is not None}, time.perf_counter())

    def after(self, seconds):
        self.session.tick(time.perf_counter() + seconds)

    def replies(self):
        replies = [tuple(map(float, fields.values())) if event == "steer" else event for event, fields in self.sent]
        self.sent.clear()
        return replies


def test_the_older_of_two_opening_frames_is_dropped(pilot, grey):
    line = Line(pilot, grey)
    line.frame(110)
    line.frame(120)
    line.frame(130)
    assert [steering for steering, _ in line.replies()] == [0.2, 0.3]


def test_a_lone_opening_frame_is_answered(pilot, grey):
    line = Line(pilot, grey)
    line.frame(110)
    line.after(0.11)
    line.frame(120)
    line.frame(130)
    assert [steering for steering, _ in line.replies()] == [0.1, 0.2, 0.3]


def test_silence_is_nudged_less_and_less_often_and_needless_nudges_are_absorbed(pilot, grey):
    line = Line(pilot, grey)
    line.frame()
    line.frame()
    line.replies()
    line.after(0.9)
    assert (line.replies(), line.session.state) == ([], "driving")
    for tenth in range(10, 80):
        line.after(tenth / 10)
    assert (line.replies(), line.session.state) == (["manual"] * 3, "stalled")
    for level in (110, 120, 130, 140):  # Unity had only paused: one frame for the reply and one for each nudge
        line.frame(level)
    assert [steering for steering, _ in line.replies()] == [0.4]


def test_an_ordinary_client_is_neither_held_nor_nudged(pilot, grey):
    line = Line(pilot, grey, unity=False)
    line.frame(110)
    line.after(5)
    assert [steering for steering, _ in line.replies()] == [0.1]


@pytest.mark.parametrize("empty", [None, {}])
def test_manual_mode(pilot, grey, empty):
    line = Line(pilot, grey, unity=False)
    line.session.receive(empty, time.perf_counter())
    assert (line.replies(), line.session.state, line.steps) == (["manual"], "manual", [])


@pytest.mark.parametrize(
    ("level", "fields", "problem"),
    [
        (100, {"image": base64.b64encode(b"\xff\xd8 cut").decode()}, "not a whole JPEG"),
        (100, {"image": "é"}, "not base64"),
        (100, {"image": None}, "no image"),
        (100, {"speed": None}, "no speed"),
        (100, {"speed": "NaN"}, "not a number"),
        (100, {"sim_time": "1e300"}, "out of range"),
        (255, {}, "steering is nan"),
    ],
)
def test_a_bad_frame_gets_the_last_steering_and_no_throttle(pilot, grey, level, fields, problem):
    line = Line(pilot, grey, unity=False)
    line.frame(130)
    line.frame(level, **fields)
    assert line.replies() == [(0.3, 1.0), (0.3, 0.0)]
    assert problem in line.steps[-1].problem


def test_parking_is_the_last_word_and_never_a_brake(pilot, grey):
    line = Line(pilot, grey, unity=False)
    line.frame(130, speed="25")
    assert line.replies()[0][1] < 0
    line.session.park()
    line.frame(100)
    line.after(5)
    assert line.replies() == [(0.3, 0.0)]


@pytest.mark.parametrize(
    ("controls", "target_mph"),
    [(Controls(20), 20), (Controls(20, limit_mph=12), 12), (Controls(9, limit_mph=12), 9), (Controls(20, True), 0)],
)
def test_the_target_speed(controls, target_mph):
    assert controls.target_mph == target_mph
