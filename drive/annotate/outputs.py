"""The work of `drive.annotate`: the networks run on each picture, and what they find goes to every output."""

import io
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from PIL import ExifTags, Image

from data.images import PICTURE_SUFFIXES, Picture
from drive.annotate.settings import AnnotateSettings
from drive.media.mp4 import finished_video
from drive.media.sources import Source, SourceFrame, open_source, screen_source
from drive.overlays.draw import draw_overlays
from drive.overlays.perception import Perception, Seen
from lapwise.common.errors import InputError
from lapwise.common.file_kinds import Kind
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic, prepare_folder, prepare_output, refuse_inputs, write_output
from lapwise.common.streams import is_standard_output, is_stream, open_stream
from models.files.locate import model_files
from models.lanes.any_camera import USUAL_LANE_M
from models.lanes.lane import FIGURES, Lane
from models.steering.model import open_steering

Output = Callable[[SourceFrame, Seen], None]
Written = list[Path]  # each output adds the name that it really got, once it is finished
# Each picture is marked in its metadata, so that a later run can tell it from a user's.
OVERLAY_MARK, MASK_MARK = "Lapwise overlays", "Lapwise lane mask"


def _write_picture(path: Path, pixels: Picture, mark: str) -> Path:
    """In the format of the suffix, or else as a PNG. Returns the name that the file got."""
    exif, content = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Software] = mark
    kind = Image.registered_extensions().get(path.suffix.lower(), "PNG")
    options = {"compress_level": 1} if kind == "PNG" else {} if kind == "TIFF" else {"quality": 92}
    Image.fromarray(pixels).save(content, kind, exif=exif, **options)
    return write_output(path, content.getvalue())


def _mark_of(path: Path) -> object:
    with suppress(OSError, ValueError, SyntaxError, Image.DecompressionBombError), Image.open(path) as file:
        return file.getexif().get(ExifTags.Base.Software)
    return None


def _file_name(frame_name: str | int, suffix: str | None = None) -> str:
    name = Path(frame_name if isinstance(frame_name, str) else f"{frame_name:06d}.jpg")
    return name.stem + (suffix or name.suffix)


@contextmanager
def _masks(folder: Path, written: Written) -> Iterator[Output]:
    def write(frame: SourceFrame, seen: Seen) -> None:
        if seen.lanes:
            rows, columns = frame.picture.shape[:2]
            _write_picture(folder / _file_name(frame.name, ".png"), seen.lanes.mask((columns, rows)), MASK_MARK)

    yield write
    written.append(folder)


def _lane_figures(lane: Lane) -> dict[str, object]:
    figures = {name: round(float(getattr(lane, name)), 5) if lane.is_measured else None for name in FIGURES}
    more = {"departing": bool(lane.departing), "metres_from": lane.metres_from if lane.is_measured else None}
    return {"lane": lane.found, "confidence": round(float(lane.confidence), 3), **figures, **more}


@contextmanager
def _figures(path: Path, written: Written) -> Iterator[Output]:
    """A program that reads them from a pipe gets each line as it is made."""
    output = atomic(path)
    with ExitStack() as stack:
        file = stack.enter_context(open_stream(path) if is_stream(path) else stack.enter_context(output).open("wb"))

        def write(frame: SourceFrame, seen: Seen) -> None:
            figures = {"frame": frame.name, **(_lane_figures(seen.lanes) if seen.lanes else {})}
            if seen.signs is not None:
                figures["signs"] = [sign.as_json() for sign in seen.signs]
            file.write(f"{json.dumps(figures)}\n".encode())
            file.flush()

        yield write
    written.append(output.path)


def _kind_of_out(out: Path, source: Source) -> Kind | None:
    """What `--out` is to hold; None for a folder of pictures."""
    suffix, is_one_picture = out.suffix.lower(), source.count == 1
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
def _pictures(out: Path, source: Source, written: Written) -> Iterator[Output]:
    kind = _kind_of_out(out, source)
    if kind is Kind.VIDEO:
        video = atomic(out)
        with finished_video(video, skip_gaps=not source.is_video) as write:
            yield lambda frame, seen: write(draw_overlays(frame.picture, seen), frame.time_s)
        written.append(video.path)
    elif kind is Kind.PICTURE:
        yield lambda frame, seen: written.append(_write_picture(out, draw_overlays(frame.picture, seen), OVERLAY_MARK))
    else:

        def write_in_folder(frame: SourceFrame, seen: Seen) -> None:
            _write_picture(out / _file_name(frame.name), draw_overlays(frame.picture, seen), OVERLAY_MARK)

        yield write_in_folder
        written.append(out)


def _default_out(path: Path, source: Source) -> Path:
    path = Path(os.path.abspath(path))  # noqa: PTH100 - a link keeps its own name
    suffix = "" if path.is_dir() else ".mp4" if source.is_video else path.suffix
    return Path(f"{path.stem.replace('.', '-')}-annotated{suffix}")


def _prepare_pictures_folder(folder: Path, source: Source, mark: str, suffix: str | None = None) -> None:
    if source.is_video:
        names = [file.name for file in folder.glob(f"*{suffix or '.jpg'}") if re.fullmatch(r"\d{6,}", file.stem)]
    else:
        names = [_file_name(file.name, suffix) for file in source.files]
        for name, file in zip(names, source.files, strict=True):
            refuse_inputs(folder / name, [file])
    # Pictures in a folder are found by name, so moving a recording's frames or a user's masks aside breaks the set.
    for path in (folder / name for name in names):
        if path.exists() and _mark_of(path) != mark:
            raise InputError(f"{path} is already there, and is not from an earlier run of this. Give another folder.")
    prepare_folder(folder)


def _prepare_outputs(settings: AnnotateSettings, out: Path | None, source: Source) -> None:
    """Refuse now any output that would displace something, or that cannot be written."""
    models = settings.model, settings.lanes_model, *settings.signs_model
    inputs = [settings.input, *source.files, *(file for model in models for file in model_files(model)), settings.match]
    named = [path for path in (out, settings.json, settings.masks) if path]
    places = [os.path.realpath(path) for path in named if not is_stream(path) or is_standard_output(path)]
    if len(set(places)) < len(places):
        raise InputError("Two outputs have the same name. Give --out, --json and --masks one each.")
    for path in named:
        refuse_inputs(path, inputs)
    kind = _kind_of_out(out, source) if out else None
    if settings.json:
        prepare_output(settings.json, kind=Kind.JSON)
    if settings.masks:
        _prepare_pictures_folder(settings.masks, source, MASK_MARK, ".png")
    if out and kind:
        prepare_output(out, kind=kind)
    elif out:
        _prepare_pictures_folder(out, source, OVERLAY_MARK)


def annotate(settings: AnnotateSettings) -> list[Path]:
    """Returns what was written. Ctrl-C keeps what is done, and is the usual way to stop watching the screen."""
    out, layers = settings.out, settings.layers
    source = open_source(settings.input) if settings.input else screen_source(settings.screen or ())
    if settings.input and not (out or settings.json or settings.masks):
        out = _default_out(settings.input, source)
    _prepare_outputs(settings, out, source)
    perception = Perception(lambda: open_steering(settings.model, settings), settings, layers)
    outputs: list[Output] = []
    written: Written = []
    laneless, assumed = 0, False

    def add_frame(frame: SourceFrame) -> None:
        nonlocal laneless, assumed
        seen = perception.see(frame.picture, layers, frame.follows)
        for output in outputs:
            output(frame, seen)
        if seen.lanes and not seen.lanes.found:
            laneless += 1
        assumed |= bool(seen.lanes and seen.lanes.metres_from == "assumed lane width")

    with deferred_ctrl_c() as stop, ExitStack() as stack:
        if not settings.input:
            from drive.dashboard.preview import live_page

            show = stack.enter_context(live_page())
            outputs.append(lambda frame, seen: show(draw_overlays(frame.picture, seen)))
        outputs += [stack.enter_context(_pictures(out, source, written))] if out else []
        outputs += [stack.enter_context(_figures(settings.json, written))] if settings.json else []
        outputs += [stack.enter_context(_masks(settings.masks, written))] if settings.masks else []
        done = source.process("Annotating", add_frame, stop)
    if assumed:
        say(f"Metres assume a lane {USUAL_LANE_M} m wide. For true ones, give --lane-width or --camera-height.")
    if laneless:
        say(f"No lane was in view in {laneless} of {done} frames.")
    if stop.is_set() and settings.input:
        source.stop_after(done, written)
    return written
