"""Ctrl-C, or a request to terminate, keeps what a long command has done, says how much, and fails."""

import os
import re
import signal

import av
import numpy as np
import pytest

from data.images import encode_jpeg
from data.log.read import read_recording

pytestmark = pytest.mark.skipif(os.name != "posix", reason="Windows cannot send these to another process")
FRAMES = 3000


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    (folder / "0.jpg").write_bytes(encode_jpeg(np.random.default_rng(0).integers(0, 255, (160, 320, 3), np.uint8)))
    for index in range(1, FRAMES):
        (folder / f"{index}.jpg").hardlink_to(folder / "0.jpg")
    return folder


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("drive.annotate", "SIGINT"),
        ("drive.annotate", "SIGTERM"),
        ("drive.video", "SIGTERM"),
        ("drive.video", "SIGHUP"),
    ],
)
def test_a_stopped_video_is_kept(launch, eventually, frames, tmp_path, command, name):
    figures = ["--json", "out.jsonl"] if command == "drive.annotate" else []
    process = launch(
        command,
        frames,
        *["--lanes", "--out", "out.mp4", *figures],
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # in case the tests run under nohup
    )
    eventually(lambda: any(file.stat().st_size for file in tmp_path.glob(".partial-*.mp4")))
    process.send_signal(getattr(signal, name))
    assert process.wait(60) == 130
    done = int(re.search(r"Stopped after (\d+) of 3,000 frames", process.log())[1])
    with av.open(str(tmp_path / "out.mp4")) as video:
        assert sum(1 for _ in video.decode(video=0)) == done
    assert not figures or len((tmp_path / "out.jsonl").read_text().splitlines()) == done
    assert "Wrote" not in process.log()
    assert not list(tmp_path.glob(".partial-*"))


def test_a_stopped_recording_is_whole(launch, eventually, tmp_path):
    process = launch("sim", "--record", "lap", "--laps", "20")
    eventually(lambda: len(list(tmp_path.glob("lap/IMG/*"))) > 9)
    process.terminate()
    assert process.wait(60) == 130
    assert "Stopped after" in process.log()
    recording = read_recording(tmp_path / "lap")
    assert (3 * len(recording), recording.problems) == (len(list(tmp_path.glob("lap/IMG/*"))), [])
