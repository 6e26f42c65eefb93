"""Damage model files at random, under a memory cap. Each must open or be refused; anything else is a failure."""

import argparse
import base64
import copy
import faulthandler
import os
import random
import resource
import sys
import tempfile
import time
import traceback
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from lapwise.common.errors import InputError
from models.convert import compile_model
from models.files.keras_reader.contents import Stored, read_stored
from models.files.keras_reader.layers import LAYERS
from models.files.keras_reader.rebuild import rebuild
from models.files.keras_reader.weights import layers_of
from models.files.locate import find_models, read_files
from models.keras_import import keras
from models.load import load_compiled, load_network

MEMORY_CAP_BYTES = 4 * 2**30
HANG_S = 400
ODD_VALUES = (None, True, -1, 0, 1, 3, 4000, 10**9, 2**70, 0.5, 1e308, float("nan"), "", "same", "os.system", [], {})


def damaged(content: bytes, chance: random.Random, reach: int) -> bytes:
    """`content` with a few changes among its first `reach` bytes."""
    data = bytearray(content)
    for _ in range(chance.choice((1, 1, 2, 4, 16))):
        at, size = chance.randrange(min(reach, len(data)) or 1), chance.choice((1, 1, 1, 2, 4, 8))
        same_length = chance.choice((chance.randbytes(size), b"\xff" * size, bytes([chance.randrange(8)]) * size))
        data[at : at + size] = same_length if chance.random() < 0.9 else chance.choice((b"", same_length * 2))
    return bytes(data[: chance.randrange(len(data) + 1)] if chance.random() < 0.03 else data)


def places(item: Any) -> list[tuple[Any, Any]]:
    keys = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
    return [place for key in keys for place in ((item, key), *places(item[key]))]


class Fuzzer:
    def __init__(self, models: list[Path], scratch: Path, seed: int) -> None:
        self.chance, self.scratch = random.Random(seed), scratch
        self.files = [read_files(path) for path in models]
        self.stored = [read_stored(files) for files in self.files]
        self.files.append(replace(self.files[0], content=load_compiled(models[0]).content, config=b""))
        self.lambdas = [
            (stored, layer["config"]["function"][0])
            for stored in self.stored
            for layer in layers_of(stored.config)
            if layer["class_name"] == "Lambda" and isinstance(layer["config"]["function"], list)
        ]

    def rebuild(self, stored: Stored, share_compiled: float) -> None:
        model = rebuild(Path("fuzzed"), stored, for_compiling=True).model
        if self.chance.random() < share_compiled:
            compile_model(model)

    def bytecode(self) -> None:
        stored, text = self.chance.choice(self.lambdas)
        code = base64.b64decode(text) if text.isascii() else text.encode("raw_unicode_escape")
        function = [base64.b64encode(damaged(code, self.chance, len(code))).decode(), [1.0, 2.0], None]
        layer = {"class_name": "Lambda", "config": {"batch_input_shape": [None, 16, 32, 3], "function": function}}
        self.rebuild(replace(stored, config={"class_name": "Sequential", "config": [layer]}, named_weights={}), 0.01)

    def settings(self) -> None:
        stored = self.chance.choice(self.stored)
        config = copy.deepcopy(stored.config)
        for _ in range(self.chance.choice((1, 2, 5))):
            (owner, key), (other, other_key) = self.chance.choices(places(config), k=2)
            choices = sorted(LAYERS) if key == "class_name" else (*ODD_VALUES, other[other_key])
            owner[key] = copy.deepcopy(self.chance.choice(choices))
        self.rebuild(replace(stored, config=config), 0.1)

    def file(self) -> None:
        files = self.chance.choice(self.files)
        reach = self.chance.choice((2000, 20_000, len(files.content)))
        (self.scratch / "model.h5").write_bytes(damaged(files.content, self.chance, reach))
        config = damaged(files.config, self.chance, reach) if self.chance.random() < 0.5 else files.config
        (self.scratch / "model.json").write_bytes(config)
        load_network(self.scratch / "model.h5")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="models to start from, such as tests/fixtures/legacy-models")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    terminal = os.dup(2)
    faulthandler.enable(terminal)
    outcomes: Counter[tuple[str, str]] = Counter()
    slowest_s = 0.0
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["LAPWISE_CACHE"] = str(Path(scratch, "cache"))
        fuzzer = Fuzzer(find_models(args.folder), Path(scratch), args.seed)
        spent_s = dict.fromkeys((fuzzer.bytecode, fuzzer.settings, fuzzer.file), 0.0)
        while sum(spent_s.values()) < args.seconds:
            case, start_s = min(spent_s, key=spent_s.__getitem__), time.perf_counter()
            faulthandler.dump_traceback_later(HANG_S, exit=True, file=terminal)
            try:
                case()
                outcome = "opened"
            except InputError as error:
                outcome = "FAILED" if isinstance(error.__cause__, MemoryError) else "refused"
            except Exception:
                traceback.print_exc()
                outcome = "FAILED"
            outcomes[case.__name__, outcome] += 1
            slowest_s = max(slowest_s, time.perf_counter() - start_s)
            spent_s[case] += time.perf_counter() - start_s
            keras.backend.clear_session(free_memory=False)
    faulthandler.cancel_dump_traceback_later()
    for (kind, outcome), count in sorted(outcomes.items()):
        print(f"{kind:<9} {outcome:<8} {count:>7,}")
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{sum(os.times()[:4]):.0f} s of processor time; slowest {slowest_s:.1f} s; peak {peak_mb:.0f} MB")
    sys.exit(any(outcome == "FAILED" for _, outcome in outcomes))


if __name__ == "__main__":
    main()
