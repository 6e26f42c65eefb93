"""What `data`, `train` and `drive.score` may claim. The pilot here drives well, so only evidence can be lacking."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest

from data.__main__ import main as describe
from data.camera import CAMERA_RIGHT_M, PITCH_RAD, Camera
from data.images import encode_jpeg
from data.log.read import read_recording
from drive.score.__main__ import main as score
from models.keras_import import keras
from models.load import load_compiled
from models.runtime import BUNDLED
from sim.__main__ import main as simulate
from sim.options import open_world
from train.__main__ import main as train

PILOT = BUNDLED / "pilot.h5"


@pytest.fixture(scope="module")
def laps(tmp_path_factory):
    folder = tmp_path_factory.mktemp("laps")
    simulate(["--record", str(folder), "--track", "pines", "--speed", "30", "--laps", "2"])
    return read_recording(folder)


def write_log(path, recording, rows=None, steering=None, images=None):
    steering, images = recording.steering if steering is None else steering, images or recording.images
    with path.open("w", newline="", encoding="utf-8") as file:
        for row in range(len(recording)) if rows is None else rows:
            csv.writer(file).writerow([*images[row], steering[row], 0.3, 0, recording.speed_mph[row]])
    return path


def filmed_again(folder, recording, count, camera_at):
    """The expert's first rows, as `camera_at(along_m, right_m)` would have seen them."""
    world, images = open_world("pines"), []
    road_m = np.cumsum(recording.speed_mph) * 0.44704 / 15
    folder.mkdir()
    for row in range(count):
        images.append([folder / Path(name).name for name in recording.images[row]])
        for path, right_m in zip(images[-1], CAMERA_RIGHT_M, strict=True):
            pose = world.track.pose_at(road_m[row])
            path.write_bytes(encode_jpeg(world.render(pose, camera_at(road_m[row], right_m))))
    return write_log(folder / "driving_log.csv", recording, range(count), images=images)


@pytest.fixture(scope="module")
def bumpy(laps, tmp_path_factory):
    """The camera nods as it does over crests and dips."""

    def camera_at(along_m, right_m):
        return Camera(right_m, pitch_rad=PITCH_RAD + 0.08 * math.sin(along_m / 6))

    return filmed_again(tmp_path_factory.mktemp("bumpy") / "log", laps, 150, camera_at)


@pytest.fixture(scope="module")
def bumpy_with_one_camera(bumpy):
    recording = read_recording(bumpy)
    return write_log(bumpy.with_name("centre.csv"), recording, images=[(row[0], "", "") for row in recording.images])


@pytest.fixture
def answer(capsys):
    def run(command, *arguments):
        capsys.readouterr()
        command([*map(str, arguments), "--json"])
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture
def verdict(answer, tmp_path):
    """What `train` says when it leaves the bundled pilot as it is."""
    unchanged = ["--from", PILOT, "--views", 32, "--learning-rate", 0, "--out", tmp_path / "model.h5"]
    return lambda *logs: answer(train, "--log", *logs, *unchanged)


def test_two_good_laps_earn_a_pass(laps, verdict, tmp_path):
    told = verdict(laps.source)
    assert set(told) == {"model", "verdict", "reasons", "keep", "seconds"}
    assert (told["verdict"], told["model"]) == ("gets round", str(tmp_path / "model.h5"))


def test_a_recording_beside_the_road_is_no_evidence(laps, verdict, tmp_path):
    told = verdict(filmed_again(tmp_path / "off", laps, 250, lambda _, right_m: Camera(right_m + 9)))
    assert told["verdict"] == "unknown"
    assert "lane was not seen" in str(told["reasons"])


def test_straights_are_no_evidence(laps, verdict, tmp_path):
    told = verdict(write_log(tmp_path / "straights.csv", laps, np.flatnonzero(np.abs(laps.steering) < 0.08)))
    assert told["verdict"] == "unknown"
    assert "Too few sharp bends" in str(told["reasons"])


def test_each_log_is_judged_by_itself(laps, bumpy_with_one_camera, verdict, answer):
    bumpy = bumpy_with_one_camera
    told = verdict(laps.source, bumpy)
    assert told["verdict"] == "unknown"
    assert told["reasons"][0].startswith(f"{bumpy} (unknown): This road has hills")
    assert told["reasons"][-1].startswith(f"{laps.source} (gets round)")
    pilot, _ = answer(score, "--log", laps.source, "--log", bumpy)
    assert [part["departures"] for part in pilot["tracks"].values()] == [0, None]
    assert pilot["verdict"] == "unknown"
    assert "hills" in str(pilot["caveats"])


def test_hills_give_figures_with_three_cameras(bumpy, answer):
    pilot, straight = answer(score, "--log", bumpy)
    assert (pilot["off_road"], pilot["judged_km"]) == (0, pytest.approx(pilot["km"], rel=0.1))
    assert (straight["verdict"], straight["off_road"] > 0) == ("leaves the road", True)


def test_hills_give_no_figure_with_one_camera(bumpy_with_one_camera, answer):
    log = bumpy_with_one_camera
    for entry in answer(score, "--log", log):
        assert (entry["verdict"], entry["departures"], entry["mean_offset_m"]) == ("unknown", None, None)
    for option in ("--fail-on-departure", "--fail-off-road"):
        with pytest.raises(SystemExit):
            score(["--log", str(log), option])


MISLABELLED = {
    "negated": (lambda steering: -steering, "left and right are exchanged"),
    "zeroed": (lambda steering: 0 * steering, "it is zero"),
    "halved": (lambda steering: steering / 2, "times as much"),
    "biased": (lambda steering: steering + 0.06, ""),
    "late": (lambda steering: np.roll(steering, 40), ""),
    "partly negated": (lambda steering: np.where(np.arange(len(steering)) < 350, -steering, steering), ""),
}


@pytest.mark.parametrize("name", MISLABELLED)
def test_steering_that_the_pictures_deny(laps, answer, tmp_path, name):
    spoil, words = MISLABELLED[name]
    log = write_log(tmp_path / "log.csv", laps, steering=spoil(laps.steering))
    described = answer(describe, log)
    (problem,) = described["problems"]
    assert "logged steering disagrees with the pictures" in problem
    assert words in problem
    assert "Nothing is lacking" not in str(described["advice"])
    pilot, _ = answer(score, "--log", log)
    assert (pilot["verdict"], pilot["departures"], pilot["caveats"][0]) == ("unknown", None, problem)


def test_training_on_negated_steering_blames_the_log(laps, verdict, tmp_path):
    told = verdict(write_log(tmp_path / "log.csv", laps, steering=-laps.steering))
    assert told["verdict"] == "unknown"
    assert "disagrees with the pictures" in told["reasons"][0]


def test_exchanged_side_cameras_give_no_figure(laps, answer, tmp_path):
    log = write_log(tmp_path / "log.csv", laps, range(300), images=[(a, c, b) for a, b, c in laps.images])
    pilot, _ = answer(score, "--log", log)
    assert (pilot["departures"], "side cameras" in pilot["caveats"][0]) == (None, True)


@pytest.mark.parametrize(("scale", "words"), [(25.0, "probably in degrees"), (0.0, "same on every frame")])
def test_an_output_that_is_not_steering(laps, answer, tmp_path, scale, words):
    pilot = keras.models.load_model(PILOT)
    keras.Model(pilot.inputs[0], keras.layers.Rescaling(scale, name="out")(pilot.outputs[0])).save(
        model := tmp_path / "m.keras"
    )
    for road in (["--track", "lake", "--laps", "0.2"], ["--log", write_log(tmp_path / "log.csv", laps, range(600))]):
        scored, baseline = answer(score, model, *road)
        assert words in scored["caveats"][0]
        assert words not in str(baseline["caveats"])
        assert scored.get("verdict") != "gets round"


def test_matching_a_constant_model_says_what_is_wrong(laps, tmp_path, capsys):
    layers = [
        keras.Input((66, 200, 3)),
        keras.layers.GlobalAveragePooling2D(),
        keras.layers.Dense(1, None, True, "zeros"),
    ]
    keras.Sequential(layers).save(tmp_path / "m.keras")
    with pytest.raises(SystemExit):
        score([str(tmp_path / "m.keras"), "--match", str(laps.source), "--track", "lake", "--laps", "0.02"])
    assert "steers the same on every frame" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("steering", "device"),
    [
        ([0, 0, 0, 0, 0, -0.0644, -0.3023, -0.5117, -0.2871, -0.0412, 0, 0, 0, 0, 0, 0.1733, 0.0519, 0], "keyboard"),
        ([0, 0, 0, 0.25, 0.55, 0.8, 1, 1, 0, 0, -0.2], "keyboard"),
        ([0, 0, 0, 0, 0, 0, 0, 0.043, 0.1, 0.1, 0.1, 0.167, 0.177, 0.177, 0], "mouse"),
        ([0.05, 0.05, 0.05, 0.1, 0.1, 0.1, 0.15, 0.15, 0.1, 0.1], "mouse"),
        ([0], "unknown"),
    ],
)
def test_what_steered(laps, answer, tmp_path, steering, device):
    described = answer(describe, write_log(tmp_path / "log.csv", laps, range(200), np.resize(steering, 200)))
    assert set(described) == {"rows", "km", "steered_by", "keep", "problems", "advice"}
    assert (described["rows"], described["steered_by"]) == (200, device)
    assert "mouse" not in str(described["advice"])


def test_the_file_describes_what_was_really_trained(laps, answer, fixtures, tmp_path):
    log, start = write_log(tmp_path / "log.csv", laps, range(300)), fixtures / "legacy-models/k3_layers.keras"
    answer(train, "--log", log, "--from", start, "--views", 320, "--out", tmp_path / "m.keras")
    recipe = json.loads(load_compiled(tmp_path / "m.keras").description.settings)["recipe"]
    assert (recipe["network"], recipe["dense"], recipe["rows"]) == ("from k3_layers.keras", None, None)
    assert recipe["parameters"] == keras.models.load_model(tmp_path / "m.keras").count_params()
    assert "(100, 50, 10)" not in (tmp_path / "m.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("option", [["--rows", "60:135"], ["--colour", "yuv"], ["--scale", "255"], ["--match", "x"]])
def test_an_option_that_would_do_nothing_is_refused(capsys, option):
    with pytest.raises(SystemExit):
        train(["--log", "missing.csv", *option])
    assert "needs --from" in capsys.readouterr().err


def test_a_real_lap_has_no_problems(shared, answer):
    assert answer(describe, shared / "data/lake-lap")["problems"] == []
