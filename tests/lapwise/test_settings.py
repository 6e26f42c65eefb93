"""One set of checks serves the command line and the Python API."""

import importlib
import inspect
from pathlib import Path

import numpy as np
import pytest

import lapwise
from drive.score.settings import ScoreSettings
from lapwise.__main__ import COMMANDS
from lapwise.common.tables import text_table
from train.steering.settings import TrainSettings


def refusal(capsys, line):
    name, *arguments = line.split()
    with pytest.raises(SystemExit, match="2"):
        importlib.import_module(COMMANDS[name][0]).main(arguments)
    return capsys.readouterr().err.splitlines()[-1].partition("error: ")[2]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("drive --seed 3", "--seed is one of the options that need --sim"),
        ("drive --laps 1", "--laps is one of the options that need --sim"),
        ("drive m.h5 one --frames two", "Give one of them"),
        ("score --log x --speed 20", "--speed cannot go with --log"),
        ("score --pitch 1", "--pitch needs --log"),
        ("score --log x --lanes-model m.h5", "--lanes-model needs --record"),
        ("video run --model m.h5 --lanes", "--model needs --attention"),
        ("video run --rows 60:135", "--rows needs --attention"),
        ("annotate clip.mp4 --match log.csv", "--match needs --attention"),
        ("annotate clip.mp4 --attention --json f.jsonl", "needs --out"),
        ("annotate clip.mp4 --signs --masks masks", "needs --out or --json"),
        ("annotate clip.mp4 --screen", "either INPUT or --screen"),
        ("sim --record lap --port 4567", "--port is for a server"),
        ("sim --speed 20", "need --record"),
        ("data lap --json --all-problems", "cannot go with --json"),
        ("models m.h5 --match lap --blur 0", "--blur cannot go with --match"),
        ("train --log lap --recipe sides --views 5", "--views is for the default recipe"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(capsys, line, words):
    assert words in refusal(capsys, line)


@pytest.mark.parametrize(
    ("line", "function", "keywords"),
    [
        ("train --log lap --epochs 0", "train", {"logs": "lap", "epochs": 0}),
        ("train --log lap --epochs 2.5", "train", {"logs": "lap", "epochs": 2.5}),
        ("train --log lap --recipe best", "train", {"logs": "lap", "recipe": "best"}),
        ("train --log lap --out m.weights.h5", "train", {"logs": "lap", "out": "m.weights.h5"}),
        ("train --log lap --from m --rows 90:60", "train", {"logs": "lap", "from_": "m", "rows": (90, 60)}),
        ("score --speed nan", "score", {"speed": float("nan")}),
        ("score --log lap --report page.txt", "score", {"log": "lap", "report": "page.txt"}),
        ("score --color mauve", "score", {"color": "mauve"}),
        ("drive --port 70000", "serve", {"port": 70000}),
        ("drive --track lake", "serve", {"track": "lake"}),
    ],
)
def test_both_refuse_in_the_same_words(capsys, line, function, keywords):
    with pytest.raises(lapwise.InputError) as caught:
        getattr(lapwise, function)(**keywords)
    assert str(caught.value) == refusal(capsys, line)


@pytest.mark.parametrize(
    ("keywords", "name", "kept"),
    [
        ({"rows": "60:135"}, "rows", (60, 135)),
        ({"rows": (60, 135)}, "rows", (60, 135)),
        ({"rows": [60, -25]}, "rows", (60, 135)),
        ({"colour": "GRAY"}, "colour", "grey"),
        ({"track": 7}, "track", ("7",)),
        ({"track": ["lake", Path("my.csv")]}, "track", ("lake", "my.csv")),
        ({"log": "lap"}, "log", (Path("lap"),)),
        ({"log": (name for name in "ab")}, "log", (Path("a"), Path("b"))),
        ({"seed": np.int64(3)}, "seed", 3),
        ({"speed": None}, "speed", 20),
        ({"log": "lap", "reverse": False}, "reverse", False),
    ],
)
def test_values_may_be_given_in_the_usual_ways(keywords, name, kept):
    assert getattr(ScoreSettings(**keywords), name) == kept


@pytest.mark.parametrize("keywords", [{"reverse": "no"}, {"seed": True}, {"log": [3]}, {"models": 3}, {"models": dict}])
def test_values_of_the_wrong_type_are_refused(keywords):
    with pytest.raises(lapwise.InputError):
        ScoreSettings(**keywords)


def test_a_mistyped_keyword_is_an_error_and_settings_are_frozen():
    with pytest.raises(TypeError, match="epoch"):
        lapwise.train("lap", epoch=3)
    with pytest.raises(TypeError, match="positional"):
        lapwise.train("lap", "jungle")
    with pytest.raises(AttributeError):
        TrainSettings("lap").epochs = 3


def test_help_shows_the_keywords_and_their_defaults():
    parameters = inspect.signature(lapwise.train).parameters
    assert (next(iter(parameters)), parameters["batch_size"].default) == ("logs", 32)
    assert "from_: fine-tune this model" in lapwise.train.__doc__


def test_options_replace_only_their_own_part_of_a_recipe():
    recipe = TrainSettings("lap", recipe="classic", from_="old.h5", rows="0:100", batch_size=8).full_recipe()
    assert (recipe.rows, recipe.epochs, recipe.batch_size, recipe.optimiser) == ((70, 135), 5, 8, "adam")
    assert recipe.learning_rate == 1e-3


def test_a_table_is_never_wrapped_and_its_cells_are_not_markup(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("FORCE_COLOR", "1")
    name = "[bold]:car:[/] " + "a long name " * 30 + "m.h5"
    lines = text_table([(name, "1", "x"), ("b", "200", "")], right=[1]).splitlines()
    assert lines == [f"{name}    1  x", f"{'b':{len(name)}}  200"]
