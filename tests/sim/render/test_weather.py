import numpy as np
import pytest

from sim.__main__ import main
from sim.options import open_world
from sim.world.weather import KINDS, Weather


@pytest.fixture(scope="module")
def seen_in():
    world = open_world("unity-lake")
    return lambda *weather: world.in_weather(Weather(*weather)).render(world.track.pose_at(60)).astype(float)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_weather_grows_from_nothing_and_repeats(seen_in, kind):
    changes = [np.abs(seen_in(kind, strength) - seen_in()).mean() for strength in (0, 0.2, 0.5, 0.9)]
    assert changes[0] == 0 < changes[1] < changes[2] < changes[3]
    assert np.array_equal(seen_in(kind, 0.5), seen_in(kind, 0.5))


def test_fog_goes_by_depth(seen_in):
    added = (seen_in("fog", 0.6) - seen_in())[:, 150:170].mean(axis=(1, 2))
    assert 0 < 2 * added[120:130].mean() < added[66:70].mean()


def test_headlights_light_the_road_ahead_and_no_more(seen_in):
    night = seen_in("night", 1.0)
    assert night[90:120, 140:180].mean() > 80
    assert max(night[:30].mean(), night[70:90, :20].mean()) < 25


@pytest.mark.parametrize(
    ("weather", "words"),
    [("hail", "no weather 'hail'"), ("fog:2", "0 to 1"), ("fog:", "0 to 1"), ("rain:nan", "0 to 1")],
)
def test_unknown_weather_gets_one_message(weather, words, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--weather", weather])
    assert words in capsys.readouterr().err
