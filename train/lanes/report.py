"""The page that ends a lane training run: IoU beside a fixed mask, curves, and the best and worst frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from data.camera import HEIGHT, WIDTH
from data.images import Picture
from data.lane_masks import Pair, iou, mean_mask
from lapwise.common.html_report import Report
from models.lanes.finder import LaneFinder
from train.lanes.fit import Check
from train.lanes.sources import Source

FRAMES_SHOWN = 6
TINTS = np.array([(0, 0, 0), (255, 40, 40), (40, 90, 255), (40, 220, 90)])  # neither, found only, true only, both


def compared(pair: Pair, found: NDArray[np.bool_]) -> Picture:
    kind = found + 2 * (pair[..., 3] > 0)
    return np.where(kind[..., None], 0.6 * pair[..., :3] + 0.4 * TINTS[kind], pair[..., :3]).astype(np.uint8)


def write_report(
    path: Path, finder: LaneFinder, sources: Sequence[Source], checks: Sequence[Check]
) -> tuple[Path, list[str]]:
    """Save the page, and return the name that it got and its headline for each source."""
    rows: list[tuple[str, int, int, str, str]] = []
    frames = []
    for source in (source for source in sources if source.held_back):
        fixed, pairs = mean_mask(source.training), source.held_back
        scores = []
        for name, pair in pairs.items():
            found = finder(pair[..., :3]).shades((WIDTH, HEIGHT)) > 127
            scores.append((iou(found, pair[..., 3]), iou(fixed, pair[..., 3])))
            frames.append((scores[-1][0], name, compared(pair, found)))
        means = np.mean(scores, axis=0)
        rows.append((source.name, len(source.training), len(pairs), f"{means[0]:.3f}", f"{means[1]:.3f}"))

    report = Report("Lane training")
    report.table(("Source", "Trained on", "Scored on", "Mean IoU", "Fixed mean mask"), rows)
    report.text("Scores are for held-back pairs. The fixed mask is the mean of the training masks, cut at one half.")
    if any(float(learnt) <= float(fixed) for *_, learnt, fixed in rows):
        report.text("The network does not beat the fixed mask everywhere. Check the masks, or raise --views.")
    views = [check.views for check in checks]
    with report.chart("Training loss (binary cross-entropy)") as axes:
        axes.plot(views, [check.loss for check in checks], marker=".")
        axes.set(xlabel="views", ylim=0)
    with report.chart("IoU on held-back pairs") as axes:
        for name in checks[0].ious:
            axes.plot(views, [check.ious[name] for check in checks], marker=".", label=name)
        axes.set(xlabel="views")
        axes.legend()
    frames.sort(key=lambda frame: frame[0])
    for title, shown in (("Worst frames", frames), ("Best frames", frames[::-1])):
        report.heading(title)
        report.text("Green is right, red is not lane, and blue is lane that was missed.")
        report.pictures((picture, f"{name}: IoU {score:.3f}") for score, name, picture in shown[:FRAMES_SHOWN])
    return report.save(path), [
        f"IoU {learnt} on {count} held-back {name}; a fixed mask gets {fixed}."
        for name, _, count, learnt, fixed in rows
    ]
