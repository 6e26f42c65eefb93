"""Turn the frames in FOLDER into FOLDER.mp4, in real time, skipping the gaps between runs."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from drive.options import add_overlay_options, chosen_layers
from lapwise.common.cli import INTERRUPTED_STATUS, Arguments, between, command, new_parser, video_path
from lapwise.common.errors import InputError
from lapwise.common.interrupts import deferred_ctrl_c
from lapwise.common.messages import say
from lapwise.common.safe_write import atomic, prepare_output
from models.options import add_model_options, open_steering

if TYPE_CHECKING:
    from drive.overlays.draw import Instruments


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


@command
def main(argv: Arguments) -> int:
    parser = new_parser("drive.video", __doc__, "run1", "run1 --fps 60", "run1 --lanes --attention --model model.h5")
    parser.add_argument("folder", type=Path, help="frames recorded by drive, or the simulator's IMG folder")
    parser.add_argument("--fps", type=between(0.1, 1000.0), metavar="N", help="frames a second (default: real time)")
    parser.add_argument("--out", type=video_path, metavar="FILE.mp4", help="(default: FOLDER.mp4)")
    parser.add_argument("--model", type=Path, help="whose attention to show (default: the bundled pilot's)")
    add_overlay_options(parser)
    add_model_options(parser)
    args = parser.parse_args(argv)
    if not args.folder.is_dir():
        raise InputError(f"There is no folder at {args.folder}. Record one with `python -m drive model.h5 run1`.")

    from drive.media.mp4 import finished_video
    from drive.media.sources import picture_files, stills
    from lapwise.common.progress import progress

    files = picture_files(args.folder)
    files = [file for file in files if not file.name.lower().startswith(("left_", "right_"))] or files
    out = args.out or Path(f"{os.path.abspath(args.folder)}.mp4")  # noqa: PTH100 - a link keeps its own name
    prepare_output(out, [*files, args.model])
    if layers := chosen_layers(args):
        from drive.overlays.draw import paint
        from drive.overlays.perception import Perception

        perception = Perception.from_options(args, lambda: open_steering(args.model, args), layers)
        instruments = _instruments(args.folder)
    footage, video, done = stills(files, args.fps), atomic(out), 0
    with (
        deferred_ctrl_c() as stop,
        finished_video(video, skip_gaps=not args.fps) as write,
        progress("Encoding", len(files)) as advance,
    ):
        for shot in footage.shots:
            picture = shot.picture
            if layers:
                picture = paint(picture, perception.see(picture, layers, shot.follows), instruments.get(str(shot.name)))
            write(picture, shot.time_s)
            advance(1)
            done += 1
            if stop.is_set():
                break
    say(footage.stopped_after(done, [video.path]) if stop.is_set() else f"Wrote {video.path}")
    return INTERRUPTED_STATUS if stop.is_set() else 0


if __name__ == "__main__":
    main(None)
