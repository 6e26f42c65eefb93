"""Pictures with masks of the car's lane."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.downloads import LfsPointer
from data.images import PICTURE_SUFFIXES, Picture, read_picture
from data.pair_file import PairFile
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.progress import progress

# (160, 320, 4): red, green, blue, then the mask as 0 or 255. One array, so that one warp moves both.
# For `train.lanes --road`, two more channels mark the left and right halves of the whole road.
Pair = NDArray[np.uint8]

MAX_PAIRS = 200_000  # about 5 GB of temporary file
NAMES_SHOWN = 5
JPEG_NOISE = 24
MOST_MARKED = 0.9  # of a mask, or of its top tenth, which is sky or far away
LEAST_LANE, THIN_LANE = 0.01, 0.03  # shares of a mask; a lane ahead of a car is about a tenth
MOST_OTHER_COLOUR = 0.1  # the share of a marked area
# Words by which sets tell a mask's name from its picture's, as in KITTI's um_lane_000000 for um_000000.
ROLE_WORDS = frozenset({"lane", "mask", "gt", "label", "seg", "image", "img", "frame"})
HOW_TO_PAINT = "Paint the car's own lane, filled in, in one colour on opaque black."


class NotALane(Exception):
    """Why a mask cannot be taken to mark a lane, as words that follow "whose mask"."""


def pair_of(picture: Picture, masks: NDArray[Any]) -> Pair:
    """Join a picture of any size and one or more masks, which are non-zero where they mark."""
    mask = cv2.resize((masks > 0) * np.uint8(255), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    resized = cv2.resize(picture, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.merge([resized, (mask > 127) * np.uint8(255)]), np.uint8)


def lane_in(mask: Picture) -> NDArray[np.bool_]:
    """Where a mask marks the lane: with 1, grey or a colour on black, despite JPEG artefacts, or as KITTI does."""
    channels = np.array(cv2.split(mask), np.uint8)  # NumPy is slow on interleaved ones
    level = channels.max(axis=0)
    peak = int(level.max())
    painted_level = np.median(level[level > JPEG_NOISE]) if peak > JPEG_NOISE else peak
    lane = np.asarray(level > painted_level / 2)
    if _is_kitti(channels):
        lane = (channels[0] > 127) & (channels[2] > 127)
    elif _has_several_colours(mask, level > (JPEG_NOISE if peak > JPEG_NOISE else 0)):
        raise NotALane("has several colours")
    if max(lane.mean(), lane[: 1 + len(lane) // 10].mean()) > MOST_MARKED:
        raise NotALane("marks nearly everything, or the whole top of the picture")
    return lane


def _is_kitti(channels: NDArray[np.uint8]) -> bool:
    """KITTI's masks are magenta for the lane, red for the rest, and black or blue where nothing is judged."""
    red, green, blue = channels > 127
    if green.any() or red.mean() <= 0.5:
        return False
    return bool(np.mean(red & blue) > LEAST_LANE / 10 and np.mean(red & ~blue) > LEAST_LANE)


def _has_several_colours(mask: Picture, marked: NDArray[np.bool_]) -> bool:
    """As a mask of a whole scene's classes has. Edges are ignored, since resizing and JPEG blend them."""
    inside = cv2.erode(marked.astype(np.uint8), np.ones((7, 7), np.uint8)) > 0
    colours = mask.reshape(-1, 3)[np.flatnonzero(inside)[::7]].astype(np.float32)
    if not len(colours):
        return False
    usual = np.median(colours, axis=0)
    return bool(np.mean(np.abs(colours - usual).max(axis=1) > 0.3 * usual.max()) > MOST_OTHER_COLOUR)


def mean_mask(pairs: Sequence[Pair]) -> NDArray[np.bool_]:
    """The do-nothing baseline: the pixels that are lane in most of the pairs."""
    return np.asarray(sum((pair[..., 3] > 0).astype(np.int32) for pair in pairs) > len(pairs) / 2)


def read_pairs(images: Path, masks: Path) -> Mapping[str, Pair]:
    """Each picture with the mask of the same stem, by name. What is left out is reported on standard error."""
    if images.resolve() == masks.resolve():
        raise InputError(f"The pictures and masks are both in {images}. Keep them in two folders.")
    left_out: dict[str, list[str]] = defaultdict(list)
    pictures, labels = _by_stem(images, left_out), _by_stem(masks, left_out)
    labels = _renamed_as(pictures, labels)
    left_out["with no mask"] = [path.name for stem, path in pictures.items() if stem not in labels]
    left_out["with no picture"] = [path.name for stem, path in labels.items() if stem not in pictures]
    stems = [stem for stem in pictures if stem in labels]
    if len(stems) > MAX_PAIRS:
        raise InputError(f"{images} holds {len(stems):,} pairs, over the limit of {MAX_PAIRS:,}. Use fewer.")
    pairs, shares = PairFile(), []
    bad_masks: Counter[str] = Counter()
    with progress("Reading pairs", len(stems)) as advance:
        for stem in stems:
            advance(1)
            try:
                picture, mask = read_picture(pictures[stem]), read_picture(labels[stem])
            except LfsPointer:
                raise
            except InputError:
                left_out["whose picture or mask cannot be read"].append(pictures[stem].name)
                continue
            if abs(picture.shape[0] * mask.shape[1] / (picture.shape[1] * mask.shape[0]) - 1) > 0.02:
                left_out["whose mask has another shape"].append(pictures[stem].name)
                continue
            try:
                pairs[pictures[stem].name] = pair = pair_of(picture, lane_in(mask))
                shares.append(float(np.mean(pair[..., 3] > 0)))
            except NotALane as fault:
                left_out[f"whose mask {fault}"].append(pictures[stem].name)
                bad_masks[str(fault)] += 1
    for reason, names in left_out.items():
        if names:
            more = ", ..." if len(names) > NAMES_SHOWN else ""
            say(f"Left out {len(names):,} {reason}: {', '.join(names[:NAMES_SHOWN])}{more}")
    if bad_masks.total() > len(pairs):
        raise InputError(f"The usual mask in {masks} {bad_masks.most_common(1)[0][0]}. {HOW_TO_PAINT}")
    if not pairs:
        raise InputError(f"No picture in {images} has a usable mask in {masks}. Name them alike: a.jpg and a.png.")
    _check_mask_sizes(masks, shares)
    return pairs


def _check_mask_sizes(masks: Path, shares: list[float]) -> None:
    """An empty mask is right where there is no lane, but it also scores full marks for a network that finds none."""
    marked = [share for share in shares if share]
    if not marked:
        raise InputError(f"No mask in {masks} marks a lane. {HOW_TO_PAINT}")
    usual = float(np.median(marked))
    if usual < LEAST_LANE:
        raise InputError(f"The usual mask in {masks} marks nearly nothing ({usual:.1%} of it). {HOW_TO_PAINT}")
    if usual < THIN_LANE:
        say(f"The usual mask marks only {usual:.1%} of its picture. Check that it is the lane, not the lane's lines.")
    if len(marked) < len(shares) / 2:
        say(f"{len(shares) - len(marked):,} of {len(shares):,} masks are empty, which inflates the IoU. Check them.")


def _renamed_as(pictures: dict[str, Path], labels: dict[str, Path]) -> dict[str, Path]:
    """The masks, each under its picture's stem if the two differ only by ROLE_WORDS or case, and no other fits."""

    def unmatched(stems: dict[str, Path], others: dict[str, Path]) -> dict[tuple[str, ...], str]:
        groups = defaultdict(list)
        for stem in stems.keys() - others.keys():
            words = re.findall(r"[^\W\d_]+|\d+", stem.lower())
            groups[tuple(word for word in words if word not in ROLE_WORDS)].append(stem)
        return {words: group[0] for words, group in groups.items() if len(group) == 1}

    lone_pictures = unmatched(pictures, labels)
    partners = {stem: lone_pictures.get(words, stem) for words, stem in unmatched(labels, pictures).items()}
    return {partners.get(stem, stem): path for stem, path in labels.items()}


def _by_stem(folder: Path, left_out: dict[str, list[str]]) -> dict[str, Path]:
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Give one folder of pictures and one of masks.")
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        wanted = path.suffix.lower() in PICTURE_SUFFIXES and not path.name.startswith(".")
        if wanted and found.setdefault(path.stem, path) != path:
            left_out["with another file's stem"].append(path.name)
    return found
