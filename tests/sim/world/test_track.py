import numpy as np
import pytest

from lapwise.common.errors import InputError
from sim.world.track_generator import generated_track
from sim.world.waypoints import read_track


def waypoints(points):
    return "".join(f"{point.real},{point.imag}\n" for point in points)


ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
CIRCLE = waypoints(50 * np.exp(1j * ANGLES))


@pytest.mark.parametrize(("seed", "length_m"), [(0, 400), (1, 800), (2, 800), (3, 3000)])
def test_generated_tracks_loop_once_with_tight_bends_both_ways(seed, length_m):
    track = generated_track(seed, length_m)
    assert track.length_m == pytest.approx(length_m, rel=0.02)
    assert track.curvature.sum() * track.step_m == pytest.approx(-2 * np.pi, abs=0.01)
    assert 17 <= 1 / track.curvature.max() <= 28
    assert 17 <= -1 / track.curvature.min() <= 28
    assert np.array_equal(track.points, generated_track(seed, length_m).points)
    assert track.reversed().curvature.sum() * track.step_m == pytest.approx(2 * np.pi, abs=0.01)


@pytest.mark.parametrize(("along_m", "right_m"), [(0.1, 0), (123.4, 2.5), (500, -3), (790, 1)])
def test_a_pose_is_found_where_it_was_put(along_m, right_m):
    track = generated_track(1)
    assert track.locate(track.pose_at(along_m, right_m)) == pytest.approx((along_m, right_m), abs=0.04)


@pytest.mark.parametrize(
    "text", [CIRCLE, "\ufeff# a circle\nx,y\n\n" + CIRCLE, CIRCLE + "50,0\n", CIRCLE.replace("\n", ", 7\r\n")]
)
def test_waypoints_give_the_curve_through_them(tmp_path, text):
    (tmp_path / "track.csv").write_bytes(text.encode())
    assert np.abs(read_track(tmp_path / "track.csv").points) == pytest.approx(50, abs=0.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "at least 3"),
        ("0,0\n500,0\n", "at least 3"),
        (waypoints(np.exp(1j * ANGLES)), "100 m to 20 km"),
        (waypoints(1e9 * np.exp(1j * ANGLES)), "100 m to 20 km"),
        (CIRCLE + "left,right\n", "Line 25"),
        (CIRCLE + "nan,3\n", "Line 25"),
        ("0,0\n100,0\n200,0\n", "too tight"),
        (waypoints(200 * np.sin(ANGLES) + 100j * np.sin(2 * ANGLES)), "crosses"),
    ],
)
def test_bad_waypoints_are_explained(tmp_path, text, message):
    (tmp_path / "track.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_track(tmp_path / "track.csv")


def test_unitys_lake(shared):
    track = read_track(shared / "unity" / "lake_track_waypoints.csv")
    assert track.length_m == pytest.approx(1137, abs=3)
    assert track.tightest_bend_m == pytest.approx(20, abs=2)
