"""The lane finder's IoU, offsets and speed, beside a fixed mask and any public lane networks."""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from data.camera import BONNET_ROW, CAMERA_RIGHT_M, HEIGHT, WIDTH
from data.images import Picture, read_picture
from data.iou import iou
from data.lane_masks import Pair, mean_mask, pair_of, read_pairs
from data.log.read import read_recording
from lapwise.common.cli import Arguments, command, new_parser
from models.lanes.finder import LaneFinder
from train.lanes.from_simulator import rendered_pairs

SIZE = (WIDTH, HEIGHT)
SURE = 0.5
Labelled = tuple[Picture, Pair]  # a picture at its own size, and at the size that is scored


def as_they_are(pairs) -> list[Labelled]:
    return [(np.ascontiguousarray(pair[..., :3]), pair) for pair in pairs]


def between_lines(picture: Picture, lines: list[np.ndarray]) -> Iterator[Labelled]:
    """The lane lies between the lines, given as (column, row) points, that are nearest the middle on either side."""
    rows, columns = picture.shape[:2]
    at_bottom = {np.polyval(np.polyfit(line[:, 1], line[:, 0], 1), rows) - columns / 2: line for line in lines}
    left, right = [place for place in at_bottom if place < 0], [place for place in at_bottom if place >= 0]
    if left and right:
        sides = [line[np.argsort(line[:, 1])] for line in (at_bottom[max(left)], at_bottom[min(right)])]
        outline = np.vstack([sides[0], sides[1][::-1]]).astype(np.int32)
        yield picture, pair_of(picture, cv2.fillPoly(np.zeros((rows, columns), np.uint8), [outline], 1))


def culane(folder: Path) -> Iterator[Labelled]:
    for path in sorted(folder.rglob("*.jpg")):
        text = path.with_suffix(".lines.txt").read_text(encoding="utf-8")
        lines = [np.array(line.split(), float).reshape(-1, 2) for line in text.splitlines()]
        yield from between_lines(read_picture(path), lines)


def tusimple(folder: Path) -> Iterator[Labelled]:
    for path in sorted(folder.rglob("gt_instance_image/*.png")):
        marks = read_picture(path)[..., 0]
        lines = []
        for level in np.unique(marks)[1:]:
            rows = np.flatnonzero((marks == level).any(axis=1))
            lines.append(np.array([(np.flatnonzero(marks[row] == level).mean(), row) for row in rows]))
        yield from between_lines(read_picture(path.parents[1] / "image" / path.name), lines)


def scored_sets(args: argparse.Namespace) -> Iterator[tuple[str, list[Labelled], int]]:
    """Each set's name, pairs, and how many rows are scored."""
    yield "renders", as_they_are(rendered_pairs(640, seed=2**20).values()), HEIGHT
    if args.unity:
        pairs = read_pairs(args.unity / "images", args.unity / "masks")
        for track in ("lake", "jungle"):
            yield track, as_they_are(pair for name, pair in pairs.items() if name.startswith(track)), BONNET_ROW
    for read, folder in ((culane, args.culane), (tusimple, args.tusimple)):
        if folder:
            yield read.__name__, list(read(folder)), HEIGHT


def milliseconds(job: Callable[[Picture], object], pictures: list[Picture]) -> float:
    """The median over pictures, in the CPU's time."""
    times_s = []
    for picture in pictures:
        start_s = time.thread_time()
        job(picture)
        times_s.append(time.thread_time() - start_s)
    return 1000 * float(np.median(times_s))


@command
def main(argv: Arguments) -> None:
    parser = new_parser("benchmarks.lanes", __doc__, "--unity DIR --peer LaneNN.model 1 --centre LOG offsets.txt")
    option = parser.add_argument
    option("--model", type=Path, help="instead of the bundled one")
    option("--peer", nargs=2, action="append", default=[], metavar=("MODEL", "WHITE"), help="WHITE is 1 or 255")
    option("--unity", type=Path, metavar="DIR", help="images/ and masks/, named lake_* and jungle_*")
    option("--centre", nargs=2, type=Path, action="append", default=[], metavar=("LOG", "METRES"), help="true offsets")
    option("--culane", type=Path, metavar="DIR")
    option("--tusimple", type=Path, metavar="DIR")
    args = parser.parse_args(argv)
    cv2.setNumThreads(1)
    finder = LaneFinder(args.model)
    peers = {Path(path).name: LaneFinder(Path(path), float(white)) for path, white in args.peer}

    for name, labelled, rows in scored_sets(args):
        pictures, pairs = zip(*labelled, strict=True)
        masks = {"ours": [finder(picture).mask(SIZE) for picture in pictures], "fixed": [mean_mask(pairs)] * len(pairs)}
        # A peer is not held to our test of whether there is a lane at all, and its file does not say its colour order.
        for peer, find in peers.items():
            for order, step in (("RGB", 1), ("BGR", -1)):
                masks[f"{peer} {order}"] = [find(picture[..., ::step]).shades(SIZE) > 127 for picture in pictures]
        scores = {
            who: np.mean([iou(mask[:rows], pair[:rows, :, 3]) for mask, pair in zip(found, pairs, strict=True)])
            for who, found in masks.items()
        }
        print(f"IoU, {name} ({len(pairs)}):", ", ".join(f"{who} {score:.3f}" for who, score in scores.items()))
        if name == "renders":
            timed = pictures[::3]
        elif name in ("culane", "tusimple"):
            alarms = sum(finder(picture).departing for picture in pictures)
            print(f"  {milliseconds(finder, pictures):.2f} ms a picture; {alarms} alarms")

    for log, metres in args.centre:
        recording, true_m = read_recording(log), np.loadtxt(metres)
        lanes = [finder(recording.frame(row)) for row in range(len(true_m))]
        error_m = np.array([lane.offset_m for lane in lanes]) - true_m
        sides_m = [
            finder(recording.frame(row, camera)).offset_m + CAMERA_RIGHT_M[camera] - lanes[row].offset_m
            for row in range(0, len(lanes), 5)
            for camera in (1, 2)
        ]
        print(
            f"Offset error, {metres.stem}: mean {np.abs(error_m).mean():.3f} m (bias {error_m.mean():+.3f}, 99th",
            f"percentile {np.percentile(np.abs(error_m), 99):.2f}); always 0 gets {np.abs(true_m).mean():.3f} m.",
            f"The side cameras' offsets are {np.abs(sides_m).mean():.3f} m from the centre one's, less their spacing.",
            f"Median width {np.median([lane.width_m for lane in lanes]):.2f} m;",
            f"confidence over {SURE} on {np.mean([lane.confidence > SURE for lane in lanes]):.1%}.",
        )

    ours_ms = milliseconds(finder, timed)
    print(f"A frame, with resizing and geometry: {ours_ms:.2f} ms")
    for name, peer in peers.items():
        peer_ms = milliseconds(peer.network, [cv2.resize(one, peer.network.input_shape[1::-1]) for one in timed])
        print(f"{name}, the network alone: {peer_ms:.2f} ms, {peer_ms / ours_ms:.1f} times ours")


if __name__ == "__main__":
    main(None)
