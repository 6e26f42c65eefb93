import json

import cv2
import numpy as np
import pytest

from drive.annotate.__main__ import main as annotate
from models.lanes import LaneFinder, LaneSmoother
from models.lanes.any_camera import Scale
from models.lanes.lane import measure_other


def road(offset_m=0.0, width_m=3.6, height_m=1.4, horizon=0.5, vanishing=0.5, size=(1280, 720)):
    """A plain road as some camera sees it, and its lane's mask."""
    rows, columns = np.mgrid[: size[1], : size[0]]
    drop = np.maximum(rows - horizon * size[1], 1e-3)
    from_middle_m = np.abs((columns - vanishing * size[0]) / drop * height_m - offset_m)
    ground = drop > 0.01 * size[1]
    picture = np.where(ground[..., None], (95, 95, 98), (150, 185, 225))
    picture[ground & (np.abs(from_middle_m - width_m / 2) < 0.07)] = 235
    picture[ground & (from_middle_m > width_m / 2 + 1)] = (80, 105, 50)
    grain = np.random.default_rng(0).normal(0, 4, picture.shape)
    return (picture + grain).clip(0, 255).astype(np.uint8), ground & (from_middle_m < width_m / 2)


def measured(scale=(None, None), sharpness=1.0, **view):
    mask = road(size=(640, 360), **view)[1].astype(np.float32)
    return measure_other(sharpness * cv2.resize(mask, (192, 96), interpolation=cv2.INTER_AREA), 16 / 9, Scale(*scale))


@pytest.mark.parametrize(("height_m", "horizon", "vanishing"), [(1.2, 0.6, 0.5), (2.6, 0.2, 0.42), (1.5, 0.4, 0.6)])
@pytest.mark.parametrize("known", ["height", "width", "nothing"])
def test_metres_come_from_one_length_wherever_the_horizon_is(height_m, horizon, vanishing, known):
    scale = {"height": (height_m, None), "width": (None, 3.0), "nothing": (None, None)}[known]
    lane = measured(scale, offset_m=0.4, width_m=3.0, height_m=height_m, horizon=horizon, vanishing=vanishing)
    assumed = 3.6 / 3.0 if known == "nothing" else 1
    assert (lane.offset_m, lane.width_m) == pytest.approx((0.4 * assumed, 3.0 * assumed), abs=0.07)
    assert lane.metres_from == {"height": "camera height", "width": "lane width"}.get(known, "assumed lane width")
    assert np.sign(round(lane.heading_rad, 2)) == np.sign(vanishing - 0.5)


def test_an_alarm_needs_a_sure_lane_and_in_a_video_several_frames():
    middle, edge, doubtful = measured(offset_m=0.6), measured(offset_m=1.2), measured(offset_m=1.2, sharpness=0.78)
    assert (middle.departing, edge.departing, doubtful.found, doubtful.departing) == (False, True, True, False)
    smoother = LaneSmoother()
    alarms = [smoother.update(lane).departing for lane in [middle, edge, edge, middle, *[edge] * 6, middle]]
    assert alarms == [False] * 7 + [True] * 3 + [False]


def test_a_video_shows_how_the_camera_is_mounted():
    smoother, usual = LaneSmoother(), measured(vanishing=0.58)
    lanes = [smoother.update(lane) for lane in [usual] * 30 + [measured(vanishing=0.58, width_m=3.0)] * 10]
    assert lanes[0].heading_rad > 0.08
    assert (lanes[-1].heading_rad, lanes[-1].width_m) == pytest.approx((0, 3.0), abs=0.05)


def test_the_mask_is_one_region_with_no_holes():
    lane = measured()
    lane.probabilities[5:10, 5:15], lane.probabilities[80:85, 90:100] = 1, 0
    mask = lane.mask((640, 360))
    assert (cv2.connectedComponents(mask)[0], cv2.connectedComponents(255 - mask)[0]) == (2, 2)


@pytest.mark.parametrize("size", [(1280, 720), (1640, 500), (640, 480), (1000, 500), (480, 640)])
def test_the_bundled_model_finds_a_lane_in_any_shape_of_picture(size):
    picture, true = road(0.3, horizon=0.55, size=size)
    lane = LaneFinder()(picture)
    found = lane.mask(size) > 0
    assert (found & true).sum() / (found | true).sum() > 0.88
    assert (lane.offset_m, lane.departing) == (pytest.approx(0.3, abs=0.15), False)


def test_annotate_says_what_its_metres_rest_on(tmp_path, capsys):
    cv2.imwrite(str(tmp_path / "a.png"), road(1.0, 3.0)[0][..., ::-1])
    for options, width_m in (([], 3.6), (["--lane-width", "3"], 3.0), (["--camera-height", "1.4"], 3.0)):
        annotate([str(tmp_path / "a.png"), "--lanes", "--json", "-", *options])
        printed = capsys.readouterr()
        lane = json.loads(printed.out)
        assert (lane["width_m"], lane["departing"]) == (pytest.approx(width_m, abs=0.25), True)
        assert ("assume a lane 3.6 m wide" in printed.err) == (not options)


def test_a_real_clip_keeps_its_lane_with_no_alarm_and_no_sign(shared, capsys):
    annotate([str(shared / "data/clips/solidWhiteRight.mp4"), "--json", "-"])
    frames = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert all(frame["confidence"] > 0.6 and abs(frame["offset_m"]) < 0.6 for frame in frames)
    assert not any(frame["departing"] or frame["signs"] for frame in frames)
