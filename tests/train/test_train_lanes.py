import json
import re
import signal
import tracemalloc
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from data.camera import BONNET_ROW, HEIGHT, WIDTH
from data.images import encode_jpeg
from data.iou import iou
from data.lane_masks import pair_of
from data.pair_file import PairFile
from models.__main__ import main as describe_model
from models.lanes.finder import LaneFinder
from models.runtime import BUNDLED
from sim.render.renderer import Renderer
from sim.world.track_generator import generated_track
from sim.world.world import World
from train.lanes.__main__ import main
from train.lanes.any_camera import from_another_car, reframed
from train.lanes.augment import framed, moved
from train.lanes.fit import BATCH
from train.lanes.from_recordings import read_outlines
from train.lanes.from_scenes import self_labelled_scenes
from train.lanes.painted_roads import painted_pair
from train.lanes.settings import LaneSettings
from train.lanes.sources import recorded_sources, split


@pytest.fixture(scope="module")
def views():
    world, random = Renderer(World(generated_track(3))), np.random.default_rng(0)
    poses = [world.track.pose_at(along_m, random.uniform(-3, 3)) for along_m in range(0, 720, 12)]
    return [(world.render(pose), world.lane_mask(pose)) for pose in poses]


def test_training_on_pairs_beats_the_fixed_mask(views, tmp_path, capsys):
    for folder, part in (("images", 0), ("masks", 1)):
        (tmp_path / folder).mkdir()
        for number, view in enumerate(views):
            Image.fromarray(view[part]).save(tmp_path / folder / f"{number:02}.jpg")
    out = tmp_path / "new" / "mine.keras"
    main(
        ["--images", str(tmp_path / "images"), "--masks", str(tmp_path / "masks"), "--views", "3200", "--out", str(out)]
    )
    learnt, fixed = map(float, re.findall(r"0\.\d{3}", capsys.readouterr().out)[:2])
    assert learnt > max(0.85, fixed + 0.05)
    assert "Worst frames" in out.with_suffix(".html").read_text(encoding="utf-8")
    for path in (out, out.with_suffix(".tflite")):
        describe_model([str(path), "--json"])
        shown = json.loads(capsys.readouterr().out)
        assert (shown["recipe"]["arch"], shown["views_seen"], shown["data"]) == ("unet", 3200, {"pairs": 54})
    assert iou(LaneFinder(out)(views[0][0]).mask((WIDTH, HEIGHT)), views[0][1]) > 0.8

    main(["--sim", "--start", str(out), "--views", "1", "--out", str(tmp_path / "more.h5")])
    assert iou(LaneFinder(tmp_path / "more.tflite")(views[0][0]).shades((WIDTH, HEIGHT)) > 127, views[0][1]) > 0.7
    with pytest.raises(SystemExit):
        main(["--sim", "--start", str(out), "--arch", "segnet", "--views", "1", "--out", str(tmp_path / "other.h5")])
    assert "is not a segnet" in capsys.readouterr().err


def test_ctrl_c_keeps_the_model_so_far_and_the_earlier_one_keeps_its_report(tmp_path, capsys, monkeypatch, views):
    pairs = {str(number): pair_of(*view) for number, view in enumerate(views[:4])}
    monkeypatch.setattr("train.lanes.sources.rendered_pairs", lambda *_, **__: pairs)
    monkeypatch.setattr(
        "train.common.loop.progress", lambda *_: nullcontext(lambda _: signal.raise_signal(signal.SIGINT))
    )
    for suffix in ("keras", "tflite", "html"):
        (tmp_path / f"lanes.{suffix}").write_text("earlier")
    with pytest.raises(SystemExit, match="130"):
        main(["--sim", "--out", str(tmp_path / "lanes.keras")])
    assert f"Stopped after {BATCH} of" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.glob("lanes.1.*")] == ["earlier"] * 3
    assert LaneFinder(tmp_path / "lanes.tflite")(views[0][0]).shades((WIDTH, HEIGHT)).shape == (HEIGHT, WIDTH)


def test_the_halves_of_the_road_are_learnt_too(tmp_path):
    main(["--sim", "--road", "--views", "3200", "--out", str(tmp_path / "road.keras")])
    world = Renderer(World(generated_track(3)))
    pose = world.track.pose_at(100)
    found = LaneFinder(tmp_path / "road.tflite").probabilities(world.render(pose)) > 0.5
    exact = world.road_masks(pose)[::2, ::2] > 127
    assert min(iou(found[..., channel], exact[..., channel]) for channel in range(3)) > 0.6


def test_the_baseline_is_the_public_design():
    from models.lanes.networks import segnet

    assert (segnet().count_params(), segnet().output_shape) == (181_693, (None, 80, 160, 1))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to train on"),
        (["--images", "a"], "go together"),
        (["--images", "a", "--masks", "b"], "no folder at a"),
        (["--images", "a", "--masks", "b", "--road"], "mark only the lane"),
        (["--log", "a"], "add --outlines or --start"),
        (["--log", "a", "--outlines", __file__], "not a file of outlines"),
        (["--sim", "--start", "a.keras"], "no model at"),
        (["--sim", "--out", "a.txt"], "Give a name such as new.h5 or new.keras"),
    ],
)
def test_bad_input_gets_one_message(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    assert stop.value.code
    assert message in capsys.readouterr().err


def test_a_mask_moves_with_its_picture(views):
    random = np.random.default_rng(0)
    mask = views[0][1]
    pair = pair_of(np.dstack([mask] * 3), mask)
    shifted = np.array([moved(pair, random) for _ in range(20)])
    shifted[:, BONNET_ROW:, :, :3] = 0  # the road beside the bonnet is never labelled
    varied = [framed(view, (160, 80), random) for view in shifted]
    assert all(np.array_equal(view[..., 0], view[..., 3]) for view in varied)
    assert min(iou(varied[0][..., 3], view[..., 3]) for view in varied) < 0.7


def test_neighbours_are_held_back_together():
    source = split("pairs", {str(number): number for number in range(1000)})
    assert list(source.held_back.values())[:21] == [*range(20), 200]
    assert sorted([*map(int, source.training), *source.held_back.values()]) == list(range(1000))


def test_recordings_are_labelled_by_outline_and_by_a_model_but_held_out_rows_never(views, tmp_path):
    (tmp_path / "IMG").mkdir()
    names = [f"center_2020_01_01_00_00_00_{number}00.jpg" for number in range(8)]
    for name, (picture, _) in zip(names, views, strict=False):
        (tmp_path / "IMG" / name).write_bytes(encode_jpeg(picture))
    (tmp_path / "driving_log.csv").write_text("".join(f"IMG/{name},,,0,0.5,0,20\n" for name in names))
    outlines = {"polygons": dict.fromkeys(names, [10, 100, 50, 100, 50, 120, 10, 120]), "held_out": [names[4::3]]}  # noqa: RUF024
    (tmp_path / "outlines.json").write_text(json.dumps(outlines))
    settings = LaneSettings(
        logs=str(tmp_path), outlines=str(tmp_path / "outlines.json"), start=BUNDLED / "lanes.tflite"
    )
    outlined, own = recorded_sources(settings)
    assert len(outlined.training) + len(outlined.held_back) == 4
    mask = outlined.pairs[outlined.training[0]][..., 3]
    assert np.count_nonzero(mask) == mask[100:120, 10:50].sum() / 255 == 800
    assert 2 <= len(own.training) <= 4
    assert all(max(iou(pair[..., 3], mask) for _, mask in views[:4]) > 0.93 for pair in own.pairs.values())


def test_no_bundled_outline_is_in_a_held_out_span():
    outlines = read_outlines(Path(__file__).parents[2] / "train/lanes/outlines.json")
    names = ["center_" + name.partition("_")[2] for name in outlines.polygons]
    assert len(names) > 100
    assert not [name for name in names for first, last in outlines.held_out if first <= name <= last]


def test_pairs_are_kept_on_disk_and_come_back_whole(views):
    pairs = PairFile()
    tracemalloc.start()
    for number in range(300):
        pairs[str(number)] = pair_of(*views[number % len(views)])
    held_bytes = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held_bytes < 300 * 1000
    assert np.array_equal(pairs["7"][..., 3], views[7][1])
    assert np.abs(pairs["7"][..., :3].astype(int) - views[7][0]).mean() < 3


def test_a_painted_lane_stays_under_its_mask_in_any_framing(views):
    random, scenes = np.random.default_rng(0), [view for view, _ in views]
    for _ in range(20):
        pair = painted_pair(scenes, random)
        assert (pair[-1, :, 3].any(), pair[0, :, 3].any()) == (True, False)
        view = reframed(np.dstack([pair[..., 3]] * 4), (192, 96), random)
        assert np.array_equal(view[..., 0], view[..., 3])
        assert from_another_car(view, random).shape == (96, 192, 3)


def test_training_for_any_camera(views, tmp_path, capsys):
    for number, (picture, _) in enumerate(views[:6]):
        Image.fromarray(picture).save(tmp_path / f"{number:05}.jpg")
    (tmp_path / "gt.txt").write_text("00000.jpg;1;1;20;20;3\n")
    main(["--scenes", str(tmp_path), "--arch", "deep", "--views", "64", "--out", str(tmp_path / "out/a.keras")])
    assert "held-back painted roads" in capsys.readouterr().out
    finder = LaneFinder(tmp_path / "out/a.tflite")
    assert finder.probabilities(views[0][0]).shape == (96, 192, 1)
    assert (
        len(self_labelled_scenes([views[0][0] * 0], LaneFinder()))
        == 0
        < len(self_labelled_scenes([view for view, _ in views[:9]], LaneFinder(BUNDLED / "lanes-any-camera.tflite")))
    )
