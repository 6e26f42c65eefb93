"""Hills and roads of two lanes. A camera that nods over flat ground sees what one on crests and dips does."""

import math
from dataclasses import replace

import numpy as np
import pytest

from data.camera import CAMERA_RIGHT_M, FOCAL_PX, HEIGHT_M, PITCH_RAD, Camera
from data.car import Pose
from data.images import decode_jpeg, encode_jpeg
from data.log import read_recording
from data.visual_odometry import camera_turns, grey, track_grid
from models.pilot import Pilot
from models.steering import load_steering
from sim.options import open_world
from sim.replay.closed_loop import from_their_own_line, replay
from sim.replay.parallax import CELL_ROWS, FLAT_GROUND, profile_parallax, stereo_parallax
from sim.replay.reliability import check_log, judge
from sim.replay.reproject import Window, redraw
from sim.replay.survey import drivers_line
from train.steering.batches import redrawn_view
from train.steering.labels import Target, split

LANE_M = 2.3  # from the built-in jungle's dashed line to the middle of a lane


@pytest.fixture(scope="module")
def world():
    return open_world("lake", look="jungle")  # a flat road of two lanes


@pytest.fixture(scope="module")
def logs(world, record_moved, tmp_path_factory):
    """Drives in the right lane and astride the dashed line, weaving by 0.6 m."""

    def drive(middle_m):
        def right_m(along_m):
            return middle_m - LANE_M + 0.6 * math.sin(along_m / 9)

        log = record_moved(
            tmp_path_factory.mktemp("hills"), world, 160, right_m, lambda along_m: 0.07 * math.sin(along_m / 5)
        )
        return check_log(read_recording(log))

    return {"right": drive(LANE_M), "middle": drive(0.0)}


def seen_by(world, pose, camera):
    return grey(decode_jpeg(encode_jpeg(world.render(pose, camera))))


@pytest.mark.parametrize(("steering", "nod_rad"), [(0.0, 0.0), (0.6, 0.0), (-0.9, 0.03), (0.2, -0.04)])
def test_the_pictures_show_how_the_car_turned(world, steering, nod_rad):
    errors = []
    for along_m in range(0, 500, 50):
        before = world.track.pose_at(along_m)
        after = before.driven(1.2, steering)
        frames = seen_by(world, before, Camera()), seen_by(world, after, Camera(pitch_rad=PITCH_RAD - nod_rad))
        (turn,) = camera_turns(track_grid(*frames)[None], np.array([1.2]))
        errors.append(turn - (nod_rad, 0, after.heading_rad - before.heading_rad))
    assert np.degrees(np.median(np.abs(errors), axis=0)) == pytest.approx(0, abs=0.4)


@pytest.mark.parametrize("slope", [-0.08, 0.0, 0.12])
def test_stereo_finds_the_slope_and_redraws_the_road_on_it(world, slope):
    pose, cameras = (
        world.track.pose_at(40),
        [Camera(right_m, pitch_rad=PITCH_RAD + slope) for right_m in CAMERA_RIGHT_M],
    )
    parallax = stereo_parallax([seen_by(world, pose, camera) for camera in cameras])
    true = (CELL_ROWS - cameras[0].horizon_row) * math.cos(cameras[0].pitch_rad) / HEIGHT_M
    assert parallax[22:32, 25:55].mean(axis=1) == pytest.approx(true[22:32], abs=1)

    mask, exact = (world.road_masks(pose, replace(cameras[0], right_m=right_m)) for right_m in (0, -2))
    near = np.s_[round(cameras[0].horizon_row) + 15 :, 140:, 2]
    wrong, wrong_if_flat = (
        np.sum((redraw(mask, 0, Camera(-2), parallax=shape)[:130][near] > 127) != (exact[:130][near] > 127))
        for shape in (parallax, FLAT_GROUND)
    )
    assert wrong < (0.4 * wrong_if_flat if slope else 200)


def test_with_one_camera_the_path_gives_the_slope():
    ahead_m = np.arange(1.5, 40)
    rising, level = (profile_parallax(ahead_m, slope * ahead_m)[24, 40] for slope in (0.1, 0.0))
    assert level == pytest.approx(FLAT_GROUND[24, 40], abs=0.3)
    assert rising - level == pytest.approx(0.1 * FOCAL_PX / HEIGHT_M, rel=0.1)


@pytest.mark.parametrize(("name", "middle_m"), [("right", LANE_M), ("middle", 0.0)])
def test_the_survey_places_the_car_on_a_hilly_road(logs, name, middle_m):
    log = logs[name]
    (leg,) = log.legs
    assert (log.motion.hilly, log.faults, log.doubts, drivers_line([log.recording])) == (True, [], [], name)
    along_m = leg.drive.rows * 0.8
    errors_m = np.abs(leg.camera_places()[1] - middle_m - 0.6 * np.sin(along_m / 9))
    assert np.median(errors_m) < 0.15
    assert np.percentile(errors_m, 95) < 0.5


@pytest.mark.parametrize("name", ["right", "middle"])
def test_a_model_is_measured_from_its_own_lane_whatever_the_driver_kept(logs, name):
    (trace,) = from_their_own_line([replay(logs[name].legs[0], Pilot(load_steering(None)), name)])
    assert (trace.keep, trace.score.off_road) == ("right", 0)
    assert trace.score.judged_km > 0.9 * trace.score.km
    assert np.median(np.abs(trace.offset_m)) < 0.4


def test_a_lane_too_far_from_every_camera_is_not_judged(logs):
    log, pilot = logs["right"], load_steering(None)

    def keeps_left(frame):
        return -pilot(np.ascontiguousarray(frame[:, ::-1]))

    trace = replay(log.legs[0], Pilot(keeps_left), "left")
    assert trace.score.judged_km < 0.5 * trace.score.km
    judgement = judge(log, keeps_left, [trace], [])
    assert judgement.verdict != "gets round"


@pytest.mark.parametrize(("keep", "line_m"), [("right", LANE_M), ("left", -LANE_M), ("middle", 0.0)])
def test_labels_lead_to_one_line_in_a_mirror_too(logs, keep, line_m, monkeypatch):
    examples = split([logs["middle"]], keep, 0.1, every_row=False).training
    beside_m = np.array([(example.target.line_m, example.mirrored_target.line_m) for example in examples])
    assert beside_m.mean(axis=0) == pytest.approx([line_m, -line_m], abs=0.25)

    monkeypatch.setattr("train.steering.batches.UNTOUCHED_SHARE", 1.0)
    random = np.random.default_rng(0)
    labels = [redrawn_view(example, Window(60, 135, 66, 200), None, random)[1] for example in examples * 4]
    assert np.mean(labels) == pytest.approx(0.45 * np.sign(line_m), abs=0.15)


def test_a_car_far_from_its_line_heads_back_no_more_steeply():

    target = Target(0.0, Pose().sees(5.0, 0.0))
    assert target.steering_from(-4.6, 0.0) == target.steering_from(-2.0, 0.0) > target.steering_from(-1.0, 0.0) > 0
