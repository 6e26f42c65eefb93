"""The docs' own commands and examples, run as written."""

import re
import shlex
import shutil
import socket
from pathlib import Path

import pytest

from sim.unity.client import UnityClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return [
        code
        for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
        if kind == language
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_the_readme_s_commands(launch, lap, tmp_path, eventually):
    """Its two install commands are run by `.ci/run`."""
    shutil.copytree(lap, tmp_path, dirs_exist_ok=True)
    lines = [line for block in blocks(PAGES[0], "") for line in block.splitlines() if "venv" not in line]
    assert len(lines) >= 5
    for line in lines:
        arguments = shlex.split(line, comments=True)[2:]
        if arguments[0] == "drive" and "--sim" not in arguments:  # it waits for a simulator
            server = launch(*arguments, "--port", port := free_port())
            assert launch("sim", "--port", port, "--laps", "0.05").wait(120) == 0
            eventually(lambda server=server: "disconnected" in server.log() or "driving" in server.log())
            server.terminate()
            server.wait(30)
            assert "Traceback" not in server.log()
        else:
            process = launch(*arguments, *(["--laps", "0.03"] if "--open" in arguments else []))
            assert process.wait(400) == 0, process.log()


def serve_example(code, launch, folder, eventually):
    """The process, and a client connected to it."""
    port = free_port()
    (folder / "example.py").write_text(code.replace("4567", str(port)), encoding="utf-8")
    process = launch("example")

    def dial():
        try:
            return UnityClient(port=port)
        except ConnectionRefusedError:
            return None

    return process, eventually(dial)


def test_the_researcher_s_example(launch, lap, tmp_path, eventually):
    process, client = serve_example(blocks(ROOT / "docs/overlays.md", "python")[0], launch, tmp_path, eventually)
    with client:
        client.send_frame(min(lap.glob("IMG/center*")).read_bytes(), 0, 0, 3, cte=0.25)
        assert '"experiment":"softer"' in next(text for text in iter(client.message, None) if "steer" in text)
    eventually(lambda: re.fullmatch(r"3\.0 \S+ 0\.25\n", process.log()))


def test_the_example_of_a_pilot_with_its_own_throttle(launch, lap, tmp_path, eventually):
    first, second = blocks(ROOT / "docs/overlays.md", "python")
    code = first.partition("def steer")[0] + second  # it goes on from the first one's imports and network
    _, client = serve_example(code, launch, tmp_path, eventually)
    with client:
        for speed_mph, throttle in ((3, 0.5), (25, 0.0)):
            client.send_frame(min(lap.glob("IMG/center*")).read_bytes(), 0, 0, speed_mph)
            assert client.receive().throttle == throttle


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
