"""The report of a lane training run: IoU beside a fixed mask, learning curves, and the best and worst frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data.images import Picture
from lapwise.common.html_report import Report
from train.common.loop import Curves
from train.lanes.evaluate import Score, ScoredPair

FRAMES_SHOWN = 6
TINTS = np.array([(0, 0, 0), (255, 40, 40), (40, 90, 255), (40, 220, 90)])  # neither, found only, true only, both


def _tinted(scored: ScoredPair) -> Picture:
    picture, true = scored.pair[..., :3], scored.pair[..., 3] > 0
    tint = scored.found + 2 * true
    return np.where(tint[..., None], 0.6 * picture + 0.4 * TINTS[tint], picture).astype(np.uint8)


def write_report(path: Path, scores: Sequence[Score], curves: Curves) -> Path:
    """Returns the name that the page got."""
    report = Report("Lane training")
    report.table(
        ("Source", "Trained on", "Scored on", "Mean IoU", "Fixed mean mask"),
        ((each.source, each.trained_on, each.count, f"{each.iou:.3f}", f"{each.fixed_iou:.3f}") for each in scores),
    )
    report.text("Scores are for held-back pairs. The fixed mask is the mean of the training masks, cut at one half.")
    if any(score.iou <= score.fixed_iou for score in scores):
        report.text("The network does not beat the fixed mask everywhere. Check the masks, or raise --views.")
    with report.chart("Training loss (binary cross-entropy)") as axes:
        axes.plot(curves.views, curves.training["loss"], marker=".")
        axes.set(xlabel="views", ylim=0)
    with report.chart("IoU on held-back pairs") as axes:
        for source, ious in curves.validation.items():
            axes.plot(curves.views, ious, marker=".", label=source)
        axes.set(xlabel="views")
        axes.legend()
    worst_first = sorted((pair for score in scores for pair in score.pairs), key=lambda pair: pair.iou)
    for title, pairs in (("Worst frames", worst_first), ("Best frames", worst_first[::-1])):
        report.heading(title)
        report.text("Green is right, red is not lane, and blue is lane that was missed.")
        report.pictures((_tinted(pair), f"{pair.name}: IoU {pair.iou:.3f}") for pair in pairs[:FRAMES_SHOWN])
    return report.save(path)
