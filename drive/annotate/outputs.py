"""The work of `drive.annotate`: each picture is seen, then handed to every output that was asked for."""

import argparse
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from data.images import PICTURE_SUFFIXES
from drive.media.mp4 import finished_video
from drive.media.pictures import MASK_MARK, PAINTED_MARK, refuse_others_pictures, write_picture
from drive.media.sources import Footage, Shot, open_footage
from drive.overlays.draw import paint
from drive.overlays.perception import Perception, Seen
from lapwise.common.cli import INTERRUPTED_STATUS
from lapwise.common.errors import InputError
from lapwise.common.file_kinds import Kind
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.progress import progress
from lapwise.common.safe_write import atomic, prepare_folder, prepare_output, refuse_inputs
from lapwise.common.streams import is_standard_output, is_stream, open_stream
from models.files.locate import model_files
from models.lanes.finder import FIGURES, Lane
from models.options import open_steering

Output = Callable[[Shot, Seen], None]
Written = list[Path]  # each output adds the name that it really got, once it is finished


def _file_name(shot_name: str | int, suffix: str | None = None) -> str:
    name = Path(shot_name if isinstance(shot_name, str) else f"{shot_name:06d}.jpg")
    return name.stem + (suffix or name.suffix)


@contextmanager
def _masks(folder: Path, written: Written) -> Iterator[Output]:
    def write(shot: Shot, seen: Seen) -> None:
        if seen.lanes:
            rows, columns = shot.picture.shape[:2]
            write_picture(folder / _file_name(shot.name, ".png"), seen.lanes.mask((columns, rows)), MASK_MARK)

    yield write
    written.append(folder)


def _lane_figures(lane: Lane) -> dict[str, object]:
    figures = {name: round(float(getattr(lane, name)), 5) if lane.found else None for name in FIGURES}
    return {"lane": lane.found, "confidence": round(float(lane.confidence), 3), **figures}


@contextmanager
def _figures(path: Path, written: Written) -> Iterator[Output]:
    """A program that reads them from a pipe gets each line as it is made."""
    output = atomic(path)
    with ExitStack() as stack:
        file = stack.enter_context(open_stream(path) if is_stream(path) else stack.enter_context(output).open("wb"))

        def write(shot: Shot, seen: Seen) -> None:
            figures = {"frame": shot.name, **(_lane_figures(seen.lanes) if seen.lanes else {})}
            if seen.signs is not None:
                figures["signs"] = [sign.as_json() for sign in seen.signs]
            file.write(f"{json.dumps(figures)}\n".encode())
            file.flush()

        yield write
    written.append(output.path)


def _kind_of_out(out: Path, footage: Footage) -> Kind | None:
    """What `--out` is to hold; None for a folder of pictures."""
    suffix, is_one_picture = out.suffix.lower(), footage.count == 1
    if suffix == ".mp4":
        return Kind.VIDEO
    if is_stream(out):
        return Kind.PICTURE if is_one_picture else Kind.VIDEO
    if suffix in PICTURE_SUFFIXES and is_one_picture:
        return Kind.PICTURE
    if not suffix or out.is_dir():
        return None
    raise InputError(f"--out {out} must be an .mp4, a folder, or a picture's name if the input is one picture.")


@contextmanager
def _pictures(out: Path, footage: Footage, written: Written) -> Iterator[Output]:
    kind = _kind_of_out(out, footage)
    if kind is Kind.VIDEO:
        video = atomic(out)
        with finished_video(video, skip_gaps=not footage.is_video) as write:
            yield lambda shot, seen: write(paint(shot.picture, seen), shot.time_s)
        written.append(video.path)
    elif kind is Kind.PICTURE:
        yield lambda shot, seen: written.append(write_picture(out, paint(shot.picture, seen), PAINTED_MARK))
    else:

        def write_in_folder(shot: Shot, seen: Seen) -> None:
            write_picture(out / _file_name(shot.name), paint(shot.picture, seen), PAINTED_MARK)

        yield write_in_folder
        written.append(out)


def _default_out(source: Path, footage: Footage) -> Path:
    source = Path(os.path.abspath(source))  # noqa: PTH100 - a link keeps its own name
    suffix = "" if source.is_dir() else ".mp4" if footage.is_video else source.suffix
    return Path(f"{source.stem.replace('.', '-')}-annotated{suffix}")


def _prepare_pictures_folder(folder: Path, footage: Footage, mark: str, suffix: str | None = None) -> None:
    if footage.is_video:
        names = [file.name for file in folder.glob(f"*{suffix or '.jpg'}") if re.fullmatch(r"\d{6,}", file.stem)]
    else:
        names = [_file_name(file.name, suffix) for file in footage.files]
        for name, source in zip(names, footage.files, strict=True):
            refuse_inputs(folder / name, [source])
    refuse_others_pictures((folder / name for name in names), mark)
    prepare_folder(folder)


def _prepare_outputs(args: argparse.Namespace, footage: Footage) -> None:
    """Refuse now any output that would displace something, or that cannot be written."""
    models = [file for model in (args.model, args.lanes_model, *args.signs_model) for file in model_files(model)]
    inputs = [args.input, *footage.files, *models, args.match]
    named = [path for path in (args.out, args.json, args.masks) if path]
    places = [os.path.realpath(path) for path in named if not is_stream(path) or is_standard_output(path)]
    if len(set(places)) < len(places):
        raise InputError("Two outputs have the same name. Give --out, --json and --masks one each.")
    for path in named:
        refuse_inputs(path, inputs)
    kind = _kind_of_out(args.out, footage) if args.out else None
    if args.json:
        prepare_output(args.json, kind=Kind.JSON)
    if args.masks:
        _prepare_pictures_folder(args.masks, footage, MASK_MARK, ".png")
    if kind:
        prepare_output(args.out, kind=kind)
    elif args.out:
        _prepare_pictures_folder(args.out, footage, PAINTED_MARK)


def annotate(args: argparse.Namespace, layers: frozenset[str]) -> int:
    """Returns the exit status. Ctrl-C keeps what is done, and is the usual way to stop watching the screen."""
    if args.input:
        footage = open_footage(args.input)
        args.out = args.out or (None if args.json or args.masks else _default_out(args.input, footage))
    else:
        from drive.media.screen_capture import live_page, screen_footage

        footage = screen_footage(args.screen)
    _prepare_outputs(args, footage)
    perception = Perception.from_options(args, lambda: open_steering(args.model, args), layers)
    outputs: list[Output] = []
    written: Written = []
    with deferred_ctrl_c() as stop, ExitStack() as stack:
        if not args.input:
            show = stack.enter_context(live_page())
            outputs.append(lambda shot, seen: show(paint(shot.picture, seen)))
        outputs += [stack.enter_context(_pictures(args.out, footage, written))] if args.out else []
        outputs += [stack.enter_context(_figures(args.json, written))] if args.json else []
        outputs += [stack.enter_context(_masks(args.masks, written))] if args.masks else []
        laneless = done = 0
        with progress("Annotating", footage.count) as advance:
            for shot in footage.shots:
                seen = perception.see(shot.picture, layers, shot.follows)
                for output in outputs:
                    output(shot, seen)
                laneless, done = laneless + bool(seen.lanes and not seen.lanes.found), done + 1
                advance(1)
                if stop.is_set():
                    break
    if laneless:
        say(f"No lane was in view in {laneless} of {done} frames.")
    if stop.is_set() and args.input:
        say(footage.stopped_after(done, written))
        return INTERRUPTED_STATUS
    for path in written:
        say(f"Wrote {path}")
    return 0
