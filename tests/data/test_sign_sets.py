import os
import pickle

import h5py
import numpy as np
import pytest
from PIL import Image

from data.images import encode_jpeg
from data.signs.boxes import overlaps
from data.signs.classes import NAMES
from data.signs.draw import draw_other_sign, draw_sign
from data.signs.gtsdb import read_gtsdb
from data.signs.gtsrb import read_gtsrb
from data.signs.safe_pickle import read_arrays
from lapwise.common.errors import InputError

LABELS = np.repeat([1, 14], 90)
TRACKS = np.arange(180) // 30
# A picture's brightness tells its track.
PICTURES = np.broadcast_to((40 * TRACKS + 20).astype(np.uint8)[:, None, None, None], (180, 32, 32, 3)).copy()


def save(picture, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(picture).resize((41, 47)).save(path)


def official(folder):
    for index, label in enumerate(LABELS):
        images = folder / "GTSRB/Final_Training/Images" / f"{label:05}"
        save(PICTURES[index], images / f"{TRACKS[index] % 3:05}_{index % 30:05}.ppm")
        (images / f"GT-{label:05}.csv").touch()


def kaggle(folder):
    paths = [
        f"Train/{label}/{label:05}_{TRACKS[index] % 3:05}_{index % 30:05}.png" for index, label in enumerate(LABELS)
    ]
    for picture, path in zip(PICTURES, paths, strict=True):
        save(picture, folder / path)
    (folder / "Train.csv").write_text("ClassId,Path\n" + "".join(map("{},{}\n".format, LABELS, paths)))


def course(folder):
    (folder / "train.p").write_bytes(pickle.dumps({"features": PICTURES, "labels": LABELS.astype(np.uint8)}))


def strips(folder):
    with h5py.File(folder / "train.h5", "w") as file:
        jpeg = encode_jpeg(PICTURES.reshape(-1, 32, 3), 95)
        file.create_dataset("jpeg", (1,), h5py.vlen_dtype(np.uint8))[0] = np.frombuffer(jpeg, np.uint8)
        file["label"], file["track"] = LABELS, TRACKS


@pytest.mark.parametrize("layout", [official, kaggle, course, strips])
def test_no_physical_sign_is_in_both_training_and_validation(layout, tmp_path):
    layout(tmp_path)
    sets = read_gtsrb(tmp_path)
    training, validation = (crops.pictures[:, 16, 16, 0] // 40 for crops in (sets.training, sets.validation))
    assert (len(training), len(validation), sets.test) == (120, 60, None)
    assert not set(training) & set(validation)
    assert (sets.training.labels == np.where(training < 3, 1, 14)).all()
    assert set(sets.validation.labels) == {1, 14}


def test_the_real_layouts_agree(shared):
    first, second = (read_gtsrb(shared / "data/gtsrb/layouts" / name) for name in ("official", "kaggle"))
    assert len(first.test) == len(first.training) + len(first.validation) == 10
    assert sorted(map(bytes, first.test.pictures)) == sorted(map(bytes, second.test.pictures))
    assert sorted(first.test.labels) == sorted(second.test.labels) == [1] * 5 + [14] * 5


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_pickled_arrays_come_back_unchanged(protocol, tmp_path):
    arrays = {"c": np.arange(250, 256, dtype=np.uint8), "f": np.asfortranarray(np.arange(6, dtype=">i4").reshape(2, 3))}
    (tmp_path / "a.p").write_bytes(pickle.dumps(arrays, protocol))
    np.testing.assert_equal(read_arrays(tmp_path / "a.p"), arrays)


def test_a_pickle_never_runs_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "train.p").write_bytes(pickle.dumps({"features": Payload()}))
    with pytest.raises(InputError, match="only arrays"):
        read_gtsrb(tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("other.txt", b"", "no GTSRB"),
        ("train.h5", b"junk", "cannot be read"),
        ("train.p", b"", "not a pickle"),
        ("train.p", pickle.dumps({"features": np.array([{}])}), "other than numbers"),
        ("train.p", pickle.dumps({"features": PICTURES[:1]}), "has no 'labels'"),
        ("train.p", pickle.dumps({"features": PICTURES[:1], "labels": np.array([43])}), "0 to 42"),
        ("train.p", pickle.dumps({"features": PICTURES[:1], "labels": np.array([4])}), "two physical signs"),
        ("Train.csv", b"ClassId,Path\n1,gone.png", "gone.png"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_broken_sets_are_explained(name, content, message, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_gtsrb(tmp_path)


def test_gtsdb_keeps_its_parts_apart_and_its_empty_scenes(tmp_path):
    for number in (0, 1, 600):
        save(PICTURES[0], tmp_path / f"{number:05}.ppm")
    (tmp_path / "gt.txt").write_text("00000.ppm;1;2;10;11;5\n" * 2 + "00600.ppm;0;0;9;9;7\n")
    training, test = read_gtsdb(tmp_path, "train"), read_gtsdb(tmp_path, "test")
    assert [scene.boxes.tolist() for scene in training] == [[[1, 2, 11, 12]], []]
    assert [scene.labels.tolist() for scene in test] == [[7]]


def test_overlap():
    others = np.array([[0, 0, 10, 10], [5, 0, 15, 10], [20, 20, 30, 30]], float)
    assert overlaps(others[:1], others)[0] == pytest.approx([1, 1 / 3, 0])


def test_every_class_has_its_own_drawing_and_every_design_can_be_drawn():
    assert len({draw_sign(label).tobytes() for label in range(len(NAMES))}) == len(NAMES)
    random = np.random.default_rng(0)
    assert all(draw_other_sign(32, random)[16, 16, 3] == 255 for _ in range(400))
