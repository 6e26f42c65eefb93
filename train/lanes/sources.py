"""Gathering what a lane network is trained on."""

from pathlib import Path
from typing import NamedTuple

from data.lane_masks import Pair, read_pairs
from data.log.read import read_recordings
from lapwise.common.errors import InputError
from models.lanes.finder import LaneFinder
from train.lanes.from_recordings import Outlines, outlined_pairs, read_outlines, self_labelled_pairs
from train.lanes.from_simulator import rendered_pairs
from train.lanes.settings import Settings

BLOCKS = 50
HOLD_ONE_IN = 10
MAX_HELD_BACK = 200
MAX_MADE = 12_000  # renders or self-labelled frames: 2.5 GB of each


class Source(NamedTuple):
    """Pairs of one kind. Every source is drawn from equally often; `movable` ones are recorded simulator frames."""

    name: str
    training: list[Pair]
    held_back: dict[str, Pair]
    movable: bool = False


def split(name: str, pairs: dict[str, Pair], *, movable: bool = False) -> Source:
    """Hold back runs of neighbours: single frames of a video would have near twins among the training ones."""
    if len(pairs) < 2:
        raise InputError(f"There are too few {name} ({len(pairs)}). Give at least two, so that one can be held back.")
    block = max(1, len(pairs) // BLOCKS)
    held = {key: pair for place, (key, pair) in enumerate(pairs.items()) if place // block % HOLD_ONE_IN == 0}
    scored = dict(list(held.items())[:: -(-len(held) // MAX_HELD_BACK)])
    return Source(name, [pair for key, pair in pairs.items() if key not in held], scored, movable)


def own_source(images: Path, masks: Path) -> Source:
    return split("pairs", read_pairs(images, masks))


def rendered_source(settings: Settings) -> Source:
    count = min(1 + settings.views // settings.views_a_render, MAX_MADE)
    return split("renders", rendered_pairs(count, settings.seed))


def recorded_sources(
    logs: list[Path], outlines_file: Path | None, teacher: Path | None, settings: Settings
) -> list[Source]:
    """The recordings' outlined frames, and with a `teacher` model a sample of the frames as it labels them."""
    outlines = read_outlines(outlines_file) if outlines_file else Outlines({}, [])
    frames = outlines.frames(read_recordings(logs))
    sources = [split("outlined frames", outlined_pairs(frames, outlines), movable=True)] if outlines_file else []
    if teacher:
        count = min(1 + settings.views // settings.views_a_self_label, MAX_MADE)
        pairs = self_labelled_pairs(frames, LaneFinder(teacher), count)
        if not pairs:
            raise InputError(
                f"{teacher} is sure of none of the recorded frames. Outline some, and train on those first."
            )
        sources.append(Source("self-labelled frames", pairs, {}, movable=True))
    return sources
