import numpy as np
import pytest

import lapwise
from models.keras_import import keras
from models.load import load_keras
from models.runtime import BUNDLED
from models.steering import load_steering
from sim.options import open_world
from sim.simulation import Simulation


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """The bundled pilot without its own crop, resize and scaling, as a student's file would be."""
    layers = load_keras(BUNDLED / "pilot.h5").layers
    first = next(index for index, layer in enumerate(layers) if isinstance(layer, keras.layers.Conv2D))
    path = tmp_path_factory.mktemp("stripped") / "model.h5"
    keras.Sequential([keras.Input((66, 200, 3)), *layers[first:]]).save(path)
    return path


def test_a_missing_preprocessing_is_found_said_and_remembered(stripped, capsys, monkeypatch):
    found = lapwise.load_steering(stripped)
    assert (found.source, found.preprocessing.colour, found.preprocessing.scale > 100) == ("found", "rgb", True)
    assert f"using {found.preprocessing}, found by trying" in capsys.readouterr().err
    monkeypatch.delattr("sim.preprocessing_search.search")
    result, _ = lapwise.score(stripped, track="pines")
    assert (result.off_road, result.preprocessing.options) == (0, str(found.preprocessing))
    assert "found by trying" in capsys.readouterr().err


def test_a_model_that_nothing_suits_is_not_driven(tmp_path):
    keras.utils.set_random_seed(0)
    layers = [keras.Input((32, 64, 3)), keras.layers.Conv2D(4, 3), keras.layers.Flatten(), keras.layers.Dense(1)]
    keras.Sequential(layers).save(tmp_path / "untrained.h5")
    for _ in range(2):
        with pytest.raises(lapwise.InputError, match="None of the usual ways makes it steer well"):
            lapwise.serve(tmp_path / "untrained.h5", sim=True)


def test_columns_are_cropped_and_move_inside_with_an_upgrade(stripped, tmp_path):
    from models.__main__ import main

    model = lapwise.load_steering(stripped, rows="60:135", columns="20:-20", scale=127.5, shift=-1)
    assert str(model.preprocessing).startswith("--rows 60:135 --columns 20:300")
    frame = Simulation(open_world()).picture()
    framed = np.pad(frame[:, 20:300], ((0, 0), (20, 20), (0, 0)))
    assert model(frame) == model(framed)
    main([str(stripped), *str(model.preprocessing).split(), "--upgrade", str(tmp_path / "new.h5")])
    assert load_steering(tmp_path / "new.h5")(frame) == pytest.approx(model(frame), abs=0.005)
    with pytest.raises(lapwise.InputError, match="not a range of columns within 0:320"):
        lapwise.load_steering(stripped, columns="300:20")
