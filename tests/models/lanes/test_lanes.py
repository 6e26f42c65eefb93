import math
import subprocess
import sys

import cv2
import numpy as np
import pytest

from data.camera import BONNET_ROW, CAMERA_RIGHT_M, HEIGHT, PITCH_RAD, WIDTH, Camera
from data.iou import iou
from data.lane_masks import read_pairs
from data.log.read import read_recording
from lapwise.common.errors import InputError
from models.lanes import LaneFinder, LaneSmoother
from models.lanes.lane import measure
from models.runtime import BUNDLED
from sim.render.renderer import Renderer
from sim.world.themes import JUNGLE, LAKE
from sim.world.track_generator import generated_track
from sim.world.world import World

SIZE = (WIDTH, HEIGHT)


@pytest.fixture(scope="module")
def finder():
    return LaneFinder()


@pytest.fixture(scope="module")
def lake():
    return Renderer(World(generated_track(1)))


def arc(offset_m=0.0, heading_rad=0.0, width_m=7.0, curvature=1e-6, pitch_deg=0.0):
    """The probabilities that a perfect network would give for a lane of one curvature."""
    camera = Camera(pitch_rad=PITCH_RAD + math.radians(pitch_deg))
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    turned = camera.ground(np.dstack([columns, rows])) @ [1, 1j] * np.exp(1j * heading_rad) - offset_m
    from_middle_m = (1 - np.abs(1 - curvature * turned)) / curvature
    lane = (np.abs(from_middle_m) < width_m / 2) & (rows > camera.horizon_row + 3) & (rows < BONNET_ROW)
    return cv2.resize(lane.astype(np.float32), (160, 80), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize(
    ("offset_m", "heading_rad", "width_m", "curvature", "pitch_deg"),
    [
        (0.0, 0.0, 7.0, 1e-6, 0),
        (1.0, 0.1, 7.0, 0.02, 2),
        (-1.5, 0.05, 7.0, -0.03, -2),
        (2.5, -0.1, 7.0, 1e-6, 1.5),  # a wheel on the left edge
        (-4.0, 0.1, 7.0, 0.01, 0),  # the camera beyond the right edge
        (0.5, 0.05, 4.2, 0.05, 0),
        (-1.0, 0.0, 3.6, 1e-6, -8),  # a steep descent ahead, or a dash camera
    ],
)
def test_geometry_recovers_the_lane(offset_m, heading_rad, width_m, curvature, pitch_deg):
    lane = measure(arc(offset_m, heading_rad, width_m, curvature, pitch_deg))
    assert lane.found
    assert lane.confidence > 0.5
    assert lane.offset_m == pytest.approx(offset_m, abs=0.12)
    assert lane.heading_rad == pytest.approx(heading_rad, abs=0.025)
    assert lane.width_m == pytest.approx(width_m, abs=0.25)
    assert lane.curvature_per_m == pytest.approx(curvature, abs=0.005)


def test_one_edge_alone_gives_little_confidence():
    lane = measure(arc(offset_m=2.0, heading_rad=0.6, width_m=9.0, curvature=0.05))
    assert lane.found
    assert lane.confidence < 0.3


def test_a_patch_beside_the_lane_is_ignored():
    probabilities = arc(offset_m=0.5, width_m=3.6)
    probabilities[36:44, 5:20] = 1
    assert measure(probabilities).offset_m == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("look", [LAKE, JUNGLE], ids=["lake", "jungle"])
def test_the_bundled_model_measures_the_built_in_tracks(finder, look):
    world = Renderer(World(generated_track(2), look))
    random = np.random.default_rng(0)
    errors_m, widths_m, overlaps = [], [], []
    for along_m in range(0, 780, 20):
        right_m = random.uniform(-0.3, 0.3) * look.lane_width_m
        pose, camera = (
            world.track.pose_at(along_m, right_m),
            Camera(pitch_rad=PITCH_RAD + random.uniform(-0.035, 0.035)),
        )
        lane = finder(world.render(pose, camera))
        errors_m.append(abs(lane.offset_m + right_m))
        widths_m.append(lane.width_m)
        overlaps.append(iou(lane.mask(SIZE), world.lane_mask(pose, camera)))
    assert np.mean(errors_m) < 0.15
    assert np.median(widths_m) == pytest.approx(look.lane_width_m, abs=0.2)
    assert np.mean(overlaps) > 0.95


@pytest.mark.parametrize("size", [(160, 80), (1280, 640), (333, 167)])
def test_any_size_gives_the_same_lane(finder, lake, size):
    lane = finder(cv2.resize(lake.render(lake.track.pose_at(0, -1.0)), size, interpolation=cv2.INTER_AREA))
    mask = lane.mask(size)
    assert lane.offset_m == pytest.approx(1.0, abs=0.2)
    assert (mask.shape, mask.dtype, set(np.unique(mask))) == (size[::-1], np.uint8, {0, 255})


LANELESS = {
    "black": lambda frame: frame * 0,
    "grey": lambda frame: frame * 0 + 120,
    "white": lambda frame: frame * 0 + 255,
    "one pixel": lambda frame: frame[100:101, 160:161],
    "sky": lambda frame: frame[:40],
    "noise": lambda frame: np.random.default_rng(0).integers(0, 256, frame.shape, np.uint8),
    "grass": lambda frame: np.random.default_rng(0).normal((70, 120, 40), 8, frame.shape).astype(np.uint8),
}


@pytest.mark.parametrize("name", LANELESS)
def test_no_lane_is_said_to_be_none(finder, lake, name):
    lane = finder(LANELESS[name](lake.render(lake.track.pose_at(0))))
    assert (lane.found, lane.confidence, lane.mask(SIZE).max()) == (False, 0, 0)


def test_smoothing_steadies_jitter_and_restarts_at_a_cut():
    smoother = LaneSmoother()
    steadied_m = [smoother.update(measure(arc(0.5 + jitter_m))).offset_m for jitter_m in [0.2, -0.2] * 6]
    assert steadied_m[6:] == pytest.approx([0.5] * 6, abs=0.1)
    after_cut, nothing, again = (measure(lane) for lane in (arc(-1.5), arc() * 0, arc(-1.2)))
    for lane in (after_cut, nothing, again):
        assert smoother.update(lane) is lane


def test_a_steering_model_is_refused(fixtures):
    with pytest.raises(InputError, match="not a lane model"):
        LaneFinder(fixtures / "legacy-models" / "k1_nvidia.h5")


def test_the_bundled_model_is_small_and_needs_no_tensorflow():
    assert (BUNDLED / "lanes.tflite").stat().st_size < 1_000_000
    script = "import sys, models.lanes; models.lanes.LaneFinder(); sys.exit('tensorflow' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize(("track", "least"), [("lake", 0.94), ("jungle", 0.85)])
def test_unity_masks(finder, shared, track, least):
    pairs = read_pairs(shared / "data/unity-lanes/images", shared / "data/unity-lanes/masks")
    chosen = [pair for name, pair in pairs.items() if name.startswith(track)]
    assert (
        np.mean([iou(finder(pair[..., :3]).mask(SIZE)[:BONNET_ROW], pair[:BONNET_ROW, :, 3]) for pair in chosen])
        > least
    )


def test_regression_guard_on_offsets_round_unitys_lake(finder, shared):
    """The tracing ignores the camera's roll, which moves it 0.2 m sideways. The side cameras give the finer check."""
    recording = read_recording(shared / "data/lake-lap")
    rows = range(0, len(recording), 6)
    offsets_m = np.array([[finder(recording.frame(row, camera)).offset_m for camera in range(3)] for row in rows])
    assert np.abs(offsets_m[:, 0] - 0.2 - np.loadtxt(shared / "data/road-centre/lake-lap.txt")[rows]).mean() < 0.28
    assert np.abs(offsets_m[:, 1:] - offsets_m[:, :1] + CAMERA_RIGHT_M[1:]).mean() < 0.15
