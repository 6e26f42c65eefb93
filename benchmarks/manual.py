"""Install Lapwise afresh, and run the commands and Python of each page of the manual as written, outside the checkout.

python benchmarks/manual.py wheel|git --lake FOLDER --jungle FOLDER --clip VIDEO --gtsrb FOLDER

A server that waits for Unity gets the built-in simulator. What runs until Ctrl-C, or in real time, is stopped after
20 s. The README's install commands are run by `.ci/run`, and `sh` blocks are those of benchmarks and rebuilding.
"""

import argparse
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WATCHED_S = 20
FILE_NAMED = re.compile(r"(?:as|This is) `(\w+\.py)`[^\n]*\n+$")
TAKEN_FOR_GRANTED = "import lapwise; frames = [picture := lapwise.read_recording('lake').frame(0)] * 5\n"
INPUTS = """
import shutil, numpy, PIL.Image
from data.signs.draw import draw_sign
from models.runtime import BUNDLED
for label, name in ((14, "stop.jpg"), (13, "yield.png")):
    PIL.Image.fromarray(draw_sign(label)).convert("RGB").save(name)
for student in ("ana", "ben"):
    shutil.copytree(BUNDLED, f"submissions/{student}", ignore=lambda _, names: set(names) - {"pilot.h5"})
shutil.copy(BUNDLED / "pilot.h5", "model.h5")
"""

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("source", choices=("wheel", "git"))
for name in ("lake", "jungle", "clip", "gtsrb"):
    parser.add_argument(f"--{name}", type=lambda text: Path(text).resolve(), required=True)
parser.add_argument("--torch", default="torch", help="what pip is to install as PyTorch")
parser.add_argument("--only", nargs="+", metavar="PAGE", help="such as server.md")
parser.add_argument("--keep", type=Path, help="a new folder for what each page makes, to look at")
args = parser.parse_args()


def start(*words, folder):
    output = tempfile.TemporaryFile()  # noqa: SIM115
    process = subprocess.Popen([python, *words], cwd=folder, env=environment, stdout=output, stderr=output)
    process.output = output
    return process


def finish(process, *, stop=False):
    """What it printed, if it failed."""
    if stop:
        process.terminate()
    status = process.wait()
    with process.output as output:
        output.seek(0)
        text = output.read().decode(errors="replace")
    return f"status {status}: {text}" if status not in (0, 130 * stop) or "Traceback" in text else ""


def must(*words, folder):
    if failure := finish(start(*words, folder=folder)):
        sys.exit(failure)


def run(words, folder, serves):
    if words == ["-m", "sim"]:
        server = start("-m", "drive", folder=folder)
        return finish(start(*words, folder=folder)) + finish(server, stop=True)
    process = start(*words, folder=folder)
    if serves:
        return finish(start("-m", "sim", "--laps", "0.1", folder=folder)) + finish(process, stop=True)
    if "--open" in words:
        time.sleep(WATCHED_S)
    return finish(process, stop="--open" in words)


def jobs_of(page, folder):
    """Each job's name, its arguments to Python, and whether it waits for a simulator. Named files are saved first."""
    text, script, commands = page.read_text(encoding="utf-8"), "", []
    if page.suffix == ".ipynb":
        yield "the notebook", ["-c", "from nbclient.cli import main; main()", shutil.copy(page, folder)], False
    for block in re.finditer(r"^```(\w*)\n(.*?)^```", text, re.M | re.S):
        language, code = block.groups()
        if language == "python" and (named := FILE_NAMED.search(text[: block.start()])):
            (folder / named[1]).write_text(code, encoding="utf-8")
        elif language == "python" and "Server(" in code:
            commands.append(("a server", ["-c", script + code], True))
            script = code.partition("def steer")[0]  # the next goes on from its imports
        elif language == "python":
            commands.append(("its Python", ["-c", TAKEN_FOR_GRANTED + code], False))
        elif not language:
            for line in code.splitlines():
                if line.startswith("python ") and "venv" not in line:
                    words = shlex.split(line, comments=True)[1:]
                    commands.append((shlex.join(words), words, words[1:2] == ["drive"] and "--sim" not in words))
    yield from commands


with tempfile.TemporaryDirectory() as scratch:
    home = Path(scratch)
    venv.create(home / "venv", with_pip=True)
    python = home / "venv" / ("Scripts" if os.name == "nt" else "bin") / "python"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {"LAPWISE_CACHE": str(home / "cache"), "BROWSER": f"{sys.executable} -c pass %s"}
    environment["JUPYTER_DATA_DIR"] = str(home)  # so that the notebook's kernel is the new Python
    package = f"git+{ROOT.as_uri()}"
    if args.source == "wheel":
        must("-m", "pip", "wheel", "--no-deps", ROOT, folder=home)
        package = next(home.glob("*.whl"))
    must("-m", "pip", "install", package, args.torch, "nbclient", "ipykernel", folder=home)

    (inputs := home / "inputs").mkdir()
    must("-c", INPUTS, folder=inputs)
    must("-m", "sim", "--record", "drawn", "--laps", "0.1", "--masks", folder=inputs)
    links = {"lake": args.lake, "more": args.lake, "jungle": args.jungle, "clip.mp4": args.clip, "GTSRB": args.gtsrb}
    links |= {"frames": inputs / "drawn/IMG", "masks": inputs / "drawn/masks", "IMG": args.lake / "IMG"}
    failures = count = 0
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("docs/*.ipynb")):
        if args.only and page.name not in args.only:
            continue
        folder = shutil.copytree(inputs, home / f"my {page.stem}", ignore=shutil.ignore_patterns("drawn"))
        shutil.copy(args.lake / "driving_log.csv", folder)
        for name, target in links.items():
            (folder / name).symlink_to(target)
        for name, words, serves in jobs_of(page, folder):
            start_s, failure = time.perf_counter(), run(words, folder, serves)
            failures, count = failures + bool(failure), count + 1
            print(f"{page.name}: {name}: {failure or 'ok'} ({time.perf_counter() - start_s:.0f} s)", flush=True)
        if args.keep:
            shutil.copytree(folder, args.keep / page.stem, symlinks=True)
print(f"{count - failures} of {count} ran.")
sys.exit(bool(failures))
