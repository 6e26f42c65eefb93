import os
import signal
import subprocess
import sys
import time
from fnmatch import fnmatch
from pathlib import Path

import pytest

# With the tests marked `windows`, these make up the short set that CI also runs on a Windows Python, under Wine.
ALSO_ON_WINDOWS = (
    "test_load.py::test_every_fixture_steers*k1_nvidia.h5?",
    "test_load.py::test_an_upgraded_file_opens*k20_named_resize*",
    "test_log.py::*",
    "test_transport.py::*",
)
NOT_UNDER_WINE = ("*::test_an_ordinary_client_works*",)  # the client's library sets a socket option that Wine lacks


def pytest_configure(config):
    config.addinivalue_line("markers", "windows: in the short set that CI also runs on a Windows Python")


def is_among(item, patterns):
    return any(fnmatch(f"{item.path.name}::{item.name}", pattern) for pattern in patterns)


@pytest.hookimpl(tryfirst=True)  # before `-m` chooses
def pytest_collection_modifyitems(config, items):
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
    if os.environ.get("LAPWISE_NO_SKIPS") and reporter.stats.get("skipped"):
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
    def wait(condition, seconds=40.0):
        deadline = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return result

    return wait


@pytest.fixture(scope="session")
def lap(tmp_path_factory):
    """An expert's recording of a built-in track."""
    from sim.__main__ import main

    folder = tmp_path_factory.mktemp("lap")
    main(["--record", str(folder), "--track", "11", "--speed", "25", "--laps", "0.6"])
    return folder
