"""Pairs from simulator recordings: frames outlined in a file, and frames that an earlier network labels itself."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import BONNET_ROW, HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import Pair, iou, pair_of
from data.log.recording import Recording, read_frame
from lapwise.common.errors import InputError, explain
from lapwise.common.progress import progress
from models.lanes.finder import LaneFinder

FINER = 4  # outlines are filled on a finer grid, because OpenCV's fill takes in every pixel that an edge touches
ZOOMS = ((0, 0, 0), (6, 18, 0), (10, 0, 26))  # rows cut from the top, columns from the left and from the right
MIN_AGREEMENT = 0.95


class Outlines(NamedTuple):
    """Lanes as polygons by frame name, and spans of rows (first and last centre frame) that are kept for testing."""

    polygons: dict[str, Floats]  # (column, row) from the frame's top left corner
    held_out: list[tuple[str, str]]

    def frames(self, recordings: Sequence[Recording]) -> list[str]:
        """The paths of every frame that may be trained on."""
        rows = (images for recording in recordings for images in recording.images)
        usable = (row for row in rows if not any(first <= Path(row[0]).name <= last for first, last in self.held_out))
        return [path for row in usable for path in row if path]


def read_outlines(path: Path) -> Outlines:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        polygons = {name: np.array(points, float).reshape(-1, 2) for name, points in content["polygons"].items()}
        if not all(len(points) >= 3 and np.abs(points).max() < 10 * WIDTH for points in polygons.values()):
            raise ValueError("a polygon needs three or more points near the frame")
        return Outlines(polygons, [(str(first), str(last)) for first, last in content.get("held_out", [])])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        form = '{"polygons": {"FRAME.jpg": [column, row, column, row, ...]}}'
        raise InputError(f"{path} is not a file of outlines ({explain(error)}). Its form is {form}.") from error


def outlined_pairs(frames: Sequence[str], outlines: Outlines) -> dict[str, Pair]:
    pairs = {}
    for path in frames:
        if (name := Path(path).name) in outlines.polygons:
            mask = np.zeros((HEIGHT * FINER, WIDTH * FINER), np.uint8)
            cv2.fillPoly(mask, [(outlines.polygons[name] * FINER - 0.5).astype(np.int32)], 1)
            pairs[name] = pair_of(read_frame(path), mask)
    return pairs


def consensus(frame: Picture, finder: LaneFinder) -> tuple[Picture, float]:
    """The mean mask over mirrored and cropped copies of a frame, and the worst copy's IoU with it."""
    votes: list[Picture] = []
    for top, left, right in ZOOMS:
        window = np.s_[top:, left : WIDTH - right]
        for step in (1, -1):
            part = frame[window][:, ::step]
            vote = (votes[0] if votes else np.zeros((HEIGHT, WIDTH), np.uint8)).copy()
            vote[window] = finder(np.ascontiguousarray(part)).shades(part.shape[1::-1])[:, ::step]
            vote[BONNET_ROW:] = 0
            votes.append(vote)
    mask = np.asarray(np.mean(votes, axis=0, dtype=np.float32) > 127)
    return mask.astype(np.uint8), min(iou(vote > 127, mask) for vote in votes) if mask.any() else 0.0


def self_labelled_pairs(frames: Sequence[str], finder: LaneFinder, count: int) -> list[Pair]:
    """Of `count` frames spread over the recordings, those whose mirrored and cropped copies all get the same mask."""
    chosen = np.random.default_rng(0).permutation(len(frames))[:count]
    pairs = []
    with progress("Labelling frames", len(chosen)) as advance:
        for place in chosen:
            frame = read_frame(frames[place])
            mask, agreement = consensus(frame, finder)
            if agreement >= MIN_AGREEMENT:
                pairs.append(pair_of(frame, mask))
            advance(1)
    return pairs
