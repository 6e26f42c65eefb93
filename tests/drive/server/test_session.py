import base64
import re

import pytest

from drive.server.session import Controls


def test_the_older_of_two_opening_frames_is_dropped(new_line):
    line = new_line()
    line.frame(110)
    line.frame(120)
    line.frame(130)
    assert [steering for steering, _ in line.replies()] == [0.2, 0.3]


def test_a_lone_opening_frame_is_answered(new_line):
    line = new_line()
    line.frame(110)
    line.wait(0.11)
    line.frame(120)
    line.frame(130)
    assert [steering for steering, _ in line.replies()] == [0.1, 0.2, 0.3]


def test_silence_is_nudged_less_and_less_often_and_needless_nudges_are_absorbed(new_line):
    line = new_line()
    line.frame()
    line.frame()
    line.replies()
    line.wait(0.9)
    assert (line.replies(), line.session.state) == ([], "driving")
    line.wait(7)
    assert (line.replies(), line.session.state) == ([(0.0, 0.0)] * 3, "stalled")
    for level in (110, 120, 130, 140):  # Unity had only paused: one frame for the reply and one for each nudge
        line.frame(level)
    assert [steering for steering, _ in line.replies()] == [0.4]


@pytest.mark.parametrize("known_events", [{"steer"}, {"steer", "manual"}], ids=["version 1", "version 2"])
def test_one_nudge_starts_either_version_and_adds_no_frame(new_line, known_events):
    line = new_line()
    line.wait(1.1)
    for _ in range(100):
        (event, _fields), *others = line.sent
        assert (event in known_events, others) == (True, [])
        line.sent.clear()
        line.frame()
        while not line.sent:
            line.wait(0.05)
        line.now_s += 0.05


@pytest.mark.parametrize("frame_s", [0.02, 0.15, 0.3])
@pytest.mark.parametrize("frozen_s", [2, 50, 300])
def test_one_frame_is_in_flight_after_a_freeze(new_line, frozen_s, frame_s):
    """The simulator then works through what it was sent, at one message to a frame."""
    line = new_line()
    line.frame()
    line.frame()
    line.wait(frozen_s)
    for _ in range(200):
        if line.sent:
            line.sent.pop(0)
            line.frame()
        line.wait(frame_s)
    assert (len(line.sent), line.session.state) == (1, "driving")


SELFORACLE = {"lapNumber": "1", "currentWayPoint": "3", "crash": "0", "tot_obes": "0", "cte": "-0,4000"}
THIRDEYE = SELFORACLE | {"brake": "0,0000", "distance": "12,5", "sim_time": "0", "ang_diff": "1,5"}


def read_as_a_research_build(event, fields):
    """Its integers take digits alone, and only numbers with no decimal mark read alike in every locale."""
    assert event == "steer"
    assert all(re.fullmatch(r"-?\d{1,9}", fields[name]) for name in ("confidence", "max_laps"))
    for name in ("steering_angle", "throttle", "loss", "brake", "uncertainty"):
        assert re.fullmatch(r"-?\d+(E-6)?", fields[name])
    return {name: float(text) for name, text in fields.items()}


@pytest.mark.parametrize("telemetry", [SELFORACLE, THIRDEYE], ids=["SelfOracle", "ThirdEye"])
def test_every_reply_suits_a_research_build(new_line, telemetry):
    line = new_line()
    line.wait(1.1)  # a nudge, before anything is known of the build
    line.frame(image="?")
    line.wait(0.15)
    line.frame(130, **telemetry)
    line.frame(255, **telemetry)  # the pilot raises
    line.frame(image=None)
    line.wait(1.1)
    line.session.park()
    replies = [read_as_a_research_build(*reply) for reply in line.sent]
    assert [reply["throttle"] for reply in replies] == [0, 0, 1, 0, 0, 0, 0]
    assert min(reply["max_laps"] for reply in replies) > 10_000


def test_a_researcher_s_own_fields_replace_ours_and_suit_every_locale(new_line):
    line = new_line(unity=False, reply_fields=lambda _step: {"loss": 0.25, "confidence": -1.0, "max_laps": 3})
    line.frame(**THIRDEYE)
    line.session.park()
    replies = [read_as_a_research_build(*reply) for reply in line.sent]
    assert [(reply["loss"], reply["confidence"], reply["max_laps"]) for reply in replies] == [(0.25, -1, 3)] * 2


@pytest.mark.parametrize(("clock", "step_s"), [("sim_time", 0.05), ("lapwise_time_s", 1.0)])
def test_only_the_built_in_simulator_s_clock_is_followed(new_line, clock, step_s):
    line = new_line(unity=False)
    for second in range(2):
        line.frame(**{clock: str(second)})
        line.wait(0.05)
    assert line.steps[1].time_s - line.steps[0].time_s == pytest.approx(step_s, abs=1e-4)


def test_an_ordinary_client_is_neither_held_nor_nudged(new_line):
    line = new_line(unity=False)
    line.frame(110)
    line.wait(5)
    assert [steering for steering, _ in line.replies()] == [0.1]


@pytest.mark.parametrize("empty", [None, {}])
def test_manual_mode(new_line, empty):
    line = new_line(unity=False)
    line.session.receive(empty, line.now_s)
    assert (line.replies(), line.session.state, line.steps) == (["manual"], "manual", [])


@pytest.mark.parametrize(
    ("level", "fields", "problem"),
    [
        (100, {"image": base64.b64encode(b"\xff\xd8 cut").decode()}, "not a whole JPEG"),
        (100, {"image": "é"}, "not base64"),
        (100, {"image": None}, "no image"),
        (100, {"speed": None}, "no speed"),
        (100, {"speed": "NaN"}, "not a number"),
        (100, {"lapwise_time_s": "1e300"}, "out of range"),
        (255, {}, "steering is nan"),
    ],
)
def test_a_bad_frame_gets_the_last_steering_and_no_throttle(new_line, level, fields, problem):
    line = new_line(unity=False)
    line.frame(130)
    line.frame(level, **fields)
    assert line.replies() == [(0.3, 1.0), (0.3, 0.0)]
    assert problem in line.steps[-1].problem


def test_parking_is_the_last_word_and_never_a_brake(new_line):
    line = new_line(unity=False)
    line.frame(130, speed="25")
    assert line.replies()[0][1] < 0
    line.session.park()
    line.frame(100)
    line.wait(5)
    assert line.replies() == [(0.3, 0.0)]


@pytest.mark.parametrize(
    ("controls", "target_mph"),
    [(Controls(20), 20), (Controls(20, limit_mph=12), 12), (Controls(9, limit_mph=12), 9), (Controls(20, True), 0)],
)
def test_the_target_speed(controls, target_mph):
    assert controls.target_mph == target_mph
