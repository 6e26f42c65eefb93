import os
from pathlib import Path

import pytest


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
