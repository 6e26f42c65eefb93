"""The work of `drive.annotate`: each picture is seen, then handed to every output that was asked for."""

import argparse
import json
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from PIL import Image

from data.images import PICTURE_SUFFIXES, Picture
from drive.footage import Footage, Shot, open_footage
from drive.mp4 import finished_video
from drive.painter import paint
from drive.perception import Perception, Seen
from lapwise.command import say
from lapwise.errors import InputError
from lapwise.files import atomic, keep_existing, prepare_output
from lapwise.progress import progress
from models.lanes import FIGURES, Lane
from models.options import open_steering

Output = Callable[[Shot, Seen], None]


def _save(pixels: Picture, path: Path) -> None:
    prepare_output(path)
    keep_existing(path)
    Image.fromarray(pixels).save(path, compress_level=1, quality=92)


def _file_name(shot: Shot, suffix: str | None = None) -> str:
    name = Path(shot.name if isinstance(shot.name, str) else f"{shot.name:06d}.jpg")
    return name.stem + (suffix or name.suffix)


def _masks(folder: Path) -> Output:
    def write(shot: Shot, seen: Seen) -> None:
        if seen.lanes:
            rows, columns = shot.picture.shape[:2]
            _save(seen.lanes.mask((columns, rows)), folder / _file_name(shot, ".png"))

    return write


def _lane_figures(lane: Lane) -> dict[str, object]:
    figures = {name: round(float(getattr(lane, name)), 5) if lane.found else None for name in FIGURES}
    return {"lane": lane.found, "confidence": round(float(lane.confidence), 3), **figures}


@contextmanager
def _figures(path: Path) -> Iterator[Output]:
    with atomic(path) as scratch, scratch.open("w", encoding="utf-8") as file:

        def write(shot: Shot, seen: Seen) -> None:
            figures = {"frame": shot.name, **(_lane_figures(seen.lanes) if seen.lanes else {})}
            if seen.signs is not None:
                figures["signs"] = [sign.as_json() for sign in seen.signs]
            print(json.dumps(figures), file=file)

        yield write


@contextmanager
def _pictures(out: Path, footage: Footage) -> Iterator[Output]:
    suffix = out.suffix.lower()
    if suffix == ".mp4":
        with finished_video(out, skip_gaps=not footage.is_video) as write:
            yield lambda shot, seen: write(paint(shot.picture, seen), shot.time_s)
    elif suffix in PICTURE_SUFFIXES and footage.count == 1:
        yield lambda shot, seen: _save(paint(shot.picture, seen), out)
    elif not suffix or out.is_dir():
        yield lambda shot, seen: _save(paint(shot.picture, seen), out / _file_name(shot))
    else:
        raise InputError(f"--out {out} must be an .mp4, a folder, or a picture's name if the input is one picture.")


def _default_out(source: Path, footage: Footage) -> Path:
    source = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    suffix = "" if source.is_dir() else ".mp4" if footage.is_video else source.suffix
    return Path(f"{source.stem.replace('.', '-')}-annotated{suffix}")


def annotate(args: argparse.Namespace, layers: frozenset[str]) -> None:
    perception = Perception.from_options(args, lambda: open_steering(args.model, args), layers)
    outputs: list[Output] = []
    with ExitStack() as stack:
        if args.input:
            footage = open_footage(args.input)
            args.out = args.out or (None if args.json or args.masks else _default_out(args.input, footage))
            if any(path and path.exists() and path.samefile(args.input) for path in (args.out, args.json, args.masks)):
                raise InputError(f"{args.input} is the input. Give the output another name.")
        else:
            from drive.screen import live_page, screen_footage

            footage = screen_footage(args.screen)
            show = stack.enter_context(live_page())
            outputs.append(lambda shot, seen: show(paint(shot.picture, seen)))
        outputs += [stack.enter_context(_pictures(args.out, footage))] if args.out else []
        outputs += [stack.enter_context(_figures(args.json))] if args.json else []
        outputs += [_masks(args.masks)] if args.masks else []
        laneless = done = 0
        with progress("Annotating", footage.count) as advance, suppress(KeyboardInterrupt):
            for shot in footage.shots:
                seen = perception.see(shot.picture, layers, shot.follows)
                for output in outputs:
                    output(shot, seen)
                laneless, done = laneless + bool(seen.lanes and not seen.lanes.found), done + 1
                advance(1)
        if not done:
            raise KeyboardInterrupt
    if laneless:
        say(f"No lane was in view in {laneless} of {done} frames.")
    for path in filter(None, (args.out, args.json, args.masks)):
        say(f"Wrote {path}")
