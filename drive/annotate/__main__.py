"""Find lanes, signs and attention in a video, a picture, a folder of pictures, or on the screen."""

from drive.annotate.settings import AnnotateSettings
from lapwise.common.cli import Arguments, command, parse
from lapwise.common.messages import say

EXAMPLES = (
    "clip.mp4 --lanes --signs --out seen.mp4",
    "pictures --lanes --json lanes.jsonl --masks masks",
    "--screen 0,40,800,600 --lanes",
)


@command
def main(argv: Arguments) -> None:
    settings = parse(AnnotateSettings, argv, "drive.annotate", __doc__, *EXAMPLES)
    from drive.annotate.outputs import annotate

    for path in annotate(settings):
        say(f"Wrote {path}")


if __name__ == "__main__":
    main(None)
