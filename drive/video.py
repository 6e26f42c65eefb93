"""Turn the frames in FOLDER into FOLDER.mp4, in real time, skipping the gaps between runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from drive.settings import DrawingSettings
from lapwise.common.cli import Arguments, command, parse
from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic, prepare_output
from lapwise.common.settings import File, Number

if TYPE_CHECKING:
    from data.images import Picture
    from drive.overlays.draw import Instruments

EXAMPLES = "run1", "run1 --fps 60", "run1 --lanes --attention --model model.h5"


class VideoSettings(DrawingSettings):
    folder: File[Path] = File("frames recorded by drive, or the simulator's IMG folder", flag="FOLDER")
    fps: Number[float | None] = Number(0.1, 1000.0, "frames a second (default: real time)")
    out: File[Path | None] = File("(default: FOLDER.mp4)", ".mp4")


def _instruments(folder: Path) -> dict[str, "Instruments"]:
    """What the log, if there is one, says of each frame."""
    from data.log.read import read_recording
    from drive.overlays.draw import Instruments

    try:
        log = read_recording(folder)
    except InputError:
        return {}
    rows = zip(log.images, log.steering, log.speed_mph, log.throttle - log.brake, strict=True)
    return {Path(images[0]).name: Instruments(*figures) for images, *figures in rows}


def make_video(settings: VideoSettings) -> Path:
    """Returns the name that the video got. Ctrl-C keeps what is done."""
    from drive.media.mp4 import finished_video
    from drive.media.sources import SourceFrame, picture_files, picture_sequence

    folder = settings.folder
    if not folder.is_dir():
        raise InputError(f"There is no folder at {folder}. Record one with `python -m drive model.h5 run1`.")
    files = picture_files(folder)
    files = [file for file in files if not file.name.lower().startswith(("left_", "right_"))] or files
    out = settings.out or Path(f"{os.path.abspath(folder)}.mp4")  # noqa: PTH100 - a link keeps its own name
    prepare_output(out, [*files, settings.model])
    if layers := settings.layers:
        from drive.overlays.draw import draw_overlays
        from drive.overlays.perception import Perception
        from models.steering.model import open_steering

        perception = Perception(lambda: open_steering(settings.model, settings), settings, layers)
        instruments = _instruments(folder)

    def picture_of(frame: SourceFrame) -> "Picture":
        if not layers:
            return frame.picture
        seen = perception.see(frame.picture, layers, frame.follows)
        return draw_overlays(frame.picture, seen, instruments.get(str(frame.name)))

    source, video = picture_sequence(files, settings.fps), atomic(out)
    with deferred_ctrl_c() as stop, finished_video(video, skip_gaps=not settings.fps) as write:
        done = source.process("Encoding", lambda frame: write(picture_of(frame), frame.time_s), stop)
    if stop.is_set():
        source.stop_after(done, [video.path])
    return video.path


@command
def main(argv: Arguments) -> None:
    say(f"Wrote {make_video(parse(VideoSettings, argv, 'drive.video', __doc__, *EXAMPLES))}")


if __name__ == "__main__":
    main(None)
