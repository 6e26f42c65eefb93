import pytest

from drive.observers.frame_recorder import as_text
from lapwise.__main__ import COMMANDS
from lapwise.common.safe_write import atomic


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_an_example_and_imports_nothing_heavy(launch, name):
    process = launch("lapwise", name, "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert process.wait(30) == 0
    assert "examples:" in process.log()
    imported = {line.rpartition("|")[2].strip() for line in process.log().splitlines()}
    assert imported.isdisjoint({"keras", "cv2", "socketio", "matplotlib"})


def test_a_failed_write_leaves_the_earlier_file_alone(tmp_path):
    path = tmp_path / "model.h5"
    path.write_text("earlier")
    with pytest.raises(ZeroDivisionError), atomic(path) as scratch:
        scratch.write_text(f"half {1 / 0}")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"model.h5": "earlier"}


def test_every_earlier_file_is_kept(tmp_path):
    for text in "abc":
        with atomic(tmp_path / "model.h5") as scratch:
            scratch.write_text(text)
    kept = {file.name: file.read_text() for file in tmp_path.iterdir()}
    assert kept == {"model.1.h5": "a", "model.2.h5": "b", "model.h5": "c"}


@pytest.mark.parametrize(
    ("cell", "written"), [("-0.5", "-0.5"), ("lap", "lap"), ("=A1", "'=A1"), ("\t@x", "' @x"), ("-1+cmd", "'-1+cmd")]
)
def test_text_stays_text_in_a_spreadsheet(cell, written):
    assert as_text(cell) == written
