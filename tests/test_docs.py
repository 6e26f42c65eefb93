"""The docs' own commands and examples, run as written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import lapwise
from data.log import read_recording
from models.runtime import BUNDLED
from sim.unity.client import UnityClient

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SHORTENED = {"train": ["--views", "640"], "drive": ["--laps", "0.01"], "drive.score": ["--laps", "0.01"]}
SERVES_FOR_EVER = ROOT / "docs/server.md"  # each of its examples has a test of its own
NEEDS_PYTORCH = ROOT / "docs/pytorch.md"  # benchmarks/pytorch_example.py runs it; its last example needs none
PACKAGES = ("lapwise", "drive", "train", "sim", "models", "data")


def blocks(page, language):
    return [
        code
        for kind, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)
        if kind == language
    ]


def test_the_readme_s_commands(launch, lap, tmp_path, eventually, free_port):
    """Its two install commands are run by `.ci/run`. The tour, run by test_steering.py, trains in earnest."""
    shutil.copytree(lap, tmp_path, dirs_exist_ok=True)
    for student in ("ana", "ben"):
        (tmp_path / "submissions" / student).mkdir(parents=True)
        shutil.copy(BUNDLED / "pilot.tflite", tmp_path / "submissions" / student)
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
            process = launch(
                *arguments, *SHORTENED.get(arguments[0], []) * ("--log" not in arguments or arguments[0] == "train")
            )
            assert process.wait(400) == 0, process.log()


@pytest.fixture
def serve_example(launch, tmp_path, eventually, free_port):
    def start(code):
        """The process, and a client connected to it."""
        port = free_port()
        (tmp_path / "example.py").write_text(code.replace("4567", str(port)), encoding="utf-8")
        return launch("example"), eventually(lambda: UnityClient(port=port), retry_on=ConnectionRefusedError)

    return start


def test_the_researcher_s_example(serve_example, lap, eventually):
    process, client = serve_example(blocks(SERVES_FOR_EVER, "python")[0])
    with client:
        client.send_frame(min(lap.glob("IMG/center*")).read_bytes(), 0, 0, 3, cte=0.25)
        assert '"experiment":"softer"' in next(text for text in iter(client.message, None) if "steer" in text)
    eventually(lambda: re.fullmatch(r"3\.0 \S+ 0\.25\n", process.log()))


def test_the_example_of_a_pilot_with_its_own_throttle(serve_example, lap):
    first, second = blocks(SERVES_FOR_EVER, "python")
    code = first.partition("def steer")[0] + second  # it goes on from the first one's imports and network
    _, client = serve_example(code)
    with client:
        for speed_mph, throttle in ((3, 0.5), (25, 0.0)):
            client.send_frame(min(lap.glob("IMG/center*")).read_bytes(), 0, 0, speed_mph)
            assert client.receive().throttle == throttle


def test_the_example_of_a_pilot_s_file(tmp_path):
    (tmp_path / "pilot.py").write_text(blocks(NEEDS_PYTORCH, "python")[-1], encoding="utf-8")
    careful, _ = lapwise.score(tmp_path / "pilot.py", laps=0.1, track="unity-lake")
    assert (careful.error, careful.off_road) == (None, 0)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "python") and page not in (SERVES_FOR_EVER, NEEDS_PYTORCH)],
    ids=lambda page: page.name,
)
def test_a_page_s_python_runs(page, lap, tmp_path, monkeypatch):
    """Its blocks run in order, beside the files and with the names that the pages take for granted."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("train.steering.examples.views_needed", lambda _: 640)
    (tmp_path / "lake").mkdir()
    rows = (lap / "driving_log.csv").read_text().splitlines(keepends=True)[100:260]
    (tmp_path / "lake/driving_log.csv").write_text("".join(rows))
    for source, name in (("pilot.h5", "model.h5"), ("lanes.tflite", "lanes.tflite")):
        shutil.copy(BUNDLED / source, name)
    frames = [read_recording("lake").frame(row) for row in range(5)]
    names = {"picture": frames[0], "frames": frames}
    for code in blocks(page, "python"):
        exec(compile(code, page.name, "exec"), names)


def test_the_architecture_names_only_real_paths_and_every_folder():
    """In a table's row, a name with no package in front is inside the folder that the row starts with."""
    named = set()
    for line in (ROOT / "docs/architecture.md").read_text(encoding="utf-8").splitlines():
        paths = re.findall(r"`([\w./-]+(?:/|\.py|\.toml|\.txt))`", line)
        folder = paths[0] if line.startswith("| `") and paths and paths[0].endswith("/") else ""
        named |= {folder + path if (ROOT / folder / path).exists() else path for path in paths}
    assert sorted(path for path in named if not (ROOT / path).exists()) == []
    packages = [file.parent for package in PACKAGES for file in (ROOT / package).rglob("__init__.py")]
    assert {f"{folder.relative_to(ROOT).as_posix()}/" for folder in packages} - named == set()
