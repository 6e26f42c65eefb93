"""A whole lane training run: gather the pictures, train, save, score and report."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from models.lanes.finder import LaneFinder
from train.lanes.evaluate import Score, score
from train.lanes.settings import LaneSettings
from train.lanes.sources import gather_sources

if TYPE_CHECKING:
    from train.common.loop import Curves


@dataclass(frozen=True)
class Result:
    model: Path
    compiled: Path
    report: Path
    scores: list[Score]  # one for each source that has held-back pairs
    curves: "Curves"


def train_lanes(settings: LaneSettings) -> Result:
    """Train a lane network and save it, with a .tflite copy and an .html report. Ctrl-C keeps the model so far."""
    out, start = settings.out, settings.start
    report = out.with_suffix(".html")
    for path in (out, out.with_suffix(".tflite"), report):
        prepare_output(path, [start, settings.outlines])
    if start and not start.is_file():
        raise InputError(f"There is no model at {start}. Give one that this command saved.")

    # TensorFlow takes seconds to import, so bad input is refused first. So is a user's network, which needs it.
    sources = None if settings.network else gather_sources(settings)
    from train.common.own_network import name_of
    from train.common.save import save_trained
    from train.lanes.fit import fit, starting_network
    from train.lanes.report import write_report

    network = starting_network(settings)
    sources = sources or gather_sources(settings)
    curves = fit(network, sources, settings)
    if curves.interrupted:
        say(f"Stopped after {curves.views[-1]:,} of {settings.views:,} views. The model so far is kept.")
    saved_settings = {
        "recipe": {
            "arch": name_of(settings.network or settings.arch),
            "road": settings.road,
            "views": settings.views,
            "seed": settings.seed,
            "start": start and start.name,
        },
        "data": {source.name: len(source.training) for source in sources},
        "views_seen": curves.views[-1],
    }
    out, compiled = save_trained(network, out, saved_settings, tflite=True, companions=[report])
    finder = LaneFinder(compiled)
    scores = [score(finder, source) for source in sources if source.held_back]
    return Result(out, compiled, write_report(report, scores, curves), scores, curves)
