import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

import av
import numpy as np
import pytest

# With the tests marked `windows`, these make up the short set that CI also runs on a Windows Python, under Wine.
ALSO_ON_WINDOWS = (
    "test_load.py::test_every_fixture_steers*k1_nvidia.h5?",
    "test_load.py::test_an_upgraded_file_opens*k20_named_resize*",
    "test_log.py::*",
    "test_transport.py::*",
)
NOT_UNDER_WINE = ("*::test_an_ordinary_client_works*",)  # the client's library sets a socket option that Wine lacks
# Files are handed to the workers in order. These go first, so that the run does not end waiting for one of them.
SLOWEST_FILES = ("test_steering.py", "test_verdicts.py", "test_docs.py", "test_train_lanes.py", "test_install.py")


def pytest_xdist_auto_num_workers(config):
    """One file cannot be shared out, and the Windows set is too short to gain."""
    given = config.option.file_or_dir
    return 0 if config.option.markexpr == "windows" or (len(given) == 1 and ".py" in given[0]) else None


def pytest_ignore_collect(collection_path, config):
    """For the Windows set, a file with none of its tests is not even imported."""
    if config.option.markexpr == "windows" and collection_path.match("test_*.py"):
        listed = any(pattern.startswith(collection_path.name) for pattern in ALSO_ON_WINDOWS)
        return None if listed or "mark.windows" in collection_path.read_text(encoding="utf-8") else True
    return None


def pytest_configure(config):
    if hasattr(config, "workerinput"):  # a worker has one core, and more threads would only spin on the others
        for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"):
            os.environ.setdefault(name, "1")
    config.addinivalue_line("markers", "windows: in the short set that CI also runs on a Windows Python")


def is_among(item, patterns):
    return any(fnmatch(f"{item.path.name}::{item.name}", pattern) for pattern in patterns)


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(config, items):
    places = {name: place for place, name in enumerate(SLOWEST_FILES)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))
    for item in items:
        if is_among(item, ALSO_ON_WINDOWS) and not is_among(item, NOT_UNDER_WINE):
            item.add_marker("windows")
    if config.option.markexpr == "windows" and not config.option.file_or_dir:
        for pattern in ALSO_ON_WINDOWS:  # a renamed test must not drop out of the set unnoticed
            if not any(is_among(item, [pattern]) for item in items):
                raise pytest.UsageError(f"No test is named {pattern}. Correct ALSO_ON_WINDOWS.")


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAPWISE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's data, which is never committed."""
    if "LAPWISE_SHARED" not in os.environ:
        pytest.skip("LAPWISE_SHARED is not set")
    return Path(os.environ["LAPWISE_SHARED"]).resolve()


@pytest.fixture(scope="session")
def fixtures():
    return Path(__file__).with_name("fixtures")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("LAPWISE_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        reporter.write_line("LAPWISE_NO_SKIPS is set, and tests were skipped.", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def launch(tmp_path):
    """Starts `python -m ...` in a scratch folder, with its output in `process.log`, and kills it afterwards."""
    processes = []
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on ignoring Ctrl-C

    def start(*arguments, **options):
        log = tmp_path / f"process-{len(processes)}.log"
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1]), "BROWSER": "true", "PYTHONUTF8": "1"}
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", *map(str, arguments)],
                env=environment | options.pop("env", {}),
                **{"cwd": tmp_path, "stdout": output, "stderr": output} | options,
            )
        process.log = lambda: log.read_text(encoding="utf-8")
        processes.append(process)
        return process

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=40.0, retry_on=()):
        deadline = time.monotonic() + seconds
        while True:
            with suppress(retry_on):
                if result := condition():
                    return result
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    return wait


@pytest.fixture(scope="session")
def lap(tmp_path_factory):
    """An expert's recording of a built-in track."""
    from sim.__main__ import main

    folder = tmp_path_factory.mktemp("lap")
    main(["--record", str(folder), "--track", "11", "--speed", "25", "--laps", "0.6"])
    return folder


@pytest.fixture(scope="session")
def played():
    """A video's frames as (time in seconds, picture)."""

    def decode(path):
        with av.open(str(path)) as container:
            return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]

    return decode


@pytest.fixture(scope="session")
def free_port():
    def find():
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return probe.getsockname()[1]

    return find


@pytest.fixture(scope="session")
def record_moved():
    """Records a car that is moved along a built-in track, 0.8 m a row, wherever two functions of the distance say."""
    from data.camera import CAMERA_RIGHT_M, PITCH_RAD, Camera
    from data.car import CAMERA_AHEAD_OF_PIVOT_M, LOCK_DEG, WHEELBASE_M, Pose
    from data.images import encode_jpeg
    from data.unity_text import time_stamp

    def record(folder, world, metres, right_m=lambda along_m: 0.0, nod_rad=lambda along_m: 0.0):
        folder.mkdir(exist_ok=True)
        along_m = np.arange(0, metres, 0.8)
        cameras = np.array([complex(*world.track.pose_at(place, right_m(place))[:2]) for place in along_m])
        pivots = [cameras[0] - CAMERA_AHEAD_OF_PIVOT_M * np.exp(1j * np.angle(cameras[1] - cameras[0]))]
        for camera in cameras[1:]:  # the pivot trails the camera
            pivots.append(camera - CAMERA_AHEAD_OF_PIVOT_M * np.exp(1j * np.angle(camera - pivots[-1])))
        heading_rad, step_m = np.unwrap(np.angle(cameras - pivots)), np.abs(np.gradient(pivots))
        steering = np.degrees(np.arctan(-WHEELBASE_M * np.gradient(heading_rad) / step_m)) / LOCK_DEG
        with (folder / "driving_log.csv").open("w", encoding="utf-8") as log:
            for row, camera in enumerate(cameras):
                names = [f"{side}_{time_stamp(10**12 + 100 * row)}.jpg" for side in ("center", "left", "right")]
                for name, camera_m in zip(names, CAMERA_RIGHT_M, strict=True):
                    mounted = Camera(camera_m, pitch_rad=PITCH_RAD + nod_rad(along_m[row]))
                    picture = world.render(Pose(camera.real, camera.imag, heading_rad[row]), mounted)
                    (folder / name).write_bytes(encode_jpeg(picture))
                print(*names, steering[row], 0.3, 0, step_m[row] / 0.044704, sep=",", file=log)
        return folder / "driving_log.csv"

    return record


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("LAPWISE_CHROMIUM") or shutil.which("chromium")
    if not program:
        pytest.skip("there is no chromium on PATH, and LAPWISE_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        errors = []
        context.on("weberror", errors.append)
        yield context.new_page()
    assert errors == []
