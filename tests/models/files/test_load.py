import json
import random
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest

from data.images import encode_jpeg, read_picture
from lapwise.common.errors import InputError
from models.__main__ import main
from models.files import cache
from models.files.locate import find_models
from models.files.save import save
from models.keras_import import keras
from models.load import load_compiled, load_keras, load_network
from models.runtime import Network
from models.steering.model import COURSE_PREPROCESSING, load_steering
from models.steering.preprocessing import Preprocessing

LEGACY = Path(__file__).parents[2] / "fixtures/legacy-models"
EXPECTED = json.loads((LEGACY / "expected.json").read_text(encoding="utf-8"))
MODELS = {model["file"]: model for model in EXPECTED["models"]}
FRAMES = np.array([read_picture(LEGACY / name) for name in EXPECTED["frames"]])
RECIPES = {
    "k1_channels_first.h5": Preprocessing((60, 140)),
    "k20_theano.h5": Preprocessing((60, 140)),
    "k1_yuv_66x200.h5": Preprocessing((60, 135), "yuv"),
}
layers = keras.layers


def edited(tmp_path, change, name="k22_yuv_blur_66x200.h5"):
    """A copy of a fixture after `change(file, layers)`."""
    path = Path(shutil.copyfile(LEGACY / name, tmp_path / name))
    with h5py.File(path, "a") as file:
        config = json.loads(file.attrs["model_config"])
        change(file, config["config"]["layers"])
        file.attrs["model_config"] = json.dumps(config)
    return path


@pytest.mark.parametrize("name", MODELS)
def test_every_fixture_steers_as_its_own_keras_did(name):
    if MODELS[name]["expect"] == "refuse":
        with pytest.raises(InputError, match=r"'lambda_1'.*tf\.cumsum"):
            load_steering(LEGACY / name)
        return
    steer = load_steering(LEGACY / name, RECIPES.get(name))
    assert [steer(frame) for frame in FRAMES] == pytest.approx(MODELS[name]["outputs"], abs=EXPECTED["tolerance"])


@pytest.mark.parametrize("name", RECIPES)
def test_a_shape_that_settles_nothing_is_described_but_never_driven(name, capsys):
    with pytest.raises(InputError, match="--match"):
        load_steering(LEGACY / name)
    main([str(LEGACY / name)])
    assert "Preprocessing outside: unknown" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "new", "options", "tolerance"),
    [
        ("k20_named_resize.h5", "new.h5", "", 1e-4),
        ("k22_gray_json.h5", "new.h5", "", 1e-4),
        ("k22_hsv.h5", "new.keras", "", 1e-4),
        ("k22_yuv_blur_66x200.h5", "new.h5", "", 0.03),  # OpenCV rounds to bytes between steps
        ("k1_channels_first.h5", "new.h5", "--rows 60:140", 0.03),
    ],
)
def test_an_upgraded_file_opens_in_stock_keras_and_takes_raw_frames(tmp_path, name, new, options, tolerance):
    main([str(LEGACY / name), "--upgrade", str(tmp_path / new), *options.split()])
    expected = pytest.approx(MODELS[name.replace("json.h5", "json.json")]["outputs"], abs=tolerance)
    assert np.ravel(keras.models.load_model(tmp_path / new)(FRAMES.astype(np.float32))) == expected
    assert list(map(load_steering(tmp_path / new), FRAMES)) == expected


def test_an_upgrade_that_stock_keras_could_not_open_is_not_written(tmp_path, capsys):
    with pytest.raises(SystemExit):
        main([str(LEGACY / "k22_hsv.h5"), "--upgrade", str(tmp_path / "new.h5")])
    assert "new.keras" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_trained_model_that_no_h5_can_hold_is_kept_as_a_keras_file(tmp_path):
    saved = save(load_keras(LEGACY / "k22_hsv.h5"), tmp_path / "model.h5", "{}")
    assert list(tmp_path.iterdir()) == [saved] == [tmp_path / "model.keras"]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("first", "is_idle"),
    [
        (lambda: layers.Lambda(lambda x: x), True),
        (lambda: layers.Lambda(lambda x: x * 1.0 + 0), True),
        (lambda: layers.Cropping2D(0), True),
        (lambda: layers.Lambda(lambda x: x - 0.5), False),
    ],
    ids=["identity", "times one", "no crop", "shift"],
)
def test_a_layer_that_changes_nothing_does_not_hide_the_usual_preprocessing(tmp_path, first, is_idle):
    stack = [first(), layers.Conv2D(2, 5, 4), layers.GlobalMaxPooling2D(), layers.Dense(1)]
    keras.Sequential([keras.Input((66, 200, 3)), *stack]).save(tmp_path / "model.h5")
    if is_idle:
        assert load_steering(tmp_path / "model.h5").preprocessing == COURSE_PREPROCESSING
    else:
        with pytest.raises(InputError, match="--match"):
            load_steering(tmp_path / "model.h5")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["model.h5", "model.keras"])
def test_a_partly_frozen_backbone_with_branches(tmp_path, name):
    start = keras.Input((12, 16, 3))
    shared = layers.Conv2D(3, 3, padding="same", trainable=False)
    x = layers.BatchNormalization()(shared(start))
    backbone = keras.Model(start, layers.Add()([layers.DepthwiseConv2D(1)(shared(x)), x]))
    start = keras.Input((12, 16, 3))
    x = backbone(keras.applications.vgg16.preprocess_input(start)) / 100
    model = keras.Model(start, keras.Sequential([layers.Flatten(), layers.Dense(1)])(x))
    rng = np.random.default_rng(0)
    model.set_weights([rng.uniform(0, 0.2, weight.shape) for weight in model.get_weights()])
    model.save(tmp_path / name)
    picture = FRAMES[:1, 80:92, :16].astype(np.float32)
    assert load_network(tmp_path / name)(picture[0]) == pytest.approx(np.ravel(model(picture)), rel=1e-4)


def test_a_layer_whose_weights_are_turned_off(tmp_path):
    layers = keras.layers
    stack = [layers.LayerNormalization(center=False, scale=False), layers.GlobalMaxPooling2D(), layers.Dense(1)]
    model = keras.Sequential([keras.Input((8, 8, 3)), *stack])
    model.save(tmp_path / "bare.keras")
    picture = np.random.default_rng(0).uniform(0, 255, (1, 8, 8, 3))
    assert load_network(tmp_path / "bare.keras")(picture[0]) == pytest.approx(np.asarray(model(picture))[0], abs=1e-4)


def test_the_output_named_steering_is_the_one_used(tmp_path, capsys):
    start = keras.Input((160, 320, 3))
    x = layers.Flatten()(layers.Resizing(4, 8, "bicubic")(layers.Rescaling(1 / 255)(start)))
    model = keras.Model(start, [layers.Dense(1, name="throttle")(x), layers.Dense(1, name="steering")(x)])
    model.save(tmp_path / "model.keras")
    expected = np.ravel(model(FRAMES.astype(np.float32))[1])
    assert list(map(load_steering(tmp_path / "model.keras"), FRAMES)) == pytest.approx(expected, abs=1e-4)
    assert "steering is taken" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["nested.h5", "nested.keras"])
def test_an_inner_functional_model_may_give_the_output(tmp_path, name):
    picture, frame = keras.Input((160, 320, 3)), keras.Input((160, 320, 3))
    inner = keras.Model(picture, keras.layers.Dense(1)(keras.layers.GlobalAveragePooling2D()(picture)))
    model = keras.Model(frame, inner(keras.layers.Rescaling(1 / 255)(frame)))
    model.save(tmp_path / name)
    assert load_steering(tmp_path / name)(FRAMES[0]) == pytest.approx(float(model(FRAMES[:1])[0, 0]), abs=1e-4)


def test_a_fully_convolutional_model_takes_any_size_and_does_not_steer(tmp_path, capsys):
    steps = [layers.Conv2D(2, 3), layers.UpSampling2D(), layers.Conv2DTranspose(1, 3)]
    model = keras.Sequential([keras.Input((None, None, 3)), *steps])
    model.save(tmp_path / "lanes.h5")
    with h5py.File(tmp_path / "lanes.h5", "a") as file:
        file.attrs["lapwise"] = '{"epochs": 7}'
    path = (tmp_path / "lanes.h5").rename(tmp_path / "lanes.model")
    picture = FRAMES[:1, :20, :30].astype(np.float32)
    network = Network(load_compiled(path).content, picture.shape[1:])
    np.testing.assert_allclose(network(picture[0]), model(picture)[0], atol=1e-3)
    with pytest.raises(InputError, match="not a steering model"):
        load_steering(path)
    main([str(path), "--json"])
    assert '"epochs": 7' in capsys.readouterr().out


def test_match_finds_the_preprocessing_and_remembers_it(tmp_path, monkeypatch):
    path, preprocessing = LEGACY / "k20_theano.h5", Preprocessing((50, 140), "bgr")
    teacher, rng, rows = load_steering(path, preprocessing), np.random.default_rng(0), []
    for index in range(40):
        frame = np.roll(FRAMES[index % 4], rng.integers(-60, 60), axis=1) * rng.uniform(0.8, 1, 3)
        (tmp_path / f"{index}.jpg").write_bytes(encode_jpeg(frame.astype(np.uint8), 95))
        rows.append(f"{index}.jpg,,,{np.clip(teacher(read_picture(tmp_path / f'{index}.jpg')), -1, 1)},1,0,9.5\n")
    (tmp_path / "driving_log.csv").write_text("".join(rows))
    (tmp_path / "noise.csv").write_text("".join(f"{n}.jpg,,,{rng.uniform(-1, 1)},1,0,9.5\n" for n in range(40)))
    monkeypatch.setenv("LAPWISE_CACHE", str(shutil.copytree(cache.folder(), tmp_path / "cache")))
    with pytest.raises(InputError, match="No preprocessing"):
        load_steering(path, match=tmp_path / "noise.csv")
    assert load_steering(path, match=tmp_path).preprocessing == preprocessing
    assert load_steering(Path(shutil.copy(path, tmp_path / "renamed.h5"))).preprocessing.rows == (50, 140)


def test_a_later_start_imports_nothing_slow():
    load_network(LEGACY / "k1_nvidia.h5")
    script = (
        "import sys, pathlib; from models.steering import load_steering; load_steering(pathlib.Path(sys.argv[1]));"
        "assert not {'tensorflow', 'keras', 'h5py', 'cv2', 'rich'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, LEGACY / "k1_nvidia.h5"], check=True, cwd=LEGACY.parents[2])


@pytest.mark.parametrize("fault", ["damaged", "unwritable"])
def test_a_faulty_cache_costs_only_time(tmp_path, monkeypatch, fault):
    folder, name = tmp_path / "cache", "k1_nvidia.h5"
    monkeypatch.setenv("LAPWISE_CACHE", str(folder))
    if fault == "damaged":
        load_network(LEGACY / name)
        (entry,) = folder.iterdir()
        entry.write_bytes(entry.read_bytes()[:-9000] + bytes(9000))
    else:
        folder.touch()
    assert load_steering(LEGACY / name)(FRAMES[0]) == pytest.approx(MODELS[name]["outputs"][0], abs=1e-4)


def test_a_compiled_file_runs(tmp_path):
    (tmp_path / "m.tflite").write_bytes(load_compiled(LEGACY / "k1_nvidia.h5").content)
    assert load_steering(tmp_path / "m.tflite")(FRAMES[0]) == pytest.approx(
        MODELS["k1_nvidia.h5"]["outputs"][0], abs=1e-4
    )


def test_a_json_and_its_weights_count_once():
    assert [path.name for path in find_models(LEGACY)] == sorted(MODELS)


HOSTILE = {
    "link": lambda file, _: file.update({"other": h5py.ExternalLink("other.h5", "/")}),
    "another file": lambda file, _: file.create_dataset("other", (4,), "f4", external=[("other.bin", 0, 16)]),
    "limit": lambda file, _: file.create_dataset("huge", (10**6, 10**6), "f4", chunks=(10, 10)),
    "TFSMLayer": lambda _, layers: layers[1].update(class_name="TFSMLayer"),
    "activation os.system": lambda _, layers: layers[0]["config"].update(activation="os.system"),
    "needs weights of shape": lambda _, layers: layers[0]["config"].update(filters=9),
}


@pytest.mark.parametrize("cause", HOSTILE)
def test_a_hostile_file_is_refused(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        load_keras(edited(tmp_path, HOSTILE[cause]))


def test_a_function_named_by_the_file_is_not_imported(tmp_path):
    function = {"module": "this", "class_name": "function", "config": "s"}
    with zipfile.ZipFile(LEGACY / "k3_layers.keras") as old, zipfile.ZipFile(tmp_path / "m.keras", "w") as new:
        config = json.loads(old.read("config.json"))
        next(each for each in config["config"]["layers"] if each["class_name"] == "Lambda")["config"]["function"] = (
            function
        )
        for name in old.namelist():
            new.writestr(name, json.dumps(config) if name == "config.json" else old.read(name))
    with pytest.raises(InputError, match=r"uses this\.s"):
        load_keras(tmp_path / "m.keras")
    assert "this" not in sys.modules


WRONG_FILES = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1",
    "not a model": random.Random(0).randbytes(99),
    "cut short": (LEGACY / "k1_nvidia.h5").read_bytes()[:50_000],
    "model.json beside it": (LEGACY / "k1_json.h5").read_bytes(),
    "only layers": (LEGACY / "k1_json.json").read_bytes(),
    "damaged": b"\0\0\0\0TFL3" + bytes(99),
}


@pytest.mark.parametrize("cause", WRONG_FILES)
def test_a_wrong_file_is_named_for_what_it_is(tmp_path, cause):
    (tmp_path / "model.bin").write_bytes(WRONG_FILES[cause])
    with pytest.raises(InputError, match=cause):
        load_network(tmp_path / "model.bin")


def test_two_commands_at_once_share_a_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LAPWISE_CACHE", str(tmp_path))
    script = (
        "import sys; from models.files import cache\n"
        "for _ in range(40):\n"
        "    cache.store('key', {}, sys.argv[1].encode() * 500_000)\n"
        "    entry = cache.fetch('key')\n"
        "    assert sys.platform == 'win32' or entry[1] in (b'a' * 500_000, b'b' * 500_000)\n"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, letter]) for letter in "ab"]
    assert [writer.wait(60) for writer in writers] == [0, 0]
    assert len(cache.fetch("key")[1]) == 500_000
    assert [entry.name for entry in tmp_path.iterdir()] == ["key"]
