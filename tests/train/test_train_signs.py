import json
import pickle
import signal
from contextlib import nullcontext

import numpy as np
import pytest
from PIL import Image

from data.signs.classes import UNKNOWN
from data.signs.draw import draw_sign
from data.signs.gtsdb import Scene
from data.signs.gtsrb import Crops
from models.load import load_compiled
from models.signs.classifier import SignClassifier
from models.signs.finder import Sign, SignFinder
from models.signs.proposals import CELL_PX
from train.signs.__main__ import main
from train.signs.classifier_batches import CropBatches
from train.signs.evaluate import Predictions, count_detections
from train.signs.finder_batches import CELL_CENTRES, targets_for

LABELS = np.repeat([1, 14, 33], 120)
PICTURES = np.stack([draw_sign(label, 32)[..., :3] for label in (1, 14, 33)]).repeat(120, axis=0)


@pytest.fixture
def data(tmp_path):
    for name, step in (("train.p", 1), ("test.p", 12)):
        (tmp_path / name).write_bytes(pickle.dumps({"features": PICTURES[::step], "labels": LABELS[::step]}))
    return tmp_path


def test_lenet_learns_and_its_file_opens(data, capsys):
    main(["--data", str(data), "--arch", "lenet", "--epochs", "12", "--out", str(data / "out")])
    assert "Test: 100.00% right of 30 pictures" in capsys.readouterr().out
    assert SignClassifier(data / "out/sign-classifier.h5")(PICTURES[150]).argmax() == 14
    assert "Pictures in each class" in (data / "out/report.html").read_text(encoding="utf-8")


def test_a_network_of_the_user_s_own(data, capsys):
    layers = "L.Conv2D(8, 5, 2, activation='relu'), L.Flatten(), L.Dense(43, activation='softmax')"
    (data / "mine.py").write_text(
        f"import keras\nL = keras.layers\ndef build(): return keras.Sequential([keras.Input((24, 24, 3)), {layers}])"
    )
    main(["--data", str(data), "--network", str(data / "mine.py"), "--epochs", "40", "--out", str(data / "out")])
    printed = capsys.readouterr().out
    assert "The classifier (mine.py)" in printed
    assert "Test: 100.00% right of 30 pictures" in printed


def test_ctrl_c_keeps_the_model_so_far(data, capsys, monkeypatch):
    monkeypatch.setattr(
        "train.common.loop.progress", lambda *_: nullcontext(lambda _: signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(SystemExit, match="130"):
        main(["--data", str(data), "--arch", "lenet", "--epochs", "2", "--out", str(data / "out")])
    assert "Stopped after 10% of the training" in capsys.readouterr().err
    assert SignClassifier(data / "out/sign-classifier.tflite")(PICTURES[0]).shape == (43,)


def test_one_command_trains_both_models(data, capsys):
    Image.fromarray(np.pad(PICTURES[0], ((40, 40), (60, 60), (0, 0)))).save(data / "00000.png")
    (data / "gt.txt").write_text("00000.png;60;40;91;71;1\n")
    options = ["--epochs", "1", "--finder-epochs", "1", "--leave-out", "33", "--no-test"]
    main(["--data", str(data), "--scenes", str(data), "--out", str(data / "out"), *options])
    output = capsys.readouterr().out
    assert "of 30 pictures of left-out classes" in output
    assert "Test" not in output
    finder = SignFinder(data / "out/sign-finder.h5", data / "out/sign-classifier.h5")
    assert finder.classify(PICTURES[0]).shape == (43,)
    for name in ("sign-finder.h5", "sign-finder.tflite", "sign-classifier.h5", "sign-classifier.tflite"):
        assert json.loads(load_compiled(data / "out" / name).description.settings)["recipe"]["leave_out"] == [33]


def test_a_class_left_out_appears_in_no_form():
    scene = Scene(PICTURES[0], np.array([[0.0, 0, 32, 32]]), np.array([34]))
    batches = CropBatches(Crops(PICTURES, LABELS, LABELS), [scene], [], steps=20, seed=0)
    taught = {int(label) for seed in range(20) for label in batches(np.random.default_rng(seed))[1].argmax(1)}
    assert taught == {1, 14, 33, UNKNOWN}  # not 34, the mirror image of 33


def test_targets_lead_back_to_the_box():
    targets = targets_for(np.array([[20.0, 30, 44, 50]]))
    at_sign = targets[..., 0] == 1
    assert at_sign.any()
    assert np.allclose(CELL_CENTRES[at_sign] + targets[at_sign, 1:3] * CELL_PX, (32, 40))
    assert np.allclose(np.exp(targets[at_sign, 3:]) * CELL_PX, (24, 20))


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    predictions = Predictions(Crops(PICTURES[:4], np.array([0, 0, 0, 1]), LABELS[:4]), np.tile([0.95, 0.05], (4, 1)))
    assert (predictions.accuracy, predictions.calibration_error) == pytest.approx((0.75, 0.2))


@pytest.mark.parametrize(
    ("signs", "detections"),
    [
        ([((0, 0, 20, 20), 1)], (1, 0, 0)),
        ([((0, 0, 20, 20), 1)] * 2, (1, 0, 1)),
        ([((0, 0, 20, 20), 2)], (0, 1, 1)),
        ([((10, 0, 30, 20), 1)], (0, 1, 1)),
        ([((50, 50, 62, 62), 3)], (0, 1, 0)),
    ],
)
def test_a_detection_needs_the_class_and_the_place(signs, detections):
    scene = Scene(PICTURES[0], np.array([[0.0, 0, 20, 20], [50, 50, 62, 62]]), np.array([1, 3]))
    assert count_detections(lambda _: [Sign(box, label, "", 1.0) for box, label in signs], [scene]) == detections
