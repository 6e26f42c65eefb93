"""Serve Udacity's simulator with a model. Start this, then click AUTONOMOUS MODE."""

from contextlib import suppress

from drive.settings import ServeSettings
from lapwise.common.cli import INTERRUPTED_STATUS, Arguments, command, discard_unwritable_output, parse
from lapwise.common.streams import summary_stream

EXAMPLES = "model.h5", "model.h5 run1 --speed 20 --lanes --open", "--sim --record lap.mp4"


@command
def main(argv: Arguments) -> int:
    settings = parse(ServeSettings, argv, "drive", __doc__, *EXAMPLES)
    from drive.serve import serve

    result = serve(settings)
    if settings.sim:
        with suppress(OSError):
            print(result, file=summary_stream(settings.record))
    discard_unwritable_output()
    if result.failed:
        return 1
    return INTERRUPTED_STATUS if settings.sim and result.ending == "Stopped" else 0


if __name__ == "__main__":
    main(None)
