import math
from dataclasses import replace

import numpy as np
import pytest

from data.camera import CAMERA_RIGHT_M, PITCH_RAD, Camera
from data.log.odometry import reversing
from data.log.read import read_recording
from models.pilot.pilot import always_straight
from models.steering.model import load_steering
from sim.options import open_world
from sim.replay.closed_loop import replay
from sim.replay.dead_reckoning import find_legs
from sim.replay.lane_centre import survey, with_sightings
from sim.replay.reliability import side_response, steers_back, unknown_share
from sim.replay.reproject import Window, redraw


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
    (leg,) = find_legs(recording)
    track = open_world("11").track
    start, end = track.pose_at(0), track.pose_at(0.6 * track.length_m)
    assert leg.length_m == pytest.approx(0.6 * track.length_m, rel=0.02)
    assert math.hypot(*leg.poses[-1, :2]) == pytest.approx(math.dist(start[:2], end[:2]), abs=5)


def test_standstill_is_skipped_and_reversing_splits_the_drive(recording):
    speed, throttle, brake = np.full(len(recording), 20.0), np.full(len(recording), 0.5), np.zeros(len(recording))
    speed[100:140] = [*[0] * 10, *np.linspace(0, 4, 10), *np.linspace(4, 0, 10), *np.linspace(0, 20, 10)]
    throttle[100:120], brake[108:120] = 0, 1
    backed_up = replace(recording, speed_mph=speed, throttle=throttle, brake=brake)
    assert np.flatnonzero(reversing(backed_up)).tolist() == list(range(111, 131))
    assert [(leg.rows[0], leg.rows[-1]) for leg in find_legs(backed_up)] == [(0, 99), (131, len(recording) - 1)]


def test_sightings_lose_their_outliers_and_give_way_to_the_recorded_path(recording):
    (leg,) = find_legs(recording)
    along_m = np.arange(0, 200, 2.5)
    offset_m = np.where(along_m == 100, 3.0, 0.8)
    surveyed = with_sightings(leg, along_m, offset_m, np.full(len(along_m), 6.0))
    assert surveyed.middle_m[leg.distance_m < 180] == pytest.approx(0.8)
    assert surveyed.middle_m[leg.distance_m > 240] == pytest.approx(0.0)
    assert unknown_share([surveyed]) == pytest.approx(np.mean(leg.distance_m > 210), abs=0.02)


@pytest.mark.parametrize("centre_only", [False, True])
def test_a_driver_keeps_the_lane_and_driving_straight_does_not(recording, centre_only):
    if centre_only:
        recording = replace(recording, images=[(centre, None, None) for centre, _, _ in recording.images])
    (leg,) = survey([recording])
    assert np.abs(leg.middle_m).mean() < 0.15
    assert replay(leg, always_straight).score.departures > 3
    score = replay(leg, load_steering(None), delay_s=0.1).score
    assert (score.departures, score.mean_offset_m < 0.25) == (0, True)
    assert replay(leg, load_steering(None), delay_s=1.5).score.departures > 0
    response = side_response(load_steering(None), [leg])
    assert len(response) == 0 if centre_only else steers_back(response) > 0.95


def test_regression_guard_on_the_real_lap_s_middle(shared):
    (leg,) = survey([read_recording(shared / "data/lake-lap")])
    traced = leg.with_middle(np.loadtxt(shared / "data/road-centre/lake-lap.txt"))
    assert np.abs(leg.middle_m - traced.middle_m).mean() < 0.22  # the target is 0.15; the recorded path is 0.40 off
    assert replay(traced, always_straight).score.departures == pytest.approx(37, rel=0.2)
