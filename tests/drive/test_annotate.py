import io
import json
import os
import re
import shutil
import subprocess
from fractions import Fraction

import av
import numpy as np
import pytest
import requests
from PIL import Image

from drive.annotate.__main__ import main
from drive.media.mp4 import finished_video
from drive.overlays.perception import Perception
from drive.settings import OverlaySettings
from lapwise.common.safe_write import atomic
from models.signs.finder import Sign
from sim.options import open_world


@pytest.fixture(scope="module")
def world():
    return open_world("shore")


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_unrelated_pictures_of_any_size_are_each_measured_alone(world, tmp_path):
    (folder := tmp_path / "in").mkdir()
    poses = {"a.png": world.track.pose_at(40, 1.0), "b.jpg": world.track.pose_at(42, -1.0)}
    for (name, pose), size in zip(poses.items(), [(320, 160), (641, 321)], strict=True):
        Image.fromarray(world.render(pose)).resize(size).save(folder / name)
    Image.new("RGB", (50, 70), "skyblue").save(folder / "c.png")
    main([str(folder), "--lanes", "--signs", "--json", str(tmp_path / "f.jsonl"), "--masks", str(tmp_path / "masks")])

    first, second, sky = lines(tmp_path / "f.jsonl")
    assert [line["frame"] for line in (first, second, sky)] == ["a.png", "b.jpg", "c.png"]
    assert (first["offset_m"], second["offset_m"]) == pytest.approx((-1.0, 1.0), abs=0.25)
    assert (sky["lane"], sky["offset_m"], sky["signs"]) == (False, None, [])
    mask, exact = np.asarray(Image.open(tmp_path / "masks/a.png")), world.lane_mask(poses["a.png"])
    assert set(np.unique(mask)) == {0, 255}
    assert np.sum(mask & exact) / np.sum(mask | exact) > 0.88
    assert Image.open(tmp_path / "masks/b.png").size == (641, 321)


def test_a_video_keeps_its_frames_and_timing(world, tmp_path, played, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with finished_video(atomic(tmp_path / "clip.mp4")) as write:
        for index in range(10):
            write(world.render(world.track.pose_at(30 + index)), index / 25)
    main(["clip.mp4", "--lanes", "--attention"])
    main(["clip.mp4", "--lanes", "--json", "f.jsonl"])
    frames = played("clip-annotated.mp4")
    assert [time_s for time_s, _ in frames] == pytest.approx(np.arange(10) / 25, abs=0.002)
    red, green, _ = frames[5][1][330:380, 430:530].mean(axis=(0, 1))
    assert green > red + 15
    assert [line["frame"] for line in lines(tmp_path / "f.jsonl")] == list(range(10))


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".png"])
def test_an_animation_is_a_video(tmp_path, played, monkeypatch, suffix):
    monkeypatch.chdir(tmp_path)
    first, *others = (Image.new("RGB", (64, 32), (level,) * 3) for level in range(0, 240, 40))
    first.save(f"clip{suffix}", save_all=True, append_images=others, duration=[100, 200, 100, 100, 100, 100])
    main([f"clip{suffix}", "--signs"])
    frames = played("clip-annotated.mp4")
    assert [time_s for time_s, _ in frames] == pytest.approx([0, 0.1, 0.3, 0.4, 0.5, 0.6], abs=0.002)
    assert [np.median(picture) for _, picture in frames] == pytest.approx(range(0, 240, 40), abs=5)


def test_every_file_of_a_folder_is_read_or_named_as_left_out(tmp_path, capsys):
    (folder := tmp_path / "in").mkdir()
    names = ["a.jfif", "b.avif", "c.tif", "d.bmp", "e.webp", "f.ppm", "g.gif"]
    for name in names:
        Image.new("RGB", (64, 32), "red").save(folder / name)
    Image.new("RGB", (64, 32)).save(folder / "g.gif", save_all=True, append_images=[Image.new("RGB", (64, 32), "red")])
    (folder / "h.heic").write_bytes(b"from a phone")
    main([str(folder), "--lanes", "--out", str(tmp_path / "out")])
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == names
    assert re.search(r"Left out.*h\.heic.*Left out all but the first frame of g\.gif", capsys.readouterr().err, re.S)


@pytest.mark.parametrize("columns", [160, 640])
def test_a_video_whose_pixels_are_not_square_is_measured_as_it_is_shown(world, tmp_path, columns):
    picture = np.asarray(Image.fromarray(world.render(world.track.pose_at(40))).resize((columns, 160)))
    with av.open(str(tmp_path / "clip.mp4"), "w") as container:
        stream = container.add_stream("libx264", 25, {"crf": "10"}, width=columns, height=160)
        stream.codec_context.sample_aspect_ratio = Fraction(320, columns)
        container.mux([*stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")), *stream.encode()])
    main([str(tmp_path / "clip.mp4"), "--json", str(tmp_path / "f.jsonl"), "--masks", str(tmp_path / "masks")])
    assert lines(tmp_path / "f.jsonl")[0]["width_m"] == pytest.approx(7, abs=0.5)
    assert Image.open(tmp_path / "masks/000000.png").size == (320, 160)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["absent.mp4"], "no file or folder"),
        (["notes.mp4"], "not a video"),
        (["notes.png"], "not a picture"),
        (["good.png", "--out", "good.png"], "is the input"),
        (["good.png", "--out", "model.h5"], "must be an .mp4"),
        (["--screen", "left"], "LEFT,TOP,WIDTH,HEIGHT"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_nothing(tmp_path, monkeypatch, capsys, arguments, words):
    monkeypatch.chdir(tmp_path)
    for name in ("notes.mp4", "notes.png"):
        (tmp_path / name).write_text("words")
    Image.new("RGB", (64, 64)).save("good.png")
    with pytest.raises(SystemExit):
        main(arguments)
    assert words in capsys.readouterr().err
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs a virtual display")
def test_a_region_of_the_screen_is_shown_live(launch, eventually):
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-screen", "0", "800x600x24", "-wr", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as display:
        try:
            environment = {"DISPLAY": f":{int(os.read(reader, 16))}"}
            process = launch("drive.annotate", "--screen", "10,20,480,240", "--lanes", env=environment)
            address, query = eventually(lambda: re.search(r"(http://\S+/)(\?\S+),", process.log())).groups()
            assert requests.get(f"{address}live", timeout=10).status_code == 403
            stream = requests.get(f"{address}live{query}", stream=True, timeout=30).raw
            picture = Image.open(io.BytesIO(stream.read(60_000).partition(b"\r\n\r\n")[2]))
            assert picture.size == (960, 480)
            assert min(picture.getpixel((500, 400))) > 240  # the display's white
            assert max(picture.getpixel((14, 14))) < 100  # the plate that says that there is no lane
        finally:
            display.terminate()


@pytest.mark.parametrize(("left", "held"), [(150, True), (290, False)])
def test_a_missed_sign_is_held_unless_it_has_left_the_picture(left, held):
    perception, picture = Perception(None, OverlaySettings()), np.zeros((160, 320, 3), np.uint8)
    sightings = [[Sign((left, 40, left + 28, 68), 14, "Stop", 1.0)]] * 4 + [[]]
    perception._finders["signs"] = lambda _: sightings.pop(0)
    shown = [bool(perception.find("signs", picture, follows=True)) for _ in range(5)]
    assert shown == [False, False, True, True, held]
