"""The `lapwise` console script: every command by name, even where a user's `drive.py` hides the module."""

import importlib
import sys

COMMANDS = {
    "drive": ("drive.__main__", "serve the simulator with a model"),
    "score": ("drive.score.__main__", "will a model get round? A closed-loop score without Unity"),
    "video": ("drive.video", "turn recorded frames into an MP4"),
    "annotate": ("drive.annotate.__main__", "lanes, signs and attention on a video, images or the screen"),
    "classify": ("drive.classify", "the five likeliest classes for pictures of signs"),
    "train": ("train.__main__", "train a steering model"),
    "train-lanes": ("train.lanes.__main__", "train a lane model"),
    "train-signs": ("train.signs.__main__", "train the sign models"),
    "data": ("data.__main__", "what is in a recording, and what is wrong with it"),
    "models": ("models.__main__", "what is in a model file; upgrade an old one"),
    "sim": ("sim.__main__", "the built-in simulator: connect to a server, or record a log"),
}


def usage() -> str:
    rows = "\n".join(f"  {name:<12} {job}" for name, (_, job) in COMMANDS.items())
    return f"usage: lapwise COMMAND [options]\n\n{rows}\n\nexample:\n  lapwise drive --sim --record lap.mp4"


def main() -> None:
    name = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if name in ("-h", "--help"):
        print(usage())
    elif name in COMMANDS:
        importlib.import_module(COMMANDS[name][0]).main(sys.argv[2:])
    else:
        sys.exit(f"error: there is no command {name!r}.\n\n{usage()}")


if __name__ == "__main__":
    main()
