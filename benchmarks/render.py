"""Gymnasium steps a second on one core, with the time to open a world and the memory, each in a new process.

python -m benchmarks.render [--judge FOLDER]

FOLDER holds `twin`, a program that draws Unity's jungle with OpenGL. It is the baseline, and is not in this repository.
"""

import argparse
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor

import psutil

CASES = (
    {"track": "unity-jungle"},
    {"track": "unity-jungle", "jpeg": True},
    {"track": "unity-jungle", "weather": "rain"},
    {"track": "unity-lake"},
)


def one_core():
    if hasattr(psutil.Process, "cpu_affinity"):
        psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[-1:])


def lap(options):
    """The expert drives a lap at 20 mph. Opening includes every import, and the first frame."""
    one_core()
    start_s = time.perf_counter()
    import gymnasium

    env = gymnasium.make("lapwise:Lapwise-v0", **options)
    _, info = env.reset()
    ready_s = time.perf_counter()
    from models.pilot.throttle import Throttle
    from sim.expert import expert_steering

    simulation, throttle, steps = env.unwrapped.simulation, Throttle(20), 0
    while not simulation.finished:
        *_, info = env.step((expert_steering(simulation), throttle.update(info["speed"], simulation.time_s)))
        steps += 1
    return ready_s - start_s, steps / (time.perf_counter() - ready_s), psutil.Process().memory_info().rss / 1e6


def judge_s_rate(folder):
    one_core()
    sys.path.insert(0, folder)
    from twin import lap, render

    scene, frames = lap.load_scene(), []
    road, camera, start_s = lap.Road(scene), render.Camera(scene), time.perf_counter()
    lap.drive(road, camera, lambda *_: frames.append(0) or (0.0, 0.4), metres=300)
    return len(frames) / (time.perf_counter() - start_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--judge")
    judge = parser.parse_args().judge
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        baseline = pool.submit(judge_s_rate, judge).result() if judge else None
        pool.submit(lap, {"laps": 0.01}).result()  # the first use compiles the renderer
        for options, (open_s, rate, megabytes) in zip(CASES, pool.map(lap, CASES), strict=True):
            ratio = f" ({rate / baseline:.1f} times the twin's {baseline:.0f})" if baseline else ""
            print(f"{options}: opens in {open_s:.2f} s; {rate:.0f} steps a second{ratio}; {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
