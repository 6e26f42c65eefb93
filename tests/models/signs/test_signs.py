import numpy as np
import pytest
from PIL import Image

from data.signs.boxes import overlaps
from data.signs.classes import NAMES, UNKNOWN
from data.signs.draw import draw_other_sign, draw_sign
from data.signs.gtsrb import read_gtsrb
from lapwise.common.errors import InputError
from models.files.locate import read_files
from models.runtime import BUNDLED
from models.signs.classifier import CLASSIFIER_FILE, SignClassifier, answers
from models.signs.finder import SignFinder
from models.signs.proposals import FINDER_FILE


@pytest.fixture(scope="module")
def finder():
    return SignFinder()


def scene(size, drawing, corner):
    image = Image.new("RGBA", size, (120, 160, 200))
    image.alpha_composite(Image.fromarray(drawing), corner)
    return np.asarray(image.convert("RGB"))


@pytest.mark.parametrize(
    ("size", "label", "corner", "side"),
    [
        ((320, 160), 1, (200, 40), 20),
        ((333, 171), 14, (5, 90), 44),
        ((960, 540), 25, (700, 100), 60),
        ((960, 540), 38, (100, 200), 160),
        ((3840, 2160), 13, (3000, 900), 190),
    ],
)
def test_a_sign_is_found_once_and_where_it_is(finder, size, label, corner, side):
    (sign,) = finder(scene(size, draw_sign(label, side), corner))
    assert (sign.label, sign.name) == (label, NAMES[label])
    assert overlaps(np.array([sign.box]), np.array([[*corner, *np.add(corner, side)]])) > 0.7
    assert list(sign.as_json()) == ["box", "class", "name", "probability"]


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3), (17, 16), (160, 320)])
def test_noise_of_any_shape_is_no_sign(finder, shape):
    noise = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert finder(noise) == []
    assert answers(finder.classify(noise)) == UNKNOWN


@pytest.mark.parametrize(("size", "corner"), [((120, 120), (0, 0)), ((260, 150), (30, 15)), ((500, 700), (300, 90))])
def test_every_class_is_named_however_it_is_cropped(finder, size, corner):
    named = [answers(finder.classify(scene(size, draw_sign(label, 120), corner))) for label in range(len(NAMES))]
    assert named == list(range(len(NAMES)))


def test_other_signs_are_unknown(finder):
    random = np.random.default_rng(99)
    named = [answers(finder.classify(scene((110, 100), draw_other_sign(80, random), (12, 8)))) for _ in range(100)]
    assert named.count(UNKNOWN) >= 95


def test_photographs_held_out_of_training_are_named(shared):
    crops = read_gtsrb(shared / "data/gtsrb").validation.where(np.s_[::4])
    classify = SignClassifier()
    assert np.mean([classify(picture).argmax() for picture in crops.pictures] == crops.labels) > 0.99


def test_the_models_cannot_be_mixed_up():
    with pytest.raises(InputError, match="not a sign finder"):
        SignFinder(BUNDLED / CLASSIFIER_FILE)
    with pytest.raises(InputError, match="not a sign classifier"):
        SignClassifier(BUNDLED / FINDER_FILE)


def test_both_models_fit_in_4_mb():
    assert sum((BUNDLED / name).stat().st_size for name in (CLASSIFIER_FILE, FINDER_FILE)) < 4e6


def test_files_given_as_text_are_told_apart_and_each_read_once(monkeypatch):
    read = []
    monkeypatch.setattr("models.load.read_files", lambda path: read.append(path) or read_files(path))
    paths = [str(BUNDLED / CLASSIFIER_FILE), str(BUNDLED / FINDER_FILE)]
    assert SignFinder.from_files(paths).classify(draw_sign(14)[..., :3]).argmax() == 14
    assert read == paths


@pytest.mark.parametrize(("name", "kind"), [(CLASSIFIER_FILE, "classifier"), (FINDER_FILE, "finder")])
def test_two_files_of_one_kind_are_refused(tmp_path, name, kind):
    (tmp_path / "mine.tflite").write_bytes((BUNDLED / name).read_bytes())
    with pytest.raises(InputError, match=rf"{name} and .*mine\.tflite would both be the sign {kind}"):
        SignFinder.from_files([BUNDLED / name, tmp_path / "mine.tflite"])
