"""The report of a lane training run: IoU beside a fixed mask, learning curves, and the best and worst frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from data.images import Picture
from lapwise.common.messages import first_few
from lapwise.common.report.charts import Chart, Series
from lapwise.common.report.page import Report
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
    report = Report("Lane training", path.parent)
    if not scores:
        report.conclusion("No pairs were held back, so there is no score", "unsure")
    elif beaten := [score.source for score in scores if score.iou <= score.fixed_iou]:
        report.conclusion(
            f"A fixed mask does as well on {first_few(beaten)}", "bad", ["Check the masks, or raise --views."]
        )
    else:
        report.conclusion("It finds the lane better than a fixed mask", "good")
    report.table(
        ("Source", "Trained on", "Scored on", "Mean IoU", "Fixed mean mask"),
        ((each.source, each.trained_on, each.count, f"{each.iou:.3f}", f"{each.fixed_iou:.3f}") for each in scores),
    )
    report.text(
        "IoU is the area that the found and the true lane share, over the area that either covers: 1 is perfect. It is "
        "measured on pairs that were held back from training. The fixed mask is the mean of the training masks."
    )
    loss = [Series("training", curves.views, curves.training["loss"], "dots")]
    report.chart(Chart("Training loss", "pictures shown", "binary cross-entropy", loss, "Lower is better."))
    if ious := [Series(source, curves.views, values, "dots") for source, values in curves.validation.items()]:
        report.chart(Chart("IoU on held-back pairs", "pictures shown", "IoU", ious, "Higher is better."))
    worst_first = sorted((pair for score in scores for pair in score.pairs), key=lambda pair: pair.iou)
    best_first = [scored for scored in reversed(worst_first) if scored.pair[..., 3].any()]
    for title, pairs in (("Worst frames", worst_first), ("Best frames", best_first)):
        report.heading(title)
        report.text("Green is right, red is not lane, and blue is lane that was missed.")
        report.pictures((_tinted(pair), f"{pair.name}: IoU {pair.iou:.3f}") for pair in pairs[:FRAMES_SHOWN])
    return report.save(path)
