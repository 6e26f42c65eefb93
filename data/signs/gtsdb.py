"""Whole scenes: GTSDB's, with their boxes, and sign-free frames."""

import io
import zipfile
from collections import defaultdict
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from data.arrays import Floats, Integers
from data.downloads import refuse_packed, refuse_placeholder
from data.images import PICTURE_SUFFIXES, Picture, read_picture
from data.signs.classes import NAMES
from data.signs.gtsrb import CLASS_COLUMN, MAX_LIST_BYTES, PICTURE_COLUMN, find_below
from data.table import read_table
from lapwise.common.errors import InputError, explain

TRAINING_SCENES = 600  # GTSDB numbers its test scenes from here
MAX_FRAMES_PER_FOLDER = 600
BOX_COLUMNS = {
    "left": ("left(col)?|(roi)?x1|xmin",),
    "top": ("top(row)?|(roi)?y1|ymin",),
    "right": ("right(col)?|(roi)?x2|xmax",),
    "bottom": ("bottom(row)?|(roi)?y2|ymax",),
}
PIXELS = range(100_000)


class Scene(NamedTuple):
    """Boxes are (left, top, right, bottom), at the pixels' outer edges."""

    picture: Picture
    boxes: Floats = np.empty((0, 4))
    labels: Integers = np.empty(0, np.int64)


def read_gtsdb(folder: Path, part: Literal["train", "test"]) -> list[Scene]:
    """One part of GTSDB, from `gt.txt` and either `train.zip` and `test.zip` or numbered pictures beside it."""
    refuse_packed(folder)
    tables = find_below(folder, "gt.txt") or find_below(folder, "gt.csv")
    if not tables:
        raise InputError(f"There is no gt.txt in {folder}. Give the folder that GTSDB was unpacked into.")
    by_scene = _labelled_signs(tables[0])
    try:
        pictures = _pictures(tables[0].parent, part)
    except (ValueError, OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} cannot be read as GTSDB ({explain(error)}). Download it again.") from error
    if part == "train" and not pictures:
        raise InputError(f"{folder} has no training scenes. Put them, or train.zip, beside gt.txt.")
    scenes = []
    for name, picture in pictures.items():
        rows = np.array(sorted(by_scene[name.lower()]), np.int64).reshape(-1, 5)
        scenes.append(Scene(picture, rows[:, :4] + np.array([0.0, 0, 1, 1]), rows[:, 4]))
    return scenes


def _labelled_signs(path: Path) -> defaultdict[str, set[tuple[int, ...]]]:
    """Each scene's signs, as a box and then a class."""
    columns = {"file name": PICTURE_COLUMN, **BOX_COLUMNS, "class": CLASS_COLUMN}
    table = read_table(path, columns, MAX_LIST_BYTES, in_order=True)
    if not table.rows:
        raise InputError(f"{path} lists no signs. Give the list that came with GTSDB.")
    sides = [table.whole_numbers(side, PIXELS) for side in BOX_COLUMNS]
    signs = zip(*sides, table.whole_numbers("class", range(len(NAMES))), strict=True)
    by_scene = defaultdict(set)
    for name, sign in zip(table.texts("file name"), signs, strict=True):
        by_scene[PureWindowsPath(name).stem.lower()].add(sign)
    return by_scene


def _pictures(folder: Path, part: str) -> dict[str, Picture]:
    if archives := find_below(folder, f"{part}.zip", depth=0):
        refuse_placeholder(archives[0])
        with zipfile.ZipFile(archives[0]) as archive:
            names = [name for name in sorted(archive.namelist()) if Path(name).suffix.lower() in PICTURE_SUFFIXES]
            images = {PurePosixPath(name).stem: Image.open(io.BytesIO(archive.read(name))) for name in names}
            return {name: np.asarray(image.convert("RGB")) for name, image in images.items()}
    paths = [
        path for path in sorted(folder.iterdir()) if path.suffix.lower() in PICTURE_SUFFIXES and path.stem.isdecimal()
    ]
    return {path.stem: read_picture(path) for path in paths if (int(path.stem) < TRAINING_SCENES) == (part == "train")}


def read_sign_free(folder: Path) -> list[Scene]:
    """An even sample of the pictures below `folder`."""
    paths = sorted(path for path in folder.rglob("*") if path.suffix.lower() in PICTURE_SUFFIXES)
    if not paths:
        raise InputError(f"There are no pictures in {folder}. Give a folder of frames without signs.")
    chosen = np.unique(np.linspace(0, len(paths) - 1, MAX_FRAMES_PER_FOLDER).astype(int))
    return [Scene(read_picture(paths[index])) for index in chosen]
