"""Gathering what a lane network is trained on."""

import math
from typing import NamedTuple

from data.lane_masks import Pair, read_pairs
from data.log.read import read_recordings
from lapwise.common.errors import InputError
from models.lanes.finder import LaneFinder
from train.lanes.from_recordings import Outlines, outlined_pairs, read_outlines, self_labelled_pairs
from train.lanes.from_simulator import rendered_pairs
from train.lanes.settings import LaneSettings

BLOCKS = 50
HOLD_ONE_IN = 10
MAX_HELD_BACK = 200
VIEWS_PER_RENDER, VIEWS_PER_SELF_LABEL = 25, 50  # how often each is shown, with other random changes
MAX_MADE = 12_000  # renders or self-labelled frames: 2.5 GB of each


class Source(NamedTuple):
    """Pairs of one kind. Each source is sampled equally often. `movable` ones can be redrawn from another position."""

    name: str
    training: list[Pair]
    held_back: dict[str, Pair]
    movable: bool = False


def split(name: str, pairs: dict[str, Pair], *, movable: bool = False) -> Source:
    """Hold back runs of consecutive pairs, since a single frame of a video is nearly the same as its neighbours."""
    if len(pairs) < 2:
        raise InputError(f"There are too few {name} ({len(pairs)}). Give at least two, so that one can be held back.")
    block = max(1, len(pairs) // BLOCKS)
    held = {key: pair for place, (key, pair) in enumerate(pairs.items()) if place // block % HOLD_ONE_IN == 0}
    scored = dict(list(held.items())[:: math.ceil(len(held) / MAX_HELD_BACK)])
    return Source(name, [pair for key, pair in pairs.items() if key not in held], scored, movable)


def gather_sources(settings: LaneSettings) -> list[Source]:
    sources = []
    if settings.images and settings.masks:
        sources.append(split("pairs", read_pairs(settings.images, settings.masks)))
    if settings.logs:
        sources += recorded_sources(settings)
    if settings.sim:
        count = min(1 + settings.views // VIEWS_PER_RENDER, MAX_MADE)
        sources.append(split("renders", rendered_pairs(count, settings.seed, settings.road)))
    return sources


def recorded_sources(settings: LaneSettings) -> list[Source]:
    """The recordings' outlined frames, and a sample of their frames as the starting model labels them."""
    outlines = read_outlines(settings.outlines) if settings.outlines else Outlines({}, [])
    frames = outlines.frames(read_recordings(settings.logs))
    sources = []
    if settings.outlines:
        sources.append(split("outlined frames", outlined_pairs(frames, outlines, settings.road), movable=True))
    if settings.start:
        count = min(1 + settings.views // VIEWS_PER_SELF_LABEL, MAX_MADE)
        pairs = self_labelled_pairs(frames, LaneFinder(settings.start), count)
        if not pairs:
            raise InputError(
                f"{settings.start} is sure of none of the recorded frames. Outline some, and train on those first."
            )
        sources.append(Source("self-labelled frames", pairs, {}, movable=True))
    return sources
