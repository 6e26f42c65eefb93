"""What a download left in place of a file is named for what it is."""

import zipfile

import pytest

from data.images import read_picture
from data.lane_masks import read_pairs
from data.log.read import read_recording
from data.signs.gtsdb import read_gtsdb
from data.signs.gtsrb import read_gtsrb
from lapwise.common.errors import InputError
from models.files.keras_reader.contents import read_stored
from models.files.locate import read_files

POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 14000\n"


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("IMG/a.jpg", read_recording),
        ("driving_log.csv", read_recording),
        ("IMG/a.jpg", lambda folder: read_picture(folder / "IMG/a.jpg")),
        ("IMG/a.jpg", lambda folder: read_pairs(folder / "IMG", folder / "masks")),
        ("train.p", read_gtsrb),
        ("train.h5", read_gtsrb),
        ("Train.csv", read_gtsrb),
        ("train.zip", lambda folder: read_gtsdb(folder, "train")),
    ],
)
def test_a_git_lfs_pointer(tmp_path, name, read):
    for folder in ("IMG", "masks"):
        (tmp_path / folder).mkdir()
    (tmp_path / "driving_log.csv").write_text("IMG/a.jpg,,,0,1,0,20\n")
    (tmp_path / "gt.txt").write_text("00000.ppm;1;2;10;11;5\n")
    for each in (name, "masks/a.png"):
        (tmp_path / each).write_text(POINTER)
    with pytest.raises(InputError, match="git lfs pull"):
        read(tmp_path)


def open_model(path):
    return read_stored(read_files(path))


@pytest.mark.parametrize(
    ("name", "member", "read", "words"),
    [
        ("data.zip", "data/driving_log.csv", read_recording, "Unzip it"),
        ("data.zip", "data/driving_log.csv", lambda path: read_recording(path.parent), "data.zip, unzip it"),
        ("data.zip", "data/driving_log.csv", lambda path: read_recording(path.with_suffix("")), "data.zip, unzip it"),
        ("log.xlsx", "[Content_Types].xml", read_recording, "spreadsheet.*as CSV"),
        ("GTSRB.zip", "Train.csv", read_gtsrb, "Unzip it"),
        ("project.zip", "project/model.h5", open_model, "Unzip it, and give 'project/model.h5'"),
        ("model.pth", "model/data.pkl", open_model, "PyTorch.*python -m train"),
        ("model.h5", "archive/data.pkl", open_model, "PyTorch.*python -m train"),
    ],
)
def test_an_archive(tmp_path, name, member, read, words):
    with zipfile.ZipFile(tmp_path / name, "w") as archive:
        archive.writestr(member, "content")
    with pytest.raises(InputError, match=words):
        read(tmp_path / name)


def test_a_model_from_an_old_pytorch(tmp_path):
    (tmp_path / "model.pt").write_bytes(b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.")
    with pytest.raises(InputError, match="PyTorch"):
        read_files(tmp_path / "model.pt")
