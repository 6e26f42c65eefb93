"""The rules for outputs, as every command keeps them."""

import errno
import importlib
import json
import os
import shutil
import threading
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from data.images import encode_jpeg
from drive.observers.video_recorder import Video
from lapwise.__main__ import COMMANDS
from lapwise.common import safe_write as files
from lapwise.common.errors import InputError, explain
from lapwise.common.report.page import Report

FRAMES = [f"center_2020_01_01_00_00_{index // 10:02}_{index % 10}00.jpg" for index in range(12)]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs pipes with names, links or resource limits")


@pytest.fixture
def home(tmp_path, monkeypatch, fixtures):
    """A user's folder, as the current one."""
    home = tmp_path / "my prøject"
    for folder in ("IMG", "masks", "copy"):
        (home / folder).mkdir(parents=True)
    monkeypatch.chdir(home)
    random = np.random.default_rng(0)
    for name in FRAMES:
        (home / "IMG" / name).write_bytes(encode_jpeg(random.integers(0, 255, (160, 320, 3), np.uint8)))
    (home / "driving_log.csv").write_text("".join(f"IMG/{name},,,0.1,1,0,20\n" for name in FRAMES))
    shutil.copyfile(home / "IMG" / FRAMES[-1], home / "copy" / FRAMES[-1])
    Image.new("L", (320, 160)).save((home / "masks" / FRAMES[-1]).with_suffix(".png"))
    Image.new("RGB", (40, 40), "red").save("s.png")
    copies = {"k1_json.json": ["k.json"], "k1_json.h5": ["k.h5"], "k1_nvidia.h5": ["model.h5", "misnamed.csv"]}
    for source, names in copies.items():
        for name in names:
            shutil.copyfile(fixtures / "legacy-models" / source, name)
    Path("notes.txt").write_text("mine")
    return home


def run(line):
    module, *arguments = line.split()
    importlib.import_module(COMMANDS[module.removeprefix("drive.")][0]).main(arguments)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def frames_in(video):
    with av.open(str(video)) as container:
        return sum(1 for _ in container.decode(video=0))


@pytest.mark.windows
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("data . --export model.h5", "is a model"),
        ("data . --export misnamed.csv", "is a model"),
        ("data . --export notes.txt", "is not a table"),
        ("drive.annotate IMG --lanes --json model.h5", "is a model"),
        ("drive.annotate IMG --lanes --json k.json", "is a model"),
        ("drive.annotate IMG --lanes --json driving_log.csv", "is a table"),
        (f"drive.annotate IMG/{FRAMES[0]} --lanes --out IMG", "is the input"),
        ("drive.annotate IMG --lanes --out copy", "is already there"),
        ("drive.annotate IMG --masks masks", "is already there"),
        ("drive.annotate IMG --masks both --out both", "same name"),
        ("drive.annotate IMG --masks notes.txt", "is a file"),
        ("drive.classify s.png --chart s.png", "is the input"),
        ("drive.classify . --chart masks/../s.png", "is the input"),
        ("models k.json --upgrade k.h5", "is the input"),
    ],
)
def test_an_input_or_a_file_of_another_kind_is_never_displaced(home, capsys, line, words):
    before = contents(home)
    with pytest.raises(SystemExit, match="1"):
        run(line)
    said = capsys.readouterr().err
    assert words in said
    assert "Annotating" not in said
    assert contents(home) == before


@pytest.mark.windows
def test_a_page_is_kept_like_any_other_file(home):
    Path("writeup.html").write_text("mine")
    run("data . --report writeup.html")
    assert Path("writeup.1.html").read_text() == "mine"
    assert "What the recording holds" in Path("writeup.html").read_text(encoding="utf-8")


@pytest.mark.windows
def test_a_model_and_its_report_are_kept_under_one_number(tmp_path):
    model, page = tmp_path / "model.h5", tmp_path / "model.html"
    (tmp_path / "model.1.html").write_text("a stray page")
    for version in ("first", "second"):
        with files.atomic(model, companions=[page]) as scratch:
            scratch.write_text(version)
        Report(version).save(page)
    assert (tmp_path / "model.2.h5").read_text() == "first"
    assert "<h1>first" in (tmp_path / "model.2.html").read_text()
    assert len(list(tmp_path.iterdir())) == 5


@pytest.mark.windows
def test_annotating_again_keeps_its_own_earlier_results(home):
    for _ in range(2):
        run("drive.annotate copy --masks new --out seen --json figures.out")
    assert [len(list(Path(folder).iterdir())) for folder in ("new", "seen")] == [2, 2]
    assert Path("figures.1.out").read_bytes() == Path("figures.out").read_bytes()


@pytest.mark.windows
def test_a_dash_is_standard_output(home, capfdbinary):
    run("drive.annotate IMG --lanes --json -")
    assert [json.loads(line)["frame"] for line in capfdbinary.readouterr().out.splitlines()] == FRAMES
    run("drive.video IMG --out -")
    Path("piped.mp4").write_bytes(capfdbinary.readouterr().out)
    assert frames_in("piped.mp4") == len(FRAMES)
    run("drive.classify s.png --chart -")
    assert capfdbinary.readouterr().out.startswith(b"\x89PNG")
    assert not Path("-").exists()


def record_live(path):
    recording = Video(Path(path), print, overlaid=False)
    for index in range(len(FRAMES)):
        recording.put((lambda: np.zeros((160, 320, 3), np.uint8), index / 10))
    recording.close()
    assert not recording.failed
    return recording.path


WRITERS = {
    "out.jsonl": (lambda: run("drive.annotate IMG --lanes --json out.jsonl"), b'{"frame"'),
    "out.csv": (lambda: run("data . --export out.csv"), b"center,left"),
    "out.html": (lambda: run("data . --report out.html"), b"<!doctype"),
    "out.mp4": (lambda: run("drive.video IMG --out out.mp4"), b"ftyp"),
    "live.mp4": (lambda: record_live("live.mp4"), b"ftyp"),
}


@posix_only
@pytest.mark.parametrize("name", WRITERS)
def test_a_pipe_is_written_through(home, name):
    write, start = WRITERS[name]
    os.mkfifo(name)
    received = []
    reader = threading.Thread(target=lambda: received.append(Path(name).read_bytes()), daemon=True)
    reader.start()
    write()
    assert Path(name).is_fifo()
    reader.join(10)
    assert start in received[0][:20]


@posix_only
@pytest.mark.parametrize("name", WRITERS)
def test_a_link_is_written_through_and_what_it_led_to_is_kept(home, name):
    write, start = WRITERS[name]
    target = home / "copy" / name
    target.write_text("earlier")
    Path(name).symlink_to(target)
    write()
    assert Path(name).is_symlink()
    assert start in target.read_bytes()[:20]
    assert target.with_stem(f"{target.stem}.1").read_text() == "earlier"


@contextmanager
def held_open(path, monkeypatch):
    """As by a video player. Only Windows then refuses to move or replace the file, so elsewhere that is imitated."""

    def refusing(move):
        def moved(source, destination):
            if path.name in (Path(source).name, Path(destination).name):
                raise PermissionError(errno.EACCES, "Access is denied", str(source))
            move(source, destination)

        return moved

    with path.open("rb"), monkeypatch.context() as patch:
        for name in ("replace", "rename") if os.name != "nt" else ():
            patch.setattr(os, name, refusing(getattr(os, name)))
        yield


@pytest.mark.windows
@pytest.mark.parametrize("name", WRITERS)
def test_new_work_is_kept_when_the_old_file_is_locked(home, monkeypatch, capsys, name):
    write, start = WRITERS[name]
    old = Path(name)
    old.write_text("earlier")
    before = set(home.iterdir())
    with held_open(old, monkeypatch):
        write()
    new = old.with_stem(f"{old.stem}.new")
    assert set(home.iterdir()) - before == {home / new}
    assert (old.read_text(), start in new.read_bytes()[:20]) == ("earlier", True)
    said = capsys.readouterr().err
    assert f"The new one is {new}" in said
    assert f"Wrote {old}" not in said


@pytest.mark.windows
def test_finished_work_survives_its_name_being_taken_by_a_folder(tmp_path):
    output = files.atomic(tmp_path / "model.h5")
    with output as scratch:
        scratch.write_text("trained")
        (tmp_path / "model.h5").mkdir()
    assert (output.path.name, output.path.read_text()) == ("model.new.h5", "trained")


@posix_only
@pytest.mark.parametrize(
    "line",
    [
        "drive.video IMG --out out.mp4",
        "drive.annotate IMG --lanes --out out.mp4",
        "drive.annotate IMG --lanes --out seen",
        "models model.h5 --upgrade out.h5",
    ],
)
def test_a_write_that_fails_part_way_gets_one_message_and_leaves_nothing(home, launch, line):
    """A cap on the size of files fails a write just as a full disk does, and needs no disk of its own."""
    import resource

    before = contents(home)
    process = launch(
        *line.split(), cwd=home, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))
    )
    assert process.wait(120) == 1
    assert process.log().splitlines()[-1].startswith(f"error: {line.split()[-1]}")
    assert "Traceback" not in process.log()
    assert contents(home) == before


@pytest.mark.windows
def test_a_full_disk_is_called_that_and_by_the_output_s_own_name(tmp_path, monkeypatch):
    def fill(path, _content):
        raise OSError(errno.ENOSPC, "There is not enough space on the disk", str(path))

    monkeypatch.setattr(Path, "write_bytes", fill)
    with pytest.raises(InputError, match="No space left"):
        files.prepare_output(tmp_path / "model.h5")
    with pytest.raises(OSError) as caught:
        files.write_output(tmp_path / "model.h5", b"trained")
    assert explain(caught.value) == f"{tmp_path / 'model.h5'}: No space left on device"
