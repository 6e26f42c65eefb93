"""Train a steering model on a recording, then find out whether it drives on stretches that it never saw."""

import json

from lapwise.common.cli import INTERRUPTED_STATUS, Arguments, command, parse
from lapwise.common.messages import say
from lapwise.common.settings import Flag
from lapwise.common.streams import refuse_mixed_output, summary_stream
from train.steering.settings import TrainSettings

EXAMPLES = (
    "--log driving_log.csv",
    "--log lake jungle --out both.h5 --epochs 3",
    "--log data --network mine.py --figures figures",
)


class TrainCommand(TrainSettings):
    json: Flag = Flag("print the verdict as one JSON object, and nothing else")


@command
def main(argv: Arguments) -> int:
    settings = parse(TrainCommand, argv, "train", __doc__, *EXAMPLES)
    refuse_mixed_output(settings.json, settings.report_path)
    from train.steering.run import train_steering

    result = train_steering(settings)
    summary = f"{result}\nNext: python -m drive {result.model}"
    if settings.json:
        say(summary)
    print(json.dumps(result.as_json()) if settings.json else summary, file=summary_stream(settings.report_path))
    return INTERRUPTED_STATUS if result.history.interrupted else 0


if __name__ == "__main__":
    main(None)
