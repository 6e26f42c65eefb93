import pytest

from data.unity_text import time_stamp
from drive.video import main


@pytest.fixture
def run(tmp_path, grey):
    """Two runs of a second each, an hour apart."""
    folder = tmp_path / "rün 1.5"
    folder.mkdir()
    for index in range(20):
        (folder / f"{time_stamp(10**12 + 100 * index + 3_600_000 * (index >= 10))}.jpg").write_bytes(grey(10 * index))
    return folder


@pytest.mark.parametrize(("options", "last_s"), [([], 1.9), (["--fps", "50"], 0.38), (["--fps", "0.5"], 38)])
def test_timing_and_order(run, played, options, last_s):
    main([f"{run}/", *options])
    frames = played(f"{run}.mp4")
    assert frames[-1][0] == pytest.approx(last_s, abs=0.01)
    assert [picture.mean() for _, picture in frames] == pytest.approx(range(0, 200, 10), abs=3)


def test_an_earlier_video_is_kept_and_a_cut_frame_is_left_out(run, played, capsys):
    earlier = run.with_name(f"{run.name}.mp4")
    earlier.write_bytes(b"mine")
    max(run.iterdir()).write_bytes(b"")
    main([str(run)])
    assert len(played(earlier)) == 19
    assert earlier.with_name(f"{run.name}.1.mp4").read_bytes() == b"mine"
    assert "Left out 1 of 20" in capsys.readouterr().err


def test_overlays_enlarge_the_picture(lap, tmp_path, played):
    for image in sorted(lap.glob("IMG/center*"))[100:105]:
        (tmp_path / image.name).write_bytes(image.read_bytes())
    main([str(tmp_path), "--lanes", "--attention", "--out", str(tmp_path / "seen.mp4")])
    assert [picture.shape for _, picture in played(tmp_path / "seen.mp4")] == [(480, 960, 3)] * 5


@pytest.mark.parametrize(("name", "words"), [("absent", "no folder"), (".", "no pictures")])
def test_nothing_to_encode(tmp_path, capsys, name, words):
    with pytest.raises(SystemExit):
        main([str(tmp_path / name)])
    assert words in capsys.readouterr().err
