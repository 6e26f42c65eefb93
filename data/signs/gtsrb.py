"""GTSRB in its usual forms: the official folders, Kaggle's, the course's pickles, or HDF5 strips."""

import fnmatch
import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import h5py
import numpy as np
from numpy.typing import NDArray

from data.arrays import Integers
from data.downloads import refuse_packed, refuse_placeholder
from data.images import PICTURE_SUFFIXES, Picture, decode_jpeg, read_picture
from data.log.find_images import folders_below
from data.signs.boxes import CROP_PX, to_crop
from data.signs.classes import NAMES
from data.signs.safe_pickle import read_arrays
from data.table import read_table
from lapwise.common.errors import InputError, explain

FRAMES_PER_TRACK = 30
VALIDATION_SHARE = 0.1
SEARCH_DEPTH = 4  # as deep as GTSRB/Final_Training/Images/00000
MAX_LIST_BYTES = 50_000_000  # GTSRB's longest list is 2 MB
PICTURE_COLUMN = ("(file|image|img)?(name|path)|file|image|img|imgno",)
CLASS_COLUMN = ("class(id|no|number)?|label",)


@dataclass(frozen=True)
class Crops:
    """Labelled pictures of CROP_PX a side. A track is the frames of one physical sign."""

    pictures: Picture
    labels: Integers
    tracks: Integers

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, chosen: NDArray[Any]) -> "Crops":
        return Crops(self.pictures[chosen], self.labels[chosen], self.tracks[chosen])


@dataclass(frozen=True)
class CropSets:
    training: Crops
    validation: Crops
    test: Crops | None


def read_gtsrb(folder: Path) -> CropSets:
    """The sets in or below `folder`. No physical sign is in both training and validation."""
    if not folder.exists():
        raise InputError(f"{folder} does not exist. Give the folder that GTSRB was unpacked into.")
    refuse_packed(folder)
    folder = folder.parent if folder.is_file() else folder
    validation = None
    if found := find_below(folder, "train.h5"):
        training, test = _read(_strips, found[0]), _read_beside(_strips, found[0], "test.h5")
    elif found := find_below(folder, "train.p"):
        training, test = _read(_pickle, found[0]), _read_beside(_pickle, found[0], "test.p")
        validation = _read_beside(_pickle, found[0], "valid.p")
    elif found := find_below(folder, "Train.csv"):
        training, test = _read(_listed, found[0]), _read_beside(_listed, found[0], "Test.csv")
    elif found := find_below(folder, "GT-000[0-9][0-9].csv"):
        training = _read(_class_folders, found[0].parent.parent)
        answers = find_below(folder, "GT-final_test.csv")
        images = find_below(folder, "GT-final_test.test.csv") or answers
        test = _read(lambda table: _listed(table, images[0].parent), answers[0]) if answers else None
    else:
        raise InputError(
            f"There is no GTSRB in {folder}: looked for class folders with GT-000NN.csv, Train.csv, train.p and "
            "train.h5. Unpack the set from benchmark.ini.rub.de, and give its folder. GTSDB goes with --scenes."
        )
    if validation is None:
        training, validation = split_by_track(training)
    return CropSets(training, validation, test)


def split_by_track(crops: Crops) -> tuple[Crops, Crops]:
    """Training and validation crops. Every class of two tracks or more is in both."""
    random = np.random.default_rng(0)
    held: list[int] = []
    for label in np.unique(crops.labels):
        tracks = random.permutation(np.unique(crops.tracks[crops.labels == label]))
        held.extend(tracks[: min(len(tracks) - 1, max(1, round(VALIDATION_SHARE * len(tracks))))])
    if not held:
        raise InputError("No class has two physical signs, so none can be kept for validation. Give more of GTSRB.")
    chosen = np.isin(crops.tracks, held)
    return crops.where(~chosen), crops.where(chosen)


def find_below(folder: Path, pattern: str, depth: int = SEARCH_DEPTH) -> list[Path]:
    """The matches in the nearest folder that has any, in any letter case."""
    for each in folders_below(folder, depth):
        if found := sorted(path for path in each.glob("*") if fnmatch.fnmatchcase(path.name.lower(), pattern.lower())):
            return found
    return []


def _read(reader: Callable[[Path], Crops], path: Path) -> Crops:
    refuse_placeholder(path)
    try:
        return reader(path)
    except (KeyError, ValueError, TypeError, IndexError, OSError, cv2.error) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else explain(error)
        raise InputError(f"{path} cannot be read as GTSRB ({reason}). Download it again.") from error


def _read_beside(reader: Callable[[Path], Crops], sibling: Path, name: str) -> Crops | None:
    found = find_below(sibling.parent, name, depth=0)
    return _read(reader, found[0]) if found else None


def _crops(pictures: Any, labels: Any, tracks: Any = None) -> Crops:
    """Without `tracks`, the pictures are taken to be in GTSRB's order, one track after another."""
    labels = np.asarray(labels, np.int64)
    if labels.shape != (len(pictures),) or not len(labels) or labels.min() < 0 or labels.max() >= len(NAMES):
        raise ValueError(f"it needs pictures, each with a class from 0 to {len(NAMES) - 1}")
    crops = np.stack([to_crop(picture) for picture in pictures])
    if crops.shape[1:] != (CROP_PX, CROP_PX, 3):
        raise ValueError("its pictures are not RGB")
    if tracks is None:
        tracks = np.empty_like(labels)
        for label in np.unique(labels):
            tracks[labels == label] = np.arange(np.sum(labels == label)) // FRAMES_PER_TRACK
    _, tracks = np.unique(np.stack([labels, tracks], axis=1), axis=0, return_inverse=True)
    return Crops(crops, labels, tracks.ravel())


def _strips(path: Path) -> Crops:
    with h5py.File(path) as file:
        strips = np.concatenate([decode_jpeg(strip.tobytes()) for strip in file["jpeg"]])
        return _crops(strips.reshape(-1, CROP_PX, CROP_PX, 3), file["label"], file.get("track"))


def _pickle(path: Path) -> Crops:
    arrays = read_arrays(path)
    if arrays["features"].dtype != np.uint8:
        raise ValueError("its pictures are not 8-bit")
    return _crops(arrays["features"], arrays["labels"])


def _files(paths: Sequence[Path], labels: Sequence[int]) -> Crops:
    names = [re.search(r"(\d+)_\d+$", path.stem) for path in paths]  # TRACK_FRAME; a test picture has no track
    tracks = [int(name[1]) if name else index for index, name in enumerate(names)]
    return _crops([to_crop(read_picture(path)) for path in paths], labels, tracks)


def _listed(path: Path, images: Path | None = None) -> Crops:
    """The pictures that a table names. They are below `images`, or else beside the table."""
    table = read_table(path, {"file name": PICTURE_COLUMN, "ClassId": CLASS_COLUMN}, MAX_LIST_BYTES)
    if not table.rows:
        raise InputError(f"{path} lists no pictures. Give the list that came with GTSRB.")
    labels = table.whole_numbers("ClassId", range(len(NAMES)))
    listing = functools.cache(lambda folder: {each.name.lower(): each for each in folder.glob("*")})

    def located(name: str) -> Path:
        """With either kind of slash, and in any letter case."""
        found = images or path.parent
        if (found / name).exists():
            return found / name
        for part in PureWindowsPath(name).parts:
            found = listing(found).get(part.lower(), found / part)
        return found

    return _files([located(name) for name in table.texts("file name")], labels)


def _class_folders(folder: Path) -> Crops:
    paths = sorted(path for path in folder.glob("000[0-9][0-9]/*") if path.suffix.lower() in PICTURE_SUFFIXES)
    return _files(paths, [int(path.parent.name) for path in paths])
