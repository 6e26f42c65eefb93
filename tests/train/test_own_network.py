"""`--network`, `--figures` and `lapwise.views`."""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import lapwise
from models.__main__ import main as describe
from models.keras_import import keras
from models.lanes import LaneFinder
from models.runtime import BUNDLED
from sim.replay.reproject import Window
from train.__main__ import main as train
from train.common.loop import Failed
from train.lanes.__main__ import main as train_lanes
from train.steering import fit
from train.steering.network import behind_window, starting_model
from train.steering.settings import DEFAULT, TrainSettings

ROOT = Path(__file__).parents[2]
FRAME = np.random.default_rng(0).integers(0, 256, (1, 160, 320, 3)).astype(np.float32)
HEAD = "L.Conv2D(8, 5, 4, activation='relu'), L.Conv2D(8, 3, 2, activation='relu'), L.Flatten(), L.Dense(1)"


@pytest.fixture
def design(tmp_path):
    def write(layers, shape=(32, 64, 3), before=""):
        text = f"import keras\nL = keras.layers\n{before}\ndef build():\n"
        (tmp_path / "mine.py").write_text(f"{text}    return keras.Sequential([keras.Input({shape}), {layers}])\n")
        return tmp_path / "mine.py"

    return write


@pytest.fixture(scope="module")
def short(lap):
    (lap / "short.csv").write_text("".join((lap / "driving_log.csv").read_text().splitlines(keepends=True)[100:330]))
    return lap / "short.csv"


def test_the_manual_s_network_learns_and_gives_a_write_up(lap, tmp_path, capsys):
    code = re.search(r"```python\n(.*?)```", (ROOT / "docs/networks.md").read_text(encoding="utf-8"), re.S)[1]
    (tmp_path / "mine.py").write_text(code)
    result = lapwise.train(lap, network=tmp_path / "mine.py", views=4800, out=tmp_path / "m.h5", figures=tmp_path / "f")
    assert result.history.kept_loss < 0.2 * result.history.labels.var()
    for name in ("architecture", "views", "steering", "loss", "attention"):
        assert cv2.imread(str(tmp_path / "f" / f"{name}.png")).std() > 10
    with (tmp_path / "f/history.csv").open() as file:
        assert [int(row["views"]) for row in csv.DictReader(file)] == list(range(480, 4801, 480))
    assert "<td>Conv2D</td><td>5x5</td><td>2x2</td><td>relu</td><td>22x62x16</td><td>1,216</td>" in re.sub(
        "<td [^>]*>", "<td>", result.html
    )
    describe([result.model])
    assert re.search(r"Conv2D +5x5 +2x2 +relu +22x62x16 +1,216", capsys.readouterr().out)
    describe([result.model, "--json"])
    assert json.loads(capsys.readouterr().out)["recipe"]["network"] == "mine.py"


def test_raw_frames_with_lambdas_learn_and_open_in_stock_keras(design, short, tmp_path):
    layers = (
        f"L.Cropping2D(((60, 25), (0, 0))), L.Lambda(darker), L.Lambda(lambda x: x + 1), L.AveragePooling2D(2), {HEAD}"
    )
    network = design(layers, (160, 320, 3), "GAIN = 0.9\ndef darker(x):\n    return x * GAIN")  # still not scaled
    result = lapwise.train(short, network=network, views=3200, out=tmp_path / "m.h5")
    assert result.history.kept_loss < 0.4 * result.history.labels.var()
    stock = keras.models.load_model(result.model)
    assert float(stock(FRAME)[0, 0]) == pytest.approx(
        lapwise.load_steering(result.model)(FRAME[0].astype(np.uint8)), abs=1e-3
    )


@pytest.mark.parametrize(
    ("shape", "own", "added"),
    [
        ((32, 64, 3), "", ["Cropping2D", "Resizing", "Rescaling"]),
        ((32, 64, 1), "", ["Cropping2D", "Resizing", "Dense", "Rescaling"]),
        ((75, 320, 3), "L.Lambda(lambda x: x / 255), ", ["Cropping2D"]),
        ((66, 200, 3), "keras.Sequential([L.Rescaling(1 / 255), L.Conv2D(3, 1)]), ", ["Cropping2D", "Resizing"]),
    ],
)
def test_only_what_it_lacks_is_put_in_front(design, shape, own, added):
    model, _ = starting_model(DEFAULT, TrainSettings("log", network=design(own + HEAD, shape)))
    assert [type(layer).__name__ for layer in model.layers[1:-1]] == added


@pytest.mark.parametrize(
    ("layers", "before", "words"),
    [
        ("L.Conv2D(8, 99)", "", r"mine.py, line 5 \(return keras.Sequential.*ValueError"),
        (HEAD, "import nothing_here", r"mine.py, line 3 \(import nothing_here\): ModuleNotFoundError"),
        (HEAD, "def (", "mine.py, line 3: SyntaxError"),
        (HEAD, "raise SystemExit(3)", "line 3.*SystemExit"),
        ("L.Conv2D(1, 3)", "", "gives 30x62x1 values"),
        (HEAD + ", L.Activation('sigmoid', name='last')", "", "layer last ends in sigmoid"),
        ("L.Reshape((32, 192)), L.LSTM(4, name='memory'), L.Dense(1)", "", "mine.py: layer 'memory'"),
        (
            f"Twice(name='own'), {HEAD}",
            "class Twice(L.Layer):\n    def call(self, x): return 2 * x",
            "layer own is a Twice",
        ),
        (f"L.Lambda(lambda x: helper(x), name='odd'), {HEAD}", "helper = lambda x: x", "layer 'odd' .*helper"),
    ],
)
def test_a_mistake_is_named_before_any_work(design, short, tmp_path, capsys, layers, before, words):
    with pytest.raises(SystemExit, match="1"):
        train(["--log", str(short), "--network", str(design(layers, before=before)), "--out", str(tmp_path / "m.h5")])
    (message,) = capsys.readouterr().err.splitlines()
    assert re.search(words, message)


def test_a_file_with_no_build_is_not_run(short, tmp_path):
    (tmp_path / "old.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(lapwise.InputError, match="defines no build, so it was not run"):
        lapwise.train(short, network=tmp_path / "old.py", out=tmp_path / "m.h5")
    assert not (tmp_path / "ran").exists()


def small_model():
    layers = keras.layers
    return keras.Sequential(
        [keras.Input((32, 64, 3)), layers.Conv2D(8, 5, 4, activation="relu"), layers.Flatten(), layers.Dense(1)]
    )


def test_a_keras_model_is_copied_and_an_untrained_file_is_trained_as_new(short, tmp_path):
    model = small_model()
    model.save(tmp_path / "blank.keras")
    before = model.get_weights()
    for given in ({"network": model}, {"from_": tmp_path / "blank.keras"}):
        history = lapwise.train(short, views=3200, out=tmp_path / "m.h5", **given).history
        assert history.kept_loss < 0.5 * history.labels.var()
    assert all(map(np.array_equal, before, model.get_weights()))


def test_a_pretrained_backbone_learns_gently_and_frozen_layers_stay(short, tmp_path, capsys):
    pilot = keras.models.load_model(ROOT / "models/bundled/pilot.h5")
    convolutions = [layer for layer in pilot.layers if isinstance(layer, keras.layers.Conv2D)]
    backbone = keras.Sequential([keras.Input((66, 200, 3)), *convolutions])
    backbone.trainable = False
    model = keras.Sequential([keras.Input((66, 200, 3)), backbone, keras.layers.Flatten(), keras.layers.Dense(1)])
    result = lapwise.train(short, network=model, views=3200, out=tmp_path / "m.keras")
    assert result.history.kept_loss < 0.3 * result.history.labels.var()
    assert np.array_equal(keras.models.load_model(result.model).get_weights()[0], convolutions[0].get_weights()[0])
    describe([result.model, "--json"])
    assert json.loads(capsys.readouterr().out)["recipe"]["learning_rate"] == DEFAULT.learning_rate
    backbone.trainable = True
    assert starting_model(DEFAULT, TrainSettings("log", network=model))[1].learning_rate == DEFAULT.learning_rate / 3
    tuning = TrainSettings("log", from_=BUNDLED / "pilot.h5")
    assert starting_model(DEFAULT, tuning)[1].learning_rate == DEFAULT.learning_rate / 3


def test_a_collapse_is_stopped_early_and_tried_once_more(design, short, tmp_path, monkeypatch, capsys):
    checks, check = [], fit._Validation.__call__
    monkeypatch.setattr(fit._Validation, "__call__", lambda *arguments: checks.append(0) or check(*arguments))
    dead = design("L.Flatten(), L.Dense(2, 'relu', bias_initializer=keras.initializers.Constant(-99)), L.Dense(1)")
    with pytest.raises(Failed, match="collapsed"):
        lapwise.train(short, network=dead, views=640, out=tmp_path / "m.h5")
    assert len(checks) == 2 * 3
    assert "Trying once more" in capsys.readouterr().err
    assert not (tmp_path / "m.h5").exists()


def test_a_lane_network_of_any_size(design, tmp_path):
    network = design("L.Conv2D(8, 5, 2, 'same', activation='relu'), L.Conv2D(1, 9, padding='same')")
    train_lanes(["--sim", "--network", str(network), "--views", "640", "--out", str(tmp_path / "lanes.keras")])
    found = LaneFinder(tmp_path / "lanes.tflite").probabilities(FRAME[0].astype(np.uint8))
    assert found.shape == (80, 160, 1)
    assert 0 <= found.min() < found.max() <= 1


def test_views_are_new_each_epoch_and_validation_is_not(short):
    views = lapwise.views(short, views=40, batch_size=16, seed=3)
    first, second = list(views), list(views)
    assert [(frames.shape, frames.dtype, labels.shape, labels.dtype) for frames, labels in first] == [
        ((count, 160, 320, 3), np.uint8, (count,), np.float32) for count in (16, 16, 8)
    ]
    assert len(views) == 3
    assert not np.array_equal(first[0][1], second[0][1])
    assert np.array_equal(next(iter(views.validation))[0], next(iter(views.validation))[0])
    frames, labels = next(iter(lapwise.views(short, views=64, batch_size=64, seed=3, rows="60:135", size=(66, 200))))
    assert frames.shape == (64, 66, 200, 3)
    pilot, (frames, labels) = lapwise.load_steering(), next(iter(lapwise.views(short, batch_size=128)))
    assert np.corrcoef(list(map(pilot, frames)), labels)[0, 1] > 0.9


def test_views_need_no_tensorflow(short):
    script = f"import sys, lapwise; list(lapwise.views({str(short)!r}, views=8)); sys.exit('keras' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=False).returncode == 0


def cropped(picture):
    return keras.layers.Cropping2D(((60, 25), (0, 0)))(picture)


def resized(picture, **options):
    return keras.layers.Resizing(32, 64, **options)(picture)


@pytest.mark.parametrize(
    ("front", "expected"),
    [
        (lambda frame: resized(cropped(frame)) / 255, Window(60, 135, 32, 64)),
        (lambda frame: resized(cropped(frame) / 255), Window(60, 135, 75, 320)),
        (lambda frame: resized(cropped(frame / 255)), Window()),
        (lambda frame: resized(cropped(frame)) + resized(frame), Window()),
        (lambda frame: resized(cropped(frame), crop_to_aspect_ratio=True), Window(60, 135, 75, 320)),
    ],
)
def test_the_part_that_is_trained_steers_as_the_whole_network_does(front, expected):
    frame = keras.Input((160, 320, 3))
    model = keras.Model(frame, keras.layers.Dense(1)(keras.layers.Flatten()(front(frame))))
    window, network = behind_window(model)
    assert window == expected
    view = keras.ops.image.resize(FRAME[:, window.top : window.bottom], (window.rows, window.columns))
    assert np.asarray(network(view)) == pytest.approx(np.asarray(model(FRAME)), rel=1e-3)
