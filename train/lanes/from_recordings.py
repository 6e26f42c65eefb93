"""Pairs from simulator recordings: frames outlined in a file, and frames that an earlier network labels itself."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from data.arrays import Floats
from data.camera import BONNET_ROW, HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import Pair, pair_of
from data.log.recording import Recording, read_frame
from data.pair_file import PairFile
from lapwise.common.errors import InputError, explain
from lapwise.common.progress import progress
from models.lanes.finder import LaneFinder
from train.lanes.consensus import consensus

FINER = 4  # outlines are filled on a finer grid, because OpenCV's fill takes in every pixel that an edge touches
CUTS = ((0, 0, 0), (6, 18, 0), (10, 0, 26))
MIN_AGREEMENT = 0.95
MIN_ROAD_AGREEMENT = 0.9  # the halves have more edges, and thinner parts


class Outlines(NamedTuple):
    """Lanes as polygons by frame name, and spans of rows (first and last centre frame) that are kept for testing."""

    polygons: dict[str, Floats]  # (column, row) from the frame's top left corner
    held_out: list[tuple[str, str]]
    halves: Mapping[str, list[Floats]] = {}  # of the whole road, left and right

    def frames(self, recordings: Sequence[Recording]) -> list[str]:
        """The paths of every frame that may be trained on."""
        rows = (images for recording in recordings for images in recording.images)
        usable = (row for row in rows if not any(first <= Path(row[0]).name <= last for first, last in self.held_out))
        return [path for row in usable for path in row if path]


def _polygon(points: list[float]) -> Floats:
    polygon = np.array(points, float).reshape(-1, 2)
    if len(polygon) < 3 or np.abs(polygon).max() >= 10 * WIDTH:
        raise ValueError("a polygon needs three or more points near the frame")
    return polygon


def read_outlines(path: Path) -> Outlines:
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        return Outlines(
            {name: _polygon(points) for name, points in content["polygons"].items()},
            [(str(first), str(last)) for first, last in content.get("held_out", [])],
            {name: [_polygon(left), _polygon(right)] for name, (left, right) in content.get("halves", {}).items()},
        )
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        form = '{"polygons": {"FRAME.jpg": [column, row, column, row, ...]}}'
        raise InputError(f"{path} is not a file of outlines ({explain(error)}). Its form is {form}.") from error


def _filled(polygon: Floats) -> Picture:
    mask = np.zeros((HEIGHT * FINER, WIDTH * FINER), np.uint8)
    cv2.fillPoly(mask, [(polygon * FINER - 0.5).astype(np.int32)], 1)
    return mask


def outlined_pairs(frames: Sequence[str], outlines: Outlines, road: bool = False) -> dict[str, Pair]:
    pairs = {}
    for path in frames:
        if (name := Path(path).name) in outlines.polygons and (name in outlines.halves or not road):
            polygons = [outlines.polygons[name], *(outlines.halves[name] if road else [])]
            pairs[name] = pair_of(read_frame(path), np.dstack([_filled(polygon) for polygon in polygons]))
    return pairs


def self_labelled_pairs(frames: Sequence[str], finder: LaneFinder, count: int) -> PairFile:
    """Of `count` frames spread over the recordings, those whose mirrored and cropped copies all get the same mask."""
    chosen = np.random.default_rng(0).permutation(len(frames))[:count]
    pairs = PairFile()
    with progress("Labelling frames", len(chosen)) as advance:
        for place in chosen:
            frame = read_frame(frames[place])
            mask, agreements = consensus(frame, finder, CUTS, BONNET_ROW)
            if min(agreements) >= (MIN_AGREEMENT if mask.shape[2] == 1 else MIN_ROAD_AGREEMENT):
                pairs[frames[place]] = pair_of(frame, mask)
            advance(1)
    return pairs
