"""Gathering what a lane network is trained on."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from data.lane_masks import Pair, read_pairs
from data.log.read import read_recordings
from data.signs.gtsdb import read_gtsdb
from lapwise.common.errors import InputError
from models.lanes.finder import LaneFinder
from train.lanes.from_recordings import Outlines, outlined_pairs, read_outlines, self_labelled_pairs
from train.lanes.from_scenes import painted_pairs, self_labelled_scenes
from train.lanes.from_simulator import rendered_pairs
from train.lanes.settings import LaneSettings

BLOCKS = 50
HOLD_ONE_IN = 10
MAX_HELD_BACK = 200
VIEWS_PER_RENDER, VIEWS_PER_SELF_LABEL = 25, 50  # how often each is shown, with other random changes
MAX_MADE, MAX_PAINTED = 12_000, 40_000  # renders or self-labelled frames; painted roads
RENDERS_BESIDE_SCENES, SCENES_BESIDE_PAINTED = 0.2, 0.35  # weights


class Source(NamedTuple):
    """Pairs of one kind. `movable` ones can be redrawn from another position."""

    name: str
    pairs: Mapping[str, Pair]
    training: list[str]  # the pairs' names
    held_back: dict[str, Pair]
    movable: bool = False
    weight: float = 1.0  # how often it is sampled, beside the other sources


def split(name: str, pairs: Mapping[str, Pair], *, movable: bool = False, weight: float = 1.0) -> Source:
    """Hold back runs of consecutive pairs, since a single frame of a video is nearly the same as its neighbours."""
    if len(pairs) < 2:
        raise InputError(f"There are too few {name} ({len(pairs)}). Give at least two, so that one can be held back.")
    block = max(1, len(pairs) // BLOCKS)
    is_held = {key: place // block % HOLD_ONE_IN == 0 for place, key in enumerate(pairs)}
    held = [key for key in pairs if is_held[key]]
    scored = {key: pairs[key] for key in held[:: math.ceil(len(held) / MAX_HELD_BACK)]}
    return Source(name, pairs, [key for key in pairs if not is_held[key]], scored, movable, weight)


def gather_sources(settings: LaneSettings) -> list[Source]:
    sources = []
    if settings.images and settings.masks:
        sources.append(split("pairs", read_pairs(settings.images, settings.masks)))
    if settings.logs:
        sources += recorded_sources(settings)
    if settings.scenes:
        sources += scene_sources(settings.scenes, settings)
    if settings.sim:
        weight = RENDERS_BESIDE_SCENES if settings.scenes else 1.0
        count = min(1 + int(weight * settings.views) // VIEWS_PER_RENDER, MAX_MADE)
        renders = rendered_pairs(count, settings.seed, settings.road, any_camera=bool(settings.scenes))
        sources.append(split("renders", renders, weight=weight))
    return sources


def scene_sources(folder: Path, settings: LaneSettings) -> list[Source]:
    """Roads painted in front of GTSDB's training scenes, and those scenes as the starting model labels them."""
    scenes = [scene.picture for scene in read_gtsdb(folder, "train")]
    count = min(2 + settings.views // VIEWS_PER_RENDER, MAX_PAINTED)
    sources = [split("painted roads", painted_pairs(scenes, count, settings.seed))]
    if settings.start and (pairs := self_labelled_scenes(scenes, LaneFinder(settings.start))):
        sources.append(Source("self-labelled scenes", pairs, list(pairs), {}, weight=SCENES_BESIDE_PAINTED))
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
        sources.append(Source("self-labelled frames", pairs, list(pairs), {}, movable=True))
    return sources
