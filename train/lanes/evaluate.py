"""Scoring a saved lane model on the held-back pairs, beside a fixed mask."""

from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.iou import iou
from data.lane_masks import Pair, mean_mask
from models.lanes.finder import LaneFinder
from train.lanes.sources import Source

MEAN_OF = 300  # masks, at most, for the baseline


class ScoredPair(NamedTuple):
    name: str
    pair: Pair
    found: NDArray[np.bool_]  # the model's mask
    iou: float


@dataclass(frozen=True)
class Score:
    source: str
    trained_on: int  # pairs
    count: int  # held-back pairs
    iou: float  # their mean
    fixed_iou: float  # the same for a baseline: the mean of the training masks, whatever the picture
    pairs: list[ScoredPair] = field(repr=False)


def score(finder: LaneFinder, source: Source) -> Score:
    pairs = []
    for name, pair in source.held_back.items():
        found = finder(pair[..., :3]).shades((WIDTH, HEIGHT)) > 127
        pairs.append(ScoredPair(name, pair, found, iou(found, pair[..., 3])))
    fixed_mask = mean_mask([source.pairs[name] for name in source.training[:: 1 + len(source.training) // MEAN_OF]])
    fixed_iou = fmean(iou(fixed_mask, pair[..., 3]) for pair in source.held_back.values())
    return Score(source.name, len(source.training), len(pairs), fmean(each.iou for each in pairs), fixed_iou, pairs)
