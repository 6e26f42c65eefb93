"""A whole sign training run: read the data sets, train, save, then score the saved models and report."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from data.signs.gtsdb import Scene, read_gtsdb, read_sign_free
from data.signs.gtsrb import Crops, CropSets, read_gtsrb
from lapwise.common.errors import InputError
from lapwise.common.messages import say
from lapwise.common.safe_write import prepare_output
from models.signs.classifier import CLASSIFIER_FILE, SignClassifier
from models.signs.finder import SignFinder
from models.signs.proposals import FINDER_FILE, Proposer
from train.signs.evaluate import MIN_WIDTH_PX, Predictions, count_detections
from train.signs.lookalikes import find_lookalikes
from train.signs.settings import SignSettings

if TYPE_CHECKING:
    from train.common.loop import Curves

VALIDATION_SCENES = 1 / 6
SAVED_SETTINGS = ("classifier_epochs", "finder_epochs", "leave_out", "seed")


@dataclass(frozen=True)
class Result:
    classifier: Path  # compiled; its Keras file is beside it
    report: Path
    summary: list[str]  # the scores, as sentences


def train_signs(settings: SignSettings) -> Result:
    """Train the classifier, and the finder if there are scenes. Ctrl-C keeps the model so far."""
    out, gtsdb = settings.out, settings.scenes
    sets = read_gtsrb(settings.data)
    known = CropSets(_only(sets.training, settings), _only(sets.validation, settings), None)
    if not known.validation:
        raise InputError("--leave-out leaves nothing to train and validate on. Name fewer classes.")
    scenes = read_gtsdb(gtsdb, "train") if gtsdb else []
    split = len(scenes) - int(len(scenes) * VALIDATION_SCENES)
    scenes, held_scenes = scenes[:split], scenes[split:]
    sign_free = [frame for folder in settings.sign_free for frame in read_sign_free(folder)]
    report = out / "report.html"
    for name in (CLASSIFIER_FILE, FINDER_FILE):
        prepare_output(out / name)
        prepare_output((out / name).with_suffix(".h5"))
    prepare_output(report)

    # TensorFlow takes seconds to import, so bad input is refused first.
    from train.common.own_network import name_of
    from train.common.save import save_trained
    from train.signs import fit
    from train.signs.report import write_report

    curves: dict[str, Curves] = {}
    own, arch = fit.own_classifier(settings) if settings.network else None, name_of(settings.network or settings.arch)
    recipe = {"arch": arch} | {name: getattr(settings, name) for name in SAVED_SETTINGS}
    data = {"pictures": len(known.training), "scenes": len(scenes), "sign_free_frames": len(sign_free)}

    def save(network: Any, learning: "Curves", name: str, *companions: Path) -> Path:
        """Returns the compiled file's path. If Ctrl-C ended this network's training, it ends the whole run here."""
        saved_settings = {"recipe": recipe, "data": data, "views_seen": learning.views[-1]}
        path = (out / name).with_suffix(".h5")
        _, compiled = save_trained(network, path, saved_settings, tflite=True, companions=companions)
        if learning.interrupted:
            say(f"Stopped after {learning.share_done:.0%} of the training. The model so far is kept as {compiled}.")
            raise KeyboardInterrupt
        return compiled

    finder_path = None
    if scenes and settings.finder_epochs:
        finder, curves["finder"] = fit.fit_finder(known.training, scenes, sign_free, settings)
        finder_path = save(finder, curves["finder"], FINDER_FILE)
    if settings.arch == "lenet":
        classifier, curves["classifier"] = fit.fit_lenet(known, settings)
    else:
        backgrounds = [*scenes, *sign_free]
        lookalikes = find_lookalikes(Proposer(finder_path), scenes, sign_free, settings.seed) if backgrounds else []
        classifier, curves["classifier"] = fit.fit_classifier(known, backgrounds, lookalikes, settings, own)
    classifier_path = save(classifier, curves["classifier"], CLASSIFIER_FILE, report)

    classify = SignClassifier(classifier_path)
    summary = [f"The classifier ({arch}) has {classifier.count_params():,} parameters."]
    summary += _crop_scores("Validation", classify, sets.validation, settings)
    if sets.test and not settings.no_test:
        summary += _crop_scores("Test", classify, sets.test, settings)
    if gtsdb:
        find = SignFinder(finder_path, classifier_path)
        summary += _scene_scores("Validation", find, held_scenes)
        summary += _scene_scores("Test", find, [] if settings.no_test else read_gtsdb(gtsdb, "test"))
    report = write_report(report, summary, sets, curves, Predictions.of(classify, known.validation))
    return Result(classifier_path, report, summary)


def _only(crops: Crops, settings: SignSettings, *, left_out: bool = False) -> Crops:
    """The crops of the classes that are trained on, or of those that are left out."""
    return crops.where(np.isin(crops.labels, settings.leave_out) == left_out)


def _crop_scores(part: str, classify: SignClassifier, crops: Crops, settings: SignSettings) -> list[str]:
    lines = []
    if known := _only(crops, settings):
        predictions = Predictions.of(classify, known)
        lines.append(
            f"{part}: {predictions.accuracy:.2%} right of {len(known):,} pictures, calibration error "
            f"{predictions.calibration_error:.2%}, {predictions.unknown_share:.2%} called unknown."
        )
    if hidden := _only(crops, settings, left_out=True):
        share = Predictions.of(classify, hidden).unknown_share
        lines.append(f"{part}: {share:.2%} called unknown of {len(hidden):,} pictures of left-out classes.")
    return lines


def _scene_scores(part: str, find: SignFinder, scenes: Sequence[Scene]) -> list[str]:
    counts = count_detections(find, scenes)
    line = (
        f"{part}: recall {counts.recall:.3f} and precision {counts.precision:.3f} on the "
        f"{counts.found + counts.missed} signs of {MIN_WIDTH_PX} px or wider in {len(scenes)} scenes."
    )
    return [line] if scenes else []
