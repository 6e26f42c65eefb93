import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import lapwise

NAME = "lapwise:Lapwise-v0"


@pytest.mark.filterwarnings("error")
def test_it_passes_gymnasium_s_checker():
    check_env(gymnasium.make(NAME, track="gorge", weather="rain:0.5", random_start=True).unwrapped)


@pytest.mark.parametrize("imports", ["gymnasium", "lapwise, gymnasium", "gymnasium, lapwise"])
def test_it_is_found_whichever_is_imported_first(imports):
    script = f"import {imports}; import lapwise; print(gymnasium.spec('Lapwise-v0').entry_point)"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", script], cwd=Path(__file__).parents[2], capture_output=True
    )
    assert done.stdout.strip() == b"lapwise.env:LapwiseEnv", done.stderr


def test_an_episode_ends_off_the_road():
    env = gymnasium.make(NAME)
    env.reset()
    rewards, terminated = [], False
    while not terminated:
        frame, reward, terminated, truncated, info = env.step(np.array([0.3, 1], np.float32))
        rewards.append(reward)
    assert (frame.shape, truncated, info["off_road"], info["lap"]) == ((160, 320, 3), False, True, 1)
    assert info["cte"] == pytest.approx(3.7, abs=0.2)
    assert sum(rewards) == pytest.approx(info["distance"])


def test_it_drives_exactly_as_the_score_does():
    options = {"track": "unity-jungle", "laps": 0.1, "weather": "fog:0.3"}
    env, pilot = gymnasium.make(NAME, jpeg=True, **options), lapwise.Pilot(lapwise.load_steering(None), 20)
    (frame, info), offsets_m, truncated = env.reset(), [], False
    while not truncated:
        frame, _, _, truncated, info = env.step(pilot(frame, info["speed"], env.unwrapped.simulation.time_s))
        offsets_m.append(abs(info["cte"]))
    scored, _ = lapwise.score(**options)
    assert (round(np.mean(offsets_m), 3), round(max(offsets_m), 3)) == (scored.mean_offset_m, scored.max_offset_m)


@pytest.mark.parametrize(("mode", "more"), [("sync", {}), ("async", {"context": "spawn"})])
def test_vector_environments(mode, more):
    envs = gymnasium.make_vec(NAME, 2, mode, more, track="pines", random_start=True)
    first, _ = envs.reset(seed=1)
    *_, info = envs.step(np.ones((2, 2), np.float32))
    envs.close()
    assert first.shape == (2, 160, 320, 3)
    assert info["pos_x"][0] != info["pos_x"][1]


@pytest.mark.parametrize(("options", "words"), [({"weather": "hail"}, "no weather"), ({"track": "moon"}, "no track")])
def test_bad_options_are_explained(options, words):
    with pytest.raises(lapwise.InputError, match=words):
        gymnasium.make(NAME, **options)
