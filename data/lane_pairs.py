"""Pictures with masks of the car's lane, and how well two masks agree."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import PICTURE_SUFFIXES, Picture, read_picture
from lapwise.command import say
from lapwise.errors import InputError
from lapwise.progress import progress

# (160, 320, 4): red, green, blue, then the mask as 0 or 255. One array, so that one warp moves both.
Pair = NDArray[np.uint8]

MAX_PAIRS = 30_000  # 6 GB in memory
NAMES_SHOWN = 5
JPEG_NOISE = 24


def pair_of(picture: Picture, lane: NDArray[Any]) -> Pair:
    """Join a picture of any size and a mask that is non-zero on the lane."""
    mask = cv2.resize((lane > 0) * np.uint8(255), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.dstack([cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA), (mask > 127) * np.uint8(255)])


def lane_in(mask: Picture) -> NDArray[np.bool_]:
    """Where a mask on black marks the lane, whether it does so with 1, grey or a colour, and despite JPEG's ripples."""
    level = mask.max(axis=2)
    peak = int(level.max())
    return np.asarray(level > (np.median(level[level > JPEG_NOISE]) / 2 if peak > JPEG_NOISE else peak / 2))


def iou(found: NDArray[Any], true: NDArray[Any]) -> float:
    """Intersection over union of two masks; 1 where both are empty."""
    union = np.count_nonzero(np.logical_or(found, true))
    return float(np.count_nonzero(np.logical_and(found, true)) / union) if union else 1.0


def mean_mask(pairs: Sequence[Pair]) -> NDArray[np.bool_]:
    """The do-nothing baseline: the pixels that are lane in most of the pairs."""
    return np.asarray(sum((pair[..., 3] > 0).astype(np.int32) for pair in pairs) > len(pairs) / 2)


def read_pairs(images: Path, masks: Path) -> dict[str, Pair]:
    """Each picture with the mask of the same stem, by name, with a word on standard error about what was left out."""
    if images.resolve() == masks.resolve():
        raise InputError(f"The pictures and masks are both in {images}. Keep them in two folders.")
    left_out: dict[str, list[str]] = defaultdict(list)
    pictures, labels = _by_stem(images, left_out), _by_stem(masks, left_out)
    left_out["with no mask"] = [path.name for stem, path in pictures.items() if stem not in labels]
    left_out["with no picture"] = [path.name for stem, path in labels.items() if stem not in pictures]
    stems = [stem for stem in pictures if stem in labels]
    if len(stems) > MAX_PAIRS:
        raise InputError(f"{images} holds {len(stems):,} pairs, over the limit of {MAX_PAIRS:,}. Use fewer.")
    pairs = {}
    with progress("Reading pairs", len(stems)) as advance:
        for stem in stems:
            advance(1)
            try:
                picture, mask = read_picture(pictures[stem]), read_picture(labels[stem])
            except InputError:
                left_out["whose picture or mask cannot be read"].append(pictures[stem].name)
                continue
            if abs(picture.shape[0] * mask.shape[1] / (picture.shape[1] * mask.shape[0]) - 1) > 0.02:
                left_out["whose mask has another shape"].append(pictures[stem].name)
            else:
                pairs[pictures[stem].name] = pair_of(picture, lane_in(mask))
    for reason, names in left_out.items():
        if names:
            more = ", ..." if len(names) > NAMES_SHOWN else ""
            say(f"Left out {len(names):,} {reason}: {', '.join(names[:NAMES_SHOWN])}{more}")
    if not pairs:
        raise InputError(f"No picture in {images} has a usable mask in {masks}. Name them alike: a.jpg and a.png.")
    if all(pair[..., 3].min() == pair[..., 3].max() for pair in pairs.values()):
        raise InputError(f"No mask in {masks} marks a lane. Paint the lane in any colour on opaque black.")
    return pairs


def _by_stem(folder: Path, left_out: dict[str, list[str]]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Give one folder of pictures and one of masks.")
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        wanted = path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")
        if wanted and found.setdefault(path.stem, path) != path:
            left_out["with another file's stem"].append(path.name)
    return found
