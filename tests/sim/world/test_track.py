import numpy as np
import pytest

from lapwise.common.errors import InputError
from sim.options import open_world
from sim.world.road import Verge
from sim.world.track_generator import generated_track
from sim.world.waypoints import read_track


def waypoints(points):
    return "".join(f"{point.real},{point.imag}\n" for point in points)


def hilly(points, heights_m, header="x,y,height", order=(0, 1, 2)):
    rows = np.column_stack([points.real, points.imag, heights_m])[:, order]
    return header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)


ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
EIGHT = 200 * np.sin(ANGLES) + 100j * np.sin(2 * ANGLES)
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
        (hilly(EIGHT, 1.5 * np.cos(ANGLES)), "no headroom"),
        (hilly(50 * np.exp(1j * ANGLES), 25 * np.cos(ANGLES)), "too steep"),
        (hilly(50 * np.exp(1j * ANGLES), 1e12 * np.cos(ANGLES)), "too steep"),
        (hilly(EIGHT, 0 * ANGLES) + "1,2,high\n", "its height is not a number"),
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


@pytest.mark.parametrize(
    ("header", "order"),
    [("x,y,height", (0, 1, 2)), ("Elevation (m),X,Y", (2, 0, 1)), ("x,y,z", (0, 1, 2)), ("x,y,z", (0, 2, 1))],
)
def test_a_track_with_heights_may_cross_over_itself(tmp_path, header, order):
    (tmp_path / "track.csv").write_text(hilly(EIGHT, 3 * np.cos(ANGLES), header, order), encoding="utf-8")
    track = read_track(tmp_path / "track.csv")
    assert (np.ptp(track.heights_m), np.ptp(track.points.imag)) == pytest.approx((6, 200), rel=0.01)
    for along_m, height_m in ((0.0, 3), (track.length_m / 2, -3)):
        pose = track.pose_at(along_m, 1.0)
        for place in (track.locate(pose), track.locate(pose, along_m - 3)):
            assert track.footing(pose, place.along_m).height_m == pytest.approx(height_m, abs=0.05)


@pytest.mark.parametrize("seed", range(4))
def test_hilly_tracks_have_hairpins_and_steep_hills(seed):
    track = generated_track(seed, hilly=True)
    assert track.tightest_bend_m == pytest.approx(10, abs=1.2)
    assert 0.19 < np.abs(track.grade).max() < 0.3


def test_a_car_pitches_on_a_slope_and_rolls_across_it():
    track = generated_track(1, hilly=True)
    along_m, grade = track.grade.argmax() * track.step_m, track.grade.max()
    pose = track.pose_at(along_m)
    assert track.footing(pose, along_m)[1:] == pytest.approx((grade, 0), abs=0.02)
    assert track.footing(pose.moved(0, 0, np.pi / 2), along_m)[1:] == pytest.approx((0, grade), abs=0.03)


@pytest.mark.parametrize("reverse", [False, True])
def test_the_built_in_jungle_is_the_surveyed_one(shared, reverse):
    world, survey = (
        open_world("unity-jungle", reverse=reverse),
        np.loadtxt(shared / "jungle/centre.csv", delimiter=",", skiprows=1),
    )
    track = world.track
    dashed = track.beside(np.arange(len(track)), -2.3)
    apart_m = np.hypot(np.abs(dashed - (survey[:, 0] + 1j * survey[:, 1])[:, None]), track.heights_m - survey[:, 2:])
    assert apart_m.min(axis=1).max() < 0.45
    assert apart_m[0, 0] < 0.2
    assert (track.length_m, world.look.road_width) == (pytest.approx(1508, abs=15), (pytest.approx(4.6), 2))
    assert read_track(shared / "jungle/centre.csv").length_m == pytest.approx(1508, abs=30)


def test_the_built_in_lake_has_the_real_start_bridge_and_kerbs():
    world, back = open_world("unity-lake"), open_world("unity-lake", reverse=True)
    assert world.track.length_m == pytest.approx(1136, abs=2)
    assert abs(world.track.points[0] - complex(-40.62, 108.73)) < 3
    assert world.road.bridge.sum() * world.track.step_m == pytest.approx(108, abs=2)
    assert np.median(2 * world.road.paved_m[1][world.road.verges[1] == Verge.PLAIN]) == pytest.approx(9.2, abs=0.1)
    assert [(side, Verge.DIRT in each.road.verges[side]) for each in (world, back) for side in (-1, 1)] == [
        (-1, False),
        (1, True),
        (-1, True),
        (1, False),
    ]
    assert (world.signs, len(open_world("unity-lake", signs=True).signs)) == ([], 14)
