"""Whole scenes: GTSDB's, with their boxes, and sign-free frames."""

import csv
import io
import zipfile
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image

from data.camera import Floats
from data.images import PICTURE_SUFFIXES, Picture, read_picture
from data.sign_classes import NAMES
from data.sign_crops import Numbers, find_below
from lapwise.errors import InputError, explain

TRAINING_SCENES = 600  # GTSDB numbers its test scenes from here
MAX_FRAMES_PER_FOLDER = 600


class Scene(NamedTuple):
    """Boxes are (left, top, right, bottom), at the pixels' outer edges."""

    picture: Picture
    boxes: Floats = np.empty((0, 4))
    labels: Numbers = np.empty(0, np.int64)


def read_gtsdb(folder: Path, part: Literal["train", "test"]) -> list[Scene]:
    """One part of GTSDB, from `gt.txt` and either `train.zip` and `test.zip` or numbered pictures beside it."""
    tables = find_below(folder, "gt.txt")
    if not tables:
        raise InputError(f"There is no gt.txt in {folder}. Give the folder that GTSDB was unpacked into.")
    try:
        marks = defaultdict(set)
        with tables[0].open(encoding="utf-8-sig", newline="") as file:
            for name, *values in filter(None, csv.reader(file, delimiter=";")):
                marks[Path(name).stem].add(tuple(map(int, values)))
        scenes = []
        for name, picture in _pictures(tables[0].parent, part).items():
            rows = np.array(sorted(marks[name]), np.int64).reshape(len(marks[name]), 5)
            if not np.isin(rows[:, 4], range(len(NAMES))).all():
                raise ValueError(f"scene {name} has a class outside 0 to {len(NAMES) - 1}")
            scenes.append(Scene(picture, rows[:, :4] + np.array([0.0, 0, 1, 1]), rows[:, 4]))
    except (ValueError, OSError, csv.Error, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} cannot be read as GTSDB ({explain(error)}). Download it again.") from error
    return scenes


def _pictures(folder: Path, part: str) -> dict[str, Picture]:
    if (folder / f"{part}.zip").exists():
        with zipfile.ZipFile(folder / f"{part}.zip") as archive:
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


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """The intersection over union of every box with every other."""
    first, second = boxes[:, None], others[None]
    sides = np.minimum(first[..., 2:], second[..., 2:]) - np.maximum(first[..., :2], second[..., :2])
    shared = np.maximum(sides, 0).prod(-1)
    areas = (first[..., 2:] - first[..., :2]).prod(-1) + (second[..., 2:] - second[..., :2]).prod(-1)
    return np.asarray(shared / np.maximum(areas - shared, 1e-9), np.float64)
