"""Run the example of docs/pytorch.md as it is written, in a scratch folder. It needs PyTorch.

python benchmarks/pytorch_example.py LOG
"""

import re
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

page = (Path(__file__).parents[1] / "docs/pytorch.md").read_text(encoding="utf-8")
(_, learn), (_, pilot), (_, commands), *_ = re.findall(r"^```(\w*)\n(.*?)^```", page, re.M | re.S)
with tempfile.TemporaryDirectory() as folder:
    log = repr(str(Path(sys.argv[1]).resolve()))
    Path(folder, "learn.py").write_text(learn.replace('"driving_log.csv"', log), encoding="utf-8")
    Path(folder, "pilot.py").write_text(pilot, encoding="utf-8")
    for line in commands.splitlines():
        start_s = time.perf_counter()
        subprocess.run([sys.executable, *shlex.split(line, comments=True)[1:]], cwd=folder, check=True)
        print(f"{line.partition('#')[0].strip()}: {time.perf_counter() - start_s:.0f} s", flush=True)
