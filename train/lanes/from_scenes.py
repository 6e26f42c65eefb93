"""Pairs from real road scenes: roads painted in front of them, and the scenes as an earlier network labels them."""

from collections.abc import Sequence

import cv2
import numpy as np

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import pair_of
from data.pair_file import PairFile
from lapwise.common.progress import progress
from models.lanes.finder import LaneFinder
from train.lanes.consensus import consensus
from train.lanes.painted_roads import painted_pair

CUTS = ((0, 0, 0), (80, 32, 0), (80, 0, 32), (128, 26, 26))  # of a scene at twice a frame's size
BRIGHTER = (255 * np.linspace(0, 1, 256) ** 0.7).astype(np.uint8)
MIN_AGREEMENT = 0.88


def painted_pairs(scenes: Sequence[Picture], count: int, seed: int) -> PairFile:
    random, pairs = np.random.default_rng(seed), PairFile()
    with progress("Painting roads", count) as advance:
        for number in range(count):
            pairs[f"road {number}"] = painted_pair(scenes, random)
            advance(1)
    return pairs


def self_labelled_scenes(scenes: Sequence[Picture], finder: LaneFinder) -> PairFile:
    """The scenes whose copies nearly all get the same mask."""
    pairs = PairFile()
    with progress("Labelling scenes", len(scenes)) as advance:
        for number, scene in enumerate(scenes):
            picture = cv2.resize(cv2.LUT(scene, BRIGHTER), (2 * WIDTH, 2 * HEIGHT), interpolation=cv2.INTER_AREA)
            masks, agreements = consensus(np.asarray(picture, np.uint8), finder, CUTS)
            if np.mean(agreements) >= MIN_AGREEMENT:
                pairs[f"scene {number}"] = pair_of(scene, masks[..., 0])
            advance(1)
    return pairs
