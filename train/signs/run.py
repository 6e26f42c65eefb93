"""A whole run: read the sets, train, save, and measure the saved models as their users will open them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from data.signs.gtsdb import Scene, read_gtsdb, read_sign_free
from data.signs.gtsrb import Crops, CropSets, read_gtsrb
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output, write_output
from models.signs.classifier import CLASSIFIER_FILE, FINDER_FILE, SignClassifier, open_network
from models.signs.finder import SignFinder
from models.signs.proposals import Proposer
from train.signs.evaluate import MIN_WIDTH_PX, Marks, count_finds
from train.signs.report import write_report
from train.signs.settings import Settings

if TYPE_CHECKING:
    from train.signs.fit import Fitted

VALIDATION_SCENES = 1 / 6


def train_signs(data: Path, gtsdb: Path | None, frames: Sequence[Path], out: Path, settings: Settings) -> list[str]:
    """Returns the summary's lines."""
    sets = read_gtsrb(data)
    known = CropSets(_only(sets.training, settings), _only(sets.validation, settings), None)
    if not known.validation:
        raise InputError("--leave-out leaves nothing to train and validate on. Name fewer classes.")
    scenes = read_gtsdb(gtsdb, "train") if gtsdb else []
    if gtsdb and not scenes:
        raise InputError(f"{gtsdb} has no training scenes. Put them, or train.zip, beside gt.txt.")
    split = len(scenes) - int(len(scenes) * VALIDATION_SCENES)
    scenes, held_scenes = scenes[:split], scenes[split:]
    sign_free = [frame for folder in frames for frame in read_sign_free(folder)]
    report_path = out / "report.html"
    for name in (CLASSIFIER_FILE, FINDER_FILE):
        prepare_output(out / name)
        prepare_output((out / name).with_suffix(".h5"))
    prepare_output(report_path)

    from train.signs import fit as fitting

    curves, finder_path = {}, None
    if scenes and settings.finder_epochs:
        finder = fitting.fit_finder(known.training, scenes, sign_free, settings)
        curves["finder"], finder_path = finder.history, _save(finder, out / FINDER_FILE)
    if settings.arch == "lenet":
        classifier = fitting.fit_lenet(known, settings)
    else:
        proposer = Proposer(open_network(finder_path, FINDER_FILE).content)
        backdrops = [*scenes, *sign_free]
        classifier = fitting.fit_classifier(known, backdrops, fitting.find_lookalikes(proposer, backdrops), settings)
    curves["classifier"], classifier_path = classifier.history, _save(classifier, out / CLASSIFIER_FILE, report_path)

    classify = SignClassifier(classifier_path)
    summary = [f"The classifier ({settings.arch}) has {classifier.model.count_params():,} parameters."]
    summary += _judge_crops("Validation", classify, sets.validation, settings)
    if settings.test and sets.test:
        summary += _judge_crops("Test", classify, sets.test, settings)
    if gtsdb:
        find = SignFinder(finder_path, classifier_path)
        summary += _judge_scenes("Validation", find, held_scenes)
        summary += _judge_scenes("Test", find, read_gtsdb(gtsdb, "test") if settings.test else [])
    report_path = write_report(report_path, summary, sets, curves, Marks.of(classify, known.validation))
    return [*summary, f"Report: {report_path}", f"Next: python -m drive.classify IMAGE --model {classifier_path}"]


def _only(crops: Crops, settings: Settings, *, left_out: bool = False) -> Crops:
    return crops.where(np.isin(crops.labels, settings.leave_out) == left_out)


def _save(fitted: "Fitted", path: Path, *companions: Path) -> Path:
    """As a Keras file, and compiled at `path`. If Ctrl-C ended its training, it ends the run here too."""
    from models.convert import compile_model
    from models.steering.upgrade import write_model

    content = compile_model(fitted.model, half_size=True)  # first, so that both files hold the rounded weights
    write_model(fitted.model, path.with_suffix(".h5"), companions=[path, *companions])
    path = write_output(path, content)
    if fitted.share_done < 1:
        say(f"Stopped after {fitted.share_done:.0%} of the training. The model so far is kept as {path}.")
        raise KeyboardInterrupt
    return path


def _judge_crops(part: str, classify: SignClassifier, crops: Crops, settings: Settings) -> list[str]:
    lines = []
    if known := _only(crops, settings):
        marks = Marks.of(classify, known)
        lines.append(
            f"{part}: {marks.accuracy:.2%} right of {len(known):,} pictures, calibration error "
            f"{marks.calibration_error:.2%}, {marks.unknown_share:.2%} called unknown."
        )
    if hidden := _only(crops, settings, left_out=True):
        share = Marks.of(classify, hidden).unknown_share
        lines.append(f"{part}: {share:.2%} called unknown of {len(hidden):,} pictures of left-out classes.")
    return lines


def _judge_scenes(part: str, find: SignFinder, scenes: Sequence[Scene]) -> list[str]:
    finds = count_finds(find, scenes)
    line = (
        f"{part}: recall {finds.recall:.3f} and precision {finds.precision:.3f} on the {finds.found + finds.missed} "
        f"signs of {MIN_WIDTH_PX} px or wider in {len(scenes)} scenes."
    )
    return [line] if scenes else []
