"""The bundled sign models' figures: on GTSRB, GTSDB, sign-free frames and built-in tracks."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np

from data.images import Picture, decode_jpeg
from data.signs.boxes import overlaps
from data.signs.classes import END_OF_ALL_LIMITS, UNKNOWN
from data.signs.gtsdb import Scene, read_gtsdb, read_sign_free
from data.signs.gtsrb import read_gtsrb
from lapwise.common.cli import Arguments, command, new_parser
from models.pilot.pilot import Pilot
from models.sign_tracking import SignTracker, SpeedLimit
from models.signs.classifier import SignClassifier, answers
from models.signs.finder import SignFinder
from models.steering.model import load_steering
from sim.options import open_world
from sim.simulation import Simulation
from sim.world.road_signs import LOW_LIMITS
from train.signs.evaluate import Predictions, count_detections

SET_SPEED_MPH = 28.0
SIGN_FREE_CROPS = 3000
IN_SIGHT_M = 40.0


def milliseconds(job: Callable[[Picture], object], pictures: Sequence[Picture]) -> float:
    job(pictures[0])
    start = time.process_time()
    for picture in pictures:
        job(picture)
    return (time.process_time() - start) / len(pictures) * 1000


def crops(folder: Path, baseline: Path | None) -> None:
    test = read_gtsrb(folder).test
    classifiers = {"bundled": SignClassifier(), "bundled, as drive.classify": SignFinder().classify}
    if baseline:
        classifiers["baseline"] = SignClassifier(baseline)
    for name, classify in classifiers.items():
        scored = Predictions.of(classify, test)
        print(
            f"GTSRB test, {name}: {scored.accuracy:.2%} right, {scored.unknown_share:.2%} called unknown, calibration "
            f"error {scored.calibration_error:.2%}, {milliseconds(classify, test.pictures[:1000]):.2f} ms a crop"
        )


def sign_free_crops(name: str, scenes: Sequence[Scene], baseline: Path | None) -> None:
    random, pictures = np.random.default_rng(0), []
    while len(pictures) < SIGN_FREE_CROPS:
        picture, boxes, _ = scenes[random.integers(len(scenes))]
        side = random.integers(20, 128)
        top, left = random.integers(np.subtract(picture.shape[:2], side))
        if not overlaps(np.array([[left, top, left + side, top + side]]), boxes).any():
            pictures.append(picture[top : top + side, left : left + side])
    for model, path in {"bundled": None, **({"baseline": baseline} if baseline else {})}.items():
        classify = SignFinder(classifier_path=path).classify
        share = np.mean([answers(classify(picture)) == UNKNOWN for picture in pictures])
        print(f"Sign-free crops of {name}, {model}: {share:.2%} called unknown")


def road_scenes(folder: Path, baseline: Path | None) -> None:
    scenes, find = read_gtsdb(folder, "test"), SignFinder()
    detections = count_detections(find, scenes)
    print(f"GTSDB test: recall {detections.recall:.3f}, precision {detections.precision:.3f}, {detections}")
    print(f"960x540: {milliseconds(find, [cv2.resize(scene.picture, (960, 540)) for scene in scenes]):.1f} ms a frame")
    sign_free_crops("GTSDB test", scenes, baseline)


def unity_frames(folders: Sequence[Path], baseline: Path | None) -> None:
    scenes, find = [scene for folder in folders for scene in read_sign_free(folder)], SignFinder()
    frames = [scene.picture for scene in scenes]
    false = sum(len(find(frame)) for frame in frames)
    print(f"Unity: {false} false signs in {len(frames)} frames, {milliseconds(find, frames):.2f} ms a frame")
    sign_free_crops("Unity frames", scenes, baseline)


def lap(track: str, look: str) -> tuple[int, int]:
    """Drive a lap obeying the signs. Returns how many were read, and how many passed."""
    world = open_world(track, look)
    simulation, pilot = Simulation(world), Pilot(load_steering(None), SET_SPEED_MPH)
    find, tracker, limit = SignFinder(), SignTracker(), SpeedLimit()
    read, wrong, log = set(), set(), []
    while not simulation.finished:
        frame, speed_mph = decode_jpeg(simulation.frame()), simulation.telemetry().speed_mph
        confirmed = tracker.update(find(frame))
        limit.update(confirmed)
        pilot.throttle.set_speed_mph = min(SET_SPEED_MPH, limit.limit_mph or SET_SPEED_MPH)
        gaps_m = [world.track.gap_m(simulation.place.along_m, sign.along_m) for sign in world.signs]
        near = [sign for sign, gap_m in zip(world.signs, gaps_m, strict=True) if -5 < gap_m < IN_SIGHT_M]
        labels = {sign.label for sign in confirmed}
        read |= {sign.along_m for sign in near if sign.label in labels}
        wrong |= labels - {sign.label for sign in near}
        log.append((simulation.progress_m, speed_mph))
        simulation.step(pilot(frame, speed_mph, simulation.time_s))
    start = next(sign for sign in world.signs if sign.label in LOW_LIMITS)
    end = next(sign for sign in world.signs if sign.label == END_OF_ALL_LIMITS)
    before, within, after = np.interp([start.along_m - 25, end.along_m - 30, end.along_m + 70], *np.transpose(log))
    print(
        f"Track {track}, {look}: {len(read)} of {len(world.signs)} signs read, {len(wrong)} wrong; {before:.1f} mph "
        f"before class {start.label}, {within:.1f} within it, {after:.1f} after its end"
    )
    return len(read), len(world.signs)


@command
def main(argv: Arguments) -> None:
    parser = new_parser("benchmarks.signs", __doc__, "--gtsrb GTSRB --gtsdb GTSDB --unity run1 --tracks 71 72")
    parser.add_argument("--gtsrb", type=Path)
    parser.add_argument("--gtsdb", type=Path)
    parser.add_argument("--unity", type=Path, nargs="+", help="recordings that the models were not trained on")
    parser.add_argument("--tracks", nargs="+", help="built-in tracks, each driven in the lake and jungle looks")
    parser.add_argument("--baseline", type=Path, help="a classifier to compare with, such as --arch lenet's")
    args = parser.parse_args(argv)
    cv2.setNumThreads(1)
    for measure, source in ((crops, args.gtsrb), (road_scenes, args.gtsdb), (unity_frames, args.unity)):
        if source:
            measure(source, args.baseline)
    if args.tracks:
        read, passed = np.sum([lap(track, look) for track in args.tracks for look in ("lake", "jungle")], axis=0)
        print(f"Built-in tracks: {read} of {passed} signs read ({read / passed:.1%})")


if __name__ == "__main__":
    main(None)
