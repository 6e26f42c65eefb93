"""Will a model get round? Drive it round the built-in tracks, or along a real recording, beside always-straight."""

import json

from drive.score.settings import ScoreSettings
from lapwise.common.cli import Arguments, command, parse
from lapwise.common.settings import Flag
from lapwise.common.streams import refuse_mixed_output, summary_stream

EXAMPLES = (
    "model.h5 --track unity-lake --weather fog:0.3 --weather fog:0.6 --weather fog:0.9",
    "model.h5 other.h5 --log driving_log.csv --report replay.html",
    "submissions --track unity-lake --csv grades.csv --report class.html",
    "model.h5 --speed 30 --delay 100 --fail-off-road",
)


class ScoreCommand(ScoreSettings):
    json: Flag = Flag("print a JSON list, with the baseline last")
    fail_on_departure: Flag = Flag("exit with status 1 if any model crosses a line of its lane")
    fail_off_road: Flag = Flag("exit with status 1 unless every model stays on the road")


@command
def main(argv: Arguments) -> int:
    settings = parse(ScoreCommand, argv, "drive.score", __doc__, *EXAMPLES)
    outputs = settings.report, settings.record, settings.csv
    refuse_mixed_output(settings.json, *outputs)
    from drive.score.run import score

    results = score(settings, with_evidence=bool(settings.report))
    text = json.dumps([result.as_json() for result in results], indent=2) if settings.json else results
    print(text, file=summary_stream(*outputs))
    failed = [
        model
        for model in results[:-1]
        if model.error
        or (settings.fail_on_departure and not model.kept_its_lane)
        or (settings.fail_off_road and not model.stayed_on_the_road)
    ]
    return 1 if failed else 0


if __name__ == "__main__":
    main(None)
