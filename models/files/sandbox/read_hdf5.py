"""A script: an HDF5 file on standard input to its attributes and arrays on standard output.

The output is a line of JSON, then the float32 bytes of each array that it lists.
"""

import io
import json
import math
import re
import sys
from typing import Any

import h5py
import numpy as np

SPARE_WEIGHTS = 25_000_000
MAX_LINKS = 50_000
ATTRIBUTES = re.compile(r"model_config|keras_version|backend|lapwise|(layer|weight)_names\d*")
BUILT_IN_FILTERS = {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_FLETCHER32, h5py.h5z.FILTER_LZF}


class Refusal(Exception):
    pass


def plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return [plain(item) for item in value.flat]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def attributes_of(group: Any) -> dict[str, Any]:
    return {name: plain(group.attrs[name]) for name in group.attrs if ATTRIBUTES.fullmatch(plain(name))}


def check_storage(path: str, dataset: Any) -> None:
    storage = dataset.id.get_create_plist()
    if dataset.is_virtual or storage.get_external_count():
        raise Refusal(f"keeps {path!r} in another file, and such links are never followed")
    if any(storage.get_filter(index)[0] not in BUILT_IN_FILTERS for index in range(storage.get_nfilters())):
        raise Refusal(f"needs a plug-in to unpack {path!r}, and none is ever loaded")


def read(content: bytes) -> tuple[dict[str, Any], dict[str, Any]]:
    with h5py.File(io.BytesIO(content), "r") as file:
        links: list[tuple[bytes, int]] = []

        def note(path: bytes, link: Any) -> bool | None:
            links.append((path, link.type))
            return len(links) > MAX_LINKS or None

        if file.id.links.visit(note, info=True):
            raise Refusal(f"is over the limit of {MAX_LINKS:,} entries")
        attributes, datasets = {"": attributes_of(file)}, {}
        for raw_path, kind in links:
            path = plain(raw_path)
            if kind != h5py.h5l.TYPE_HARD:
                raise Refusal(f"has a link at {path!r}, and links are never followed")
            if path.startswith("optimizer"):
                continue
            entry = file[raw_path]
            if isinstance(entry, h5py.Group):
                attributes[path] = attributes_of(entry)
            elif isinstance(entry, h5py.Dataset):
                check_storage(path, entry)
                if entry.dtype.kind in "fiu":
                    datasets[path] = entry
        limit = SPARE_WEIGHTS + len(content)  # trained weights hardly compress
        if sum(math.prod(dataset.shape) for dataset in datasets.values()) > limit:
            raise Refusal(f"claims more than the limit of {limit:,} weights for a file of its size")
        return attributes, {path: np.asarray(dataset[()], np.float32) for path, dataset in datasets.items()}


def main() -> None:
    content = sys.stdin.buffer.read()
    arrays: dict[str, Any] = {}
    try:
        attributes, arrays = read(content)
        header: dict[str, Any] = {"attributes": attributes, "shapes": {path: a.shape for path, a in arrays.items()}}
    except Refusal as refusal:
        header = {"refusal": str(refusal)}
    sys.stdout.buffer.write(json.dumps(header).encode() + b"\n")
    for array in arrays.values():
        sys.stdout.buffer.write(array.tobytes())


if __name__ == "__main__":
    main()
