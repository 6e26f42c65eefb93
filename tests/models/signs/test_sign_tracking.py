import numpy as np
import pytest

from data.signs.classes import NAMES
from models.sign_tracking import HELD_FRAMES, LOWEST_LIMIT_MPH, SignTracker, SpeedLimit
from models.signs.finder import Sign


def sign(label, left=100, top=50, size=20):
    return Sign((round(left), round(top), round(left + size), round(top + size)), label, NAMES[label], 0.95)


def confirmed(frames):
    tracker = SignTracker()
    return [[each.label for each in tracker.update(signs)] for signs in frames]


@pytest.mark.parametrize(
    ("seen", "shown"),
    [
        ("11111", "..111"),
        ("1.....", "......"),
        ("1212", "...."),
        ("111..11.1", "..1111111"),
        ("11112111", "..111111"),
        ("111" + "." * (HELD_FRAMES + 1), "..1" + "1" * HELD_FRAMES + "."),
        ("1112222222", "..11112222"),
    ],
)
def test_signs_are_confirmed_and_do_not_flicker(seen, shown):
    frames = [[] if mark == "." else [sign(int(mark))] for mark in seen]
    assert "".join(str(labels[0]) if labels else "." for labels in confirmed(frames)) == shown


@pytest.mark.parametrize("frames_per_s", [15, 30, 60])
def test_two_signs_on_a_post_stay_two_as_they_rush_past(frames_per_s):
    distances_m = np.arange(18, 4, -13 / frames_per_s)
    frames = [
        [sign(label, 160 + 600 / ahead_m, 60 - up / ahead_m, 200 / ahead_m) for label, up in ((1, 200), (9, 400))]
        for ahead_m in distances_m
    ]
    frames[5::4] = [[] for _ in frames[5::4]]
    assert confirmed(frames)[2:] == [[1, 9]] * (len(frames) - 2)


@pytest.mark.parametrize(
    ("frames", "limit_mph"),
    [
        ([[14]], None),
        ([[1], [], [14]], 18.64),
        ([[0], [2]], 31.07),
        ([[0], [32]], None),
        ([[5], [6]], None),
        ([[1], [41]], 18.64),
        ([[2, 0, 32]], LOWEST_LIMIT_MPH),
    ],
)
def test_a_limit_holds_until_it_is_lifted_or_replaced(frames, limit_mph):
    limit = SpeedLimit()
    for labels in frames:
        limit.update(map(sign, labels))
    assert limit.limit_mph == pytest.approx(limit_mph, abs=0.01)
