import math
from dataclasses import replace

import numpy as np
import pytest

from data.camera import CAMERA_RIGHT_M, PITCH_RAD, Camera
from data.log import read_recording
from data.log.odometry import reversing
from models.pilot.pilot import Pilot, always_straight
from models.steering import load_steering
from sim.options import open_world
from sim.replay.closed_loop import replay
from sim.replay.dead_reckoning import find_drives
from sim.replay.reliability import side_response, steers_back
from sim.replay.reproject import Window, redraw
from sim.replay.road import SeenPoints, fit_road
from sim.replay.survey import drivers_line, survey


@pytest.fixture(scope="module")
def recording(lap):
    return read_recording(lap)


@pytest.mark.parametrize("camera", [0, 1, 2])
@pytest.mark.parametrize("viewer", [Camera(0.9), Camera(-0.4, yaw_rad=0.08), Camera(pitch_rad=PITCH_RAD + 0.03)])
def test_a_redrawn_road_lies_where_the_renderer_puts_it(camera, viewer):
    world = open_world()
    pose = world.track.pose_at(100)
    seen = np.dstack([world.lane_mask(pose, Camera(CAMERA_RIGHT_M[camera]))] * 3)
    drawn, exact = redraw(seen, camera, viewer)[70:100, :, 0] > 127, world.lane_mask(pose, viewer)[70:100] > 127
    assert np.sum(drawn & exact) / np.sum(drawn | exact) > 0.96


def test_a_window_is_the_model_s_own_crop_and_resize(recording):
    from models.keras_import import keras

    frame = recording.frame(50)
    expected = np.asarray(keras.layers.Resizing(66, 200)(frame[60:135].astype(np.float32)))
    assert np.abs(redraw(frame, 0, Camera(), Window(60, 135, 66, 200)) - expected).mean() < 0.6


def test_dead_reckoning_follows_the_track(recording):
    (drive,) = find_drives(recording)
    track = open_world("11").track
    start, end = track.pose_at(0), track.pose_at(0.6 * track.length_m)
    assert np.ptp(drive.distance_m) == pytest.approx(0.6 * track.length_m, rel=0.02)
    assert abs(drive.cameras()[-1] - drive.cameras()[0]) == pytest.approx(math.dist(start[:2], end[:2]), abs=5)


def test_standstill_is_skipped_and_reversing_splits_the_drive(recording):
    speed, throttle, brake = np.full(len(recording), 20.0), np.full(len(recording), 0.5), np.zeros(len(recording))
    speed[100:140] = [*[0] * 10, *np.linspace(0, 4, 10), *np.linspace(4, 0, 10), *np.linspace(0, 20, 10)]
    throttle[100:120], brake[108:120] = 0, 1
    backed_up = replace(recording, speed_mph=speed, throttle=throttle, brake=brake)
    assert np.flatnonzero(reversing(backed_up)).tolist() == list(range(111, 131))
    assert [(drive.rows[0], drive.rows[-1]) for drive in find_drives(backed_up)] == [(0, 99), (131, len(recording) - 1)]


def test_a_road_loses_its_outliers_and_is_not_claimed_where_it_was_not_seen(recording):
    (drive,) = find_drives(recording)
    rows = np.flatnonzero(drive.distance_m < 200)
    across = np.tile([-1.0, 0.0, 1.0], len(rows))
    rows = rows.repeat(3)
    right_m = 0.8 + 3 * across + 3.0 * (rows == 150)
    points = drive.cameras()[rows] - 1j * right_m * np.exp(1j * drive.heading_rad[rows])
    seen = SeenPoints(points, drive.distance_m[rows], across, np.full(len(rows), 50.0))
    road = fit_road(drive, seen, (np.array([100.0]), np.array([3.0])))
    middle_m = -road.locate(drive.cameras(), drive.distance_m)[1]
    assert middle_m[drive.distance_m < 190] == pytest.approx(0.8, abs=0.03)
    assert np.array(road.width_at(np.array([100.0]))).ravel() == pytest.approx([3.1, 2], abs=0.03)
    assert road.along_m[road.seen].max() == pytest.approx(200, abs=6)


@pytest.mark.parametrize("centre_only", [False, True])
def test_a_driver_keeps_the_lane_and_driving_straight_does_not(recording, centre_only):
    if centre_only:
        recording = replace(recording, images=[(centre, None, None) for centre, _, _ in recording.images])
    (leg,), steer = survey(recording, hilly=False), load_steering(None)
    assert np.abs(leg.body_places()[1]).mean() < 0.15
    assert replay(leg, Pilot(always_straight), "middle").score.off_road > 3
    score = replay(leg, Pilot(steer), "middle", delay_s=0.1).score
    assert (score.departures, score.mean_offset_m < 0.25, score.judged_km) == (0, True, pytest.approx(score.km))
    assert replay(leg, Pilot(steer), "middle", delay_s=1.5).score.departures > 0
    response = side_response(steer, [leg])
    assert len(response) == 0 if centre_only else steers_back(response) > 0.95
    assert drivers_line([recording]) is None


def test_regression_guard_on_the_real_lap_s_middle(shared):
    """The tracing ignores the camera's roll, which moves it 0.2 m sideways, so that constant is taken out."""
    (leg,) = survey(read_recording(shared / "data/lake-lap"), hilly=False)
    errors_m = leg.camera_places()[1] + np.loadtxt(shared / "data/road-centre/lake-lap.txt")[leg.drive.rows]
    assert np.abs(errors_m + 0.2).mean() < 0.22  # the recorded path is 0.40 m off
    assert leg.seen().all()
    assert replay(leg, Pilot(always_straight), "middle").score.departures == pytest.approx(37, rel=0.2)


def test_drawing_only_the_rows_that_a_model_reads_changes_nothing(recording):
    (leg,), steer = survey(recording, hilly=False), load_steering(None)
    whole, cropped, too_few = (
        replay(leg.part(slice(100)), Pilot(steer), "middle", drawn=rows).steering
        for rows in (range(160), range(60, 135), range(90, 135))
    )
    assert cropped == pytest.approx(whole, abs=1e-3)
    assert too_few != pytest.approx(whole, abs=1e-2)
